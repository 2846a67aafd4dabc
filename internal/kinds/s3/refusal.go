package s3

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/decant/decant/internal/web"
)

// refusal is the body of S3's unsuccessful answers.
type refusal struct{ Code, Message, Region string }

// explain replaces the description of a response with what to change. permission is what the request needs.
func (b *bucket) explain(err error, permission string) error {
	response, ok := errors.AsType[*web.Refusal](err)
	if !ok {
		return err
	}
	if response.Status == http.StatusPreconditionFailed {
		return errReplaced
	}
	var r refusal
	_ = xml.Unmarshal(response.Body, &r) // what precedes a flaw is kept
	r.Region = cmp.Or(response.Header.Get("X-Amz-Bucket-Region"), r.Region)
	text := strings.TrimSpace(fmt.Sprintf("%s answered %d %.60s", b.url, response.Status, r.Code))
	if r.Message != "" {
		text += fmt.Sprintf(" (%.300q)", r.Message)
	}
	switch advice := b.advice(r, response.Status, permission); {
	case advice != "":
		return errors.New(b.secrets.Scrub(text + ". " + advice))
	case r.Code != "":
		return errors.New(b.secrets.Scrub(text))
	}
	return err
}

func (b *bucket) advice(r refusal, status int, permission string) string {
	isElsewhere := r.Region != "" && r.Region != b.region()
	switch {
	case r.Code == "NoSuchBucket":
		return "Check bucket and endpoint"
	case r.Code == "NoSuchKey":
		return "The object was deleted after it was listed; run again. If this repeats, a proxy may be rewriting its key"
	case r.Code == "InvalidObjectState":
		return "The object is archived. Restore it, or leave it out of pattern"
	case r.Code == "" && status == http.StatusNotFound:
		return "Check that endpoint is the address of the S3 API"
	case b.auth == nil && status == http.StatusForbidden:
		return fmt.Sprintf(`The source has no auth, and the bucket does not give everyone %s. Declare an auth "aws_sigv4" block, and name it in the source`, permission)
	case b.auth == nil && isElsewhere && status < http.StatusInternalServerError:
		return fmt.Sprintf("The bucket is in another region. At Amazon, set endpoint = %q", "https://s3."+r.Region+".amazonaws.com")
	case b.auth == nil:
		return ""
	case r.Code == "InvalidAccessKeyId":
		return fmt.Sprintf("Check the access_key of %s, and endpoint if the bucket is not Amazon's. Temporary keys also need session_token", b.auth.Address())
	case r.Code == "SignatureDoesNotMatch":
		return "Check the secret_key of " + b.auth.Address()
	case r.Code == "ExpiredToken", r.Code == "InvalidToken", r.Code == "InvalidTokenId":
		return "Renew the keys and session_token of " + b.auth.Address()
	case r.Code == "RequestTimeTooSkewed":
		return "Set this machine's clock right"
	case isElsewhere && status < http.StatusInternalServerError && r.Code != "AccessDenied":
		return fmt.Sprintf("Set region = %q in %s, and check that any endpoint is that region's", r.Region, b.auth.Address())
	case status == http.StatusForbidden:
		return fmt.Sprintf("The keys of %s need the permission %s", b.auth.Address(), permission)
	}
	return ""
}

package auth

import (
	"crypto/sha256"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/smithy-go/aws-http-auth/credentials"
	"github.com/aws/smithy-go/aws-http-auth/sigv4"
	v4 "github.com/aws/smithy-go/aws-http-auth/v4"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

var awsSigV4 = &Kind{
	Block: language.Block{
		Name: "aws_sigv4",
		Doc:  "Signs every request with AWS Signature Version 4.",
		Arguments: []language.Argument{
			{Name: "access_key", Required: true, Sensitive: true, Scope: "each", Doc: "The access key's id."},
			{Name: "secret_key", Type: language.Secret, Required: true, Scope: "each", Doc: "The secret access key."},
			{Name: "session_token", Type: language.Secret, Scope: "each", Doc: "The token that comes with temporary keys."},
			{Name: "region", Default: "us-east-1", Scope: "each", Doc: "The region of the endpoint."},
			{Name: "service", Default: "s3", Scope: "each", Doc: "The service's name in signatures, such as `execute-api` or `es`."},
		},
	},
	Suspects: "the keys, region, service and permissions",
	Decode: func(d language.Decoder, spec *providers.Auth) {
		spec.Own = d.Own("access_key", "secret_key", "session_token", "region", "service")
		for _, name := range []string{"access_key", "region", "service"} {
			spec.Own.Text[name] = strings.TrimSpace(spec.Own.Text[name])
			if strings.ContainsAny(spec.Own.Text[name], "/, \t\r\n") {
				d.Invalid(name, "This is one word, without a slash, comma or space.")
			}
		}
	},
	New: newSigV4,
}

func newSigV4(spec *providers.Auth, secrets *secret.Set) (Method, error) {
	if spec.Own == nil {
		return Method{}, errNotConfigured
	}
	given := spec.Own.Text
	keys := credentials.Credentials{AccessKeyID: given["access_key"], SecretAccessKey: given["secret_key"], SessionToken: given["session_token"]}
	secrets.AddCredential(keys.SecretAccessKey)
	secrets.AddCredential(keys.SessionToken)
	region, service := strings.ToLower(given["region"]), strings.ToLower(given["service"])
	isS3 := service == "s3" || strings.HasPrefix(service, "s3-")
	signer := sigv4.New(func(o *v4.SignerOptions) {
		o.HeaderRules = awsHeaders{}
		o.DisableDoublePathEscape = isS3
		o.AddPayloadHashHeader = isS3 || service == "aoss" || service == "glacier"
	})
	send := func(req *http.Request, _ Token, w Wire) (*http.Response, error) {
		// The signer reads the query as a form, so it would drop a parameter with a semicolon. Not every service reads + as a space.
		req.URL.RawQuery = awsQueryEscapes.Replace(req.URL.RawQuery)
		if req.URL.Query().Has("X-Amz-Signature") { // a presigned link takes no second signature
			return w.RoundTrip(req)
		}
		if isS3 {
			req.URL.RawPath = awsPathEscapes.Replace(url.QueryEscape(req.URL.Path))
		}
		body, err := bodyOf(req)
		if err != nil {
			return nil, err
		}
		hash := sha256.Sum256(body)
		err = signer.SignRequest(&sigv4.SignRequestInput{Request: req, PayloadHash: hash[:], Credentials: keys, Service: service, Region: region, Time: w.Now()})
		if err != nil {
			return nil, err
		}
		return w.RoundTrip(req)
	}
	return Method{Send: send, Header: "Authorization"}, nil
}

var (
	awsQueryEscapes = strings.NewReplacer("+", "%20", ";", "%3B")
	// awsPathEscapes turns a query's escapes into the one spelling of a key that S3 signs.
	awsPathEscapes = strings.NewReplacer("+", "%20", "%2F", "/")
)

// awsHeaders are those that AWS wants signed when a request has them.
type awsHeaders struct{}

func (awsHeaders) IsSigned(name string) bool {
	return name == "host" || name == "content-type" || name == "range" || strings.HasPrefix(name, "x-amz-")
}

package main

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/smithy-go/aws-http-auth/credentials"
	"github.com/aws/smithy-go/aws-http-auth/sigv4"
	v4 "github.com/aws/smithy-go/aws-http-auth/v4"
	"golang.org/x/sync/errgroup"
)

const s3Region = "eu-west-1"

// testBucket is a private bucket on the server that .ci/start-minio-server starts.
type testBucket struct {
	t                           *testing.T
	endpoint, name, key, secret string
}

func newBucket(t *testing.T) testBucket {
	server := serverIn(t, "DECANT_TEST_S3_URL", "an S3 server")
	t.Parallel()
	b := testBucket{t: t, endpoint: server.root, name: "test" + strings.ToLower(rand.Text()), key: server.user, secret: server.password}
	check(t, b.send(http.MethodPut, "", "", nil))
	t.Cleanup(func() { check(t, b.send(http.MethodDelete, "", "", http.Header{"X-Minio-Force-Delete": {"true"}})) })
	return b
}

func (b testBucket) send(method, resource, body string, header http.Header) error {
	req, err := http.NewRequest(method, b.endpoint+"/"+b.name+resource, strings.NewReader(body))
	if err != nil {
		return err
	}
	if header != nil {
		req.Header = header
	}
	hash := sha256.Sum256([]byte(body))
	signer := sigv4.New(func(o *v4.SignerOptions) { o.DisableDoublePathEscape, o.AddPayloadHashHeader = true, true })
	keys := credentials.Credentials{AccessKeyID: b.key, SecretAccessKey: b.secret}
	if err := signer.SignRequest(&sigv4.SignRequestInput{Request: req, PayloadHash: hash[:], Credentials: keys, Service: "s3", Region: s3Region}); err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s", method, resource, answer)
	}
	return nil
}

func (b testBucket) put(key, content string) {
	check(b.t, b.send(http.MethodPut, "/"+strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(key)), content, nil))
}

func (b testBucket) source(more string) string {
	return fmt.Sprintf(`
auth "aws_sigv4" "aws" {
  access_key = %q
  secret_key = %q
  region     = %q
}
source "s3" "files" {
  endpoint = %q
  bucket   = %q
  auth     = auth.aws
  %s`, b.key, b.secret, s3Region, b.endpoint, b.name, more)
}

// behind returns the bucket as seen through a proxy, which hands each request for an object to intercept.
func (b testBucket) behind(intercept func(w http.ResponseWriter, r *http.Request, server http.Handler)) testBucket {
	target, err := url.Parse(b.endpoint)
	check(b.t, err)
	server := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("list-type") {
			server.ServeHTTP(w, r)
		} else {
			intercept(w, r, server)
		}
	}))
	b.t.Cleanup(proxy.Close)
	b.endpoint = proxy.URL
	return b
}

func TestS3LoadsEachObjectOnce(t *testing.T) {
	b := newBucket(t)
	b.put("in/a b.csv", idFile(1))
	b.put("in/a+b.csv", idFile(2))
	b.put("in/b 100%20 #?&=;'.csv", idFile(3))
	b.put("in/c.csv.gz", asGzip(t, idFile(4)))
	b.put("in/d/e.zip", asZip(t, "entry.csv", idFile(5)))
	check(t, b.send(http.MethodPut, "/in/e.csv", asGzip(t, idFile(6)), http.Header{"Content-Encoding": {"gzip"}}))
	b.put("in/empty/", "")
	b.put("in/ü日本.csv", idFile(7))
	b.put("out/x [1].csv", idFile(8))
	b.put("out/x 1.csv", idFile(9))
	p := newRemoteProject(t, b.source("pattern = \"in/**\"\nonly_new = true"))
	output := p.apply(0)
	p.holds(idsAndNames, "1=a b.csv|2=a+b.csv|3=b 100%20 #?&=;'.csv|4=c.csv.gz|5=entry.csv|6=e.csv|7=ü日本.csv")
	p.holds("MIN(url)", "s3://"+b.name+"/in/a b.csv")

	b.put("in/a b.csv", idFile(0))
	b.put("in/new.csv", idFile(100))
	output += p.apply(0, "in/a b.csv was rewritten")
	p.holds(countAndSum, "8 of 128")

	p.declare(b.source("pattern = \"out/x [1].csv\"\nonly_new = true"))
	output += p.apply(0)
	p.holds(countAndSum, "9 of 136")

	elsewhere := b
	elsewhere.name = "another"
	p.declare(elsewhere.source("pattern = \"in/*\"\nonly_new = true"))
	output += startDecant(t, p.dir, "plan").ends(0, "-full-refresh")
	p.passesATestOn("in/a.csv")
	p.hides(output, b.secret, "Signature=")
}

func TestS3ListsPastAThousandKeys(t *testing.T) {
	b := newBucket(t)
	var uploads errgroup.Group
	uploads.SetLimit(8)
	for id := 1; id <= 1005; id++ {
		uploads.Go(func() error { return b.send(http.MethodPut, fmt.Sprintf("/a%%20%%2B/%04d.csv", id), idFile(id), nil) })
	}
	check(t, uploads.Wait())
	p := newRemoteProject(t, b.source(`pattern = "a +/*5.csv"`))
	p.apply(0)
	p.holds(countAndSum, "101 of 51005")
}

func TestS3TakesKeysAndFoldersFromControlRows(t *testing.T) {
	b := newBucket(t)
	b.put("a*/1.csv", idFile(1))
	b.put("ab/2.csv", idFile(2))
	b.put("c/4.csv", idFile(4))
	source := b.source(fmt.Sprintf(`pattern = "${each.folder}/*.csv"
parallelism = 2
for_each = [{ folder = "a*", region = %[1]q }, { folder = "c", region = %[1]q }]`, s3Region))
	p := newRemoteProject(t, strings.Replace(source, `"`+s3Region+`"`, "each.region", 1))
	p.apply(0)
	p.holds(countAndSum, "2 of 5")
}

func TestS3SaysWhatToChange(t *testing.T) {
	b := newBucket(t)
	b.put("in/a.csv", idFile(1))
	right := b.source(`pattern = "in/*.csv"`)
	p := newRemoteProject(t, right)
	var output string
	for _, c := range [][3]string{
		{s3Region, "us-east-1", `Set region = "eu-west-1" in auth.aws`},
		{b.secret, "not-the-secret", "Check the secret_key of auth.aws"},
		{b.key, "NOSUCHKEY", "Check the access_key of auth.aws"},
		{b.name, "no-such-bucket", "Check bucket and endpoint"},
		{b.name, "s3://" + b.name + "/in", "A folder belongs in pattern"},
		{"auth     = auth.aws", "", "The source has no auth"},
		{"in/*", "*", "only ** crosses a /"},
		{"in/*", "/in/*", "A key begins after"},
	} {
		p.declare(strings.Replace(right, c[0], c[1], 1))
		output += p.apply(1, c[2])
	}
	check(t, b.send(http.MethodPut, "?policy=", fmt.Sprintf(`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"AWS": ["*"]},
		"Action": ["s3:ListBucket", "s3:GetObject"], "Resource": ["arn:aws:s3:::%[1]s", "arn:aws:s3:::%[1]s/*"]}]}`, b.name), nil))
	p.declare(strings.Replace(right, "auth     = auth.aws", "", 1))
	p.apply(0)
	p.holds(idsAndNames, "1=a.csv")
	p.hides(output, b.secret, "not-the-secret")
}

// cutShort relays the first megabyte of an answer, calls then, and hangs up.
func cutShort(w http.ResponseWriter, r *http.Request, server http.Handler, then func()) {
	answer := httptest.NewRecorder()
	server.ServeHTTP(answer, r)
	for name, values := range answer.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Next(1 << 20)) // decant may have hung up
	w.(http.Flusher).Flush()
	then()
	if answer.Body.Len() > 0 {
		panic(http.ErrAbortHandler)
	}
}

func TestS3LoadsAnObjectWholeOrNotAtAll(t *testing.T) {
	type handler = func(b testBucket, attempt int32, w http.ResponseWriter, r *http.Request, server http.Handler)
	replace := func(b testBucket) { b.put("a.csv", strings.ReplaceAll(longFile(), "x", "y")) }
	for name, c := range map[string]struct {
		settings, refusal string
		handle            handler
	}{
		"cut twice": {"", "", func(_ testBucket, _ int32, w http.ResponseWriter, r *http.Request, server http.Handler) {
			cutShort(w, r, server, func() {})
		}},
		"cut too often": {"retries = 1", "broke off", func(_ testBucket, _ int32, w http.ResponseWriter, r *http.Request, server http.Handler) {
			cutShort(w, r, server, func() {})
		}},
		"silent": {"retries = 0\ntimeout = \"3s\"", "sent nothing for 3s", func(_ testBucket, _ int32, w http.ResponseWriter, r *http.Request, server http.Handler) {
			cutShort(w, r, server, func() { <-r.Context().Done() })
		}},
		"replaced before": {"", "replaced after it was listed", func(b testBucket, _ int32, w http.ResponseWriter, r *http.Request, server http.Handler) {
			replace(b)
			server.ServeHTTP(w, r)
		}},
		"replaced midway": {"", "replaced after it was listed", func(b testBucket, attempt int32, w http.ResponseWriter, r *http.Request, server http.Handler) {
			if attempt == 2 {
				replace(b)
			}
			cutShort(w, r, server, func() {})
		}},
		"deleted": {"", "deleted after it was listed", func(b testBucket, _ int32, w http.ResponseWriter, r *http.Request, server http.Handler) {
			check(b.t, b.send(http.MethodDelete, "/a.csv", "", nil))
			server.ServeHTTP(w, r)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBucket(t)
			b.put("a.csv", longFile())
			var attempts atomic.Int32
			proxied := b.behind(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				c.handle(b, attempts.Add(1), w, r, server)
			})
			p := newRemoteProject(t, proxied.source(c.settings))
			if c.refusal == "" {
				p.apply(0)
				p.holds(countAndSum, longFileRows)
				return
			}
			p.apply(1, c.refusal)
			p.holds(countAndSum, "0 of 0")
		})
	}
}

package auth

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/providers"
)

// stoppedWire keeps the request, and sends nothing.
type stoppedWire struct {
	Wire
	at   time.Time
	sent *http.Request
}

func (w *stoppedWire) Now() time.Time { return w.at }

func (w *stoppedWire) RoundTrip(req *http.Request) (*http.Response, error) {
	w.sent = req
	return nil, io.EOF
}

func newRequest(t *testing.T, method, url, body string, headers ...string) *http.Request {
	req, err := http.NewRequestWithContext(t.Context(), cmp.Or(method, http.MethodGet), url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Add(name, value)
	}
	return req
}

func signedForAWS(t *testing.T, settings map[string]string, at time.Time, req *http.Request) *http.Request {
	method, err := newSigV4(&providers.Auth{Own: &own.Arguments{Text: settings}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	w := &stoppedWire{at: at}
	if _, err := method.Send(req, Token{}, w); w.sent == nil { //nolint:bodyclose // there is no response
		t.Fatal(err)
	}
	return w.sent
}

func wantSignature(t *testing.T, sent *http.Request, want string) {
	t.Helper()
	if got := sent.Header.Get("Authorization"); !strings.HasSuffix(got, ", Signature="+want) {
		t.Errorf("%s %s: got %s\nwant the signature %s", sent.Method, sent.URL, got, want)
	}
}

var s3Example = map[string]string{"access_key": "AKIAIOSFODNN7EXAMPLE", "secret_key": "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "region": "us-east-1", "service": "s3"}

// The examples of "Signature Calculations for the Authorization Header" in the Amazon S3 API Reference.
func TestSigV4GivesTheSignaturesOfS3sExamples(t *testing.T) {
	const bucket = "https://examplebucket.s3.amazonaws.com"
	for want, req := range map[string]*http.Request{
		"f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41": newRequest(t, "", bucket+"/test.txt", "", "Range: bytes=0-9"),
		"fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543": newRequest(t, "", bucket+"/?lifecycle", ""),
		"34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7": newRequest(t, "", bucket+"?prefix=J&max-keys=2", ""),
	} {
		wantSignature(t, signedForAWS(t, s3Example, time.Date(2013, 5, 24, 0, 0, 0, 0, time.UTC), req), want)
	}
}

// Cases of AWS's Signature Version 4 test suite.
func TestSigV4GivesTheSignaturesOfAWSsTestSuite(t *testing.T) {
	const host = "https://example.amazonaws.com"
	settings := map[string]string{"access_key": "AKIDEXAMPLE", "secret_key": "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY", "region": "us-east-1", "service": "service"}
	for want, req := range map[string]*http.Request{
		"5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31": newRequest(t, "", host+"/", ""),
		"b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500": newRequest(t, "", host+"/?Param2=value2&Param1=value1", ""),
		"2cdec8eed098649ff3a119c94853b13c643bcf08f8b0a1d91e12c9027818dd04": newRequest(t, "", host+"/?%E1%88%B4=bar", ""),
		"5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b": newRequest(t, "POST", host+"/", ""),
		"ff11897932ad3f4e8b18135d722051e5ac45fc38421b1da7b9d196a0fe09473a": newRequest(t, "POST", host+"/", "Param1=value1", "Content-Type: application/x-www-form-urlencoded"),
	} {
		wantSignature(t, signedForAWS(t, settings, time.Date(2015, 8, 30, 12, 36, 0, 0, time.UTC), req), want)
	}
}

func TestSigV4SendsTheSpellingThatItSigns(t *testing.T) {
	sent := signedForAWS(t, s3Example, time.Now(), newRequest(t, "", "https://h/b/day=1/a+b%20(ü)~.csv?q=a+b;c", ""))
	if got := sent.URL.RequestURI(); got != "/b/day%3D1/a%2Bb%20%28%C3%BC%29~.csv?q=a%20b%3Bc" {
		t.Errorf("it asks for %s", got)
	}
	if sent := signedForAWS(t, s3Example, time.Now(), newRequest(t, "", "https://h/b/k?X-Amz-Signature=1", "")); len(sent.Header) > 0 {
		t.Errorf("a presigned link got %v", sent.Header)
	}
}

func TestDigestGivesThePublishedResponses(t *testing.T) {
	const (
		rfc7616 = `Digest realm="http-auth@example.org", qop="auth, auth-int", nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v", algorithm=`
		own7616 = "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ"
	)
	for _, c := range []struct{ source, offer, password, own, want string }{
		{"RFC 7616, 3.9.1", rfc7616 + "SHA-256, " + rfc7616 + "MD5", "Circle of Life", own7616, "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"},
		{"RFC 7616, 3.9.1", `Basic realm="a, Digest b", ` + rfc7616 + "SHA-3, " + rfc7616 + "MD5", "Circle of Life", own7616, "8ca523f5e9506fed4657c9700eebdbec"},
		{"RFC 2617, 3.5", `digest realm="testrealm@host.com", qop="auth-int, auth", nonce="dcd98b7102dd2f0e8b11d0f600bfb0c093"`, "Circle Of Life", "0a4f113b", "6629fae49393a05397450978507c4ef1"},
		{"what curl 7.88.1 sends", rfc7616 + "MD5-sess", "Circle of Life", "NWQwZWI5MzM5YWVjZWNhMTBmYWQyYjgwY2QwM2RiYmE=", "d92fb1799a9fffb9744d23250d43d88f"},
	} {
		n := nonceIn(http.Header{"Www-Authenticate": {c.offer}})
		n.own = c.own
		client := digestClient{username: "Mufasa", password: c.password}
		got, err := client.authorization(newRequest(t, "", "http://www.example.org/dir/index.html", ""), n)
		if err != nil || !strings.Contains(got, `response="`+c.want+`"`) || !strings.Contains(got, n.Algorithm+", ") {
			t.Errorf("%s: got %s, %v\nwant the response %s", c.source, got, err, c.want)
		}
	}
}

package rest

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/internal/web"
)

// remedy is what sending a request again can do about a failure.
type remedy int

const (
	hopeless  remedy = iota
	transient        // uses one of the source's retries
	throttled        // uses the budget for waiting
)

// failure is a request that went wrong. The code that detects it gives the cause,
// remedy and hint; call.describe adds the rest.
type failure struct {
	cause  error
	remedy remedy
	hint   string

	status int
	text   string // without secrets
}

func (f *failure) Error() string { return cmp.Or(f.text, f.cause.Error()) }
func (f *failure) Unwrap() error { return f.cause }

// Status is that of the response, or 0 if none came.
func (f *failure) Status() int { return f.status }

func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return &failure{cause: err, remedy: transient} // the document is cut short, though HTTP saw nothing amiss
	}
	return &failure{cause: err}
}

// name is how messages name the call: "GET https://shop.example/orders, page 2".
func (c *call) name() string {
	name := c.request.Method + " " + c.showURL(c.request.URL)
	if c.step != "" {
		name += ", " + c.step
	}
	return name
}

// describe completes f with the request and the reply, if one came.
// Only the last attempt's failure gives advice.
func (c *call) describe(f *failure, last bool) *failure {
	text, outcome, start := c.name(), f.cause.Error(), ""
	if r := c.reply; r != nil {
		if *r.Request.URL != *c.request.URL {
			text += ", redirected to " + c.showURL(r.Request.URL)
		}
		f.status, start = r.StatusCode, c.Excerpt([]byte(c.withoutProofs(string(r.head()))))
		outcome = strings.TrimSpace(fmt.Sprintf("status %d %s", r.StatusCode, http.StatusText(r.StatusCode)))
		if f.cause != errStatus { //nolint:errorlint // only the bare sentinel adds nothing to the status
			outcome += ", but " + f.cause.Error()
		}
	}
	text += ": " + outcome
	if c.attempts > 1 && last {
		text += fmt.Sprintf(" (attempt %d)", c.attempts)
	}
	if f.hint != "" && last {
		text += ". " + f.hint
	}
	quoted := strings.Contains(f.cause.Error(), start[:min(len(start), excerptLength/4)])
	// The successful answer to a token request holds secrets not yet known.
	if !quoted && (c.exchange == nil || f.status >= http.StatusBadRequest) {
		text += ". The response begins: " + start
	}
	f.text = c.withoutProofs(text)
	return f
}

var errStatus = errors.New("unsuccessful status")

var statusHints = map[int]string{
	http.StatusNotFound:             "Check the URL; if this only means that there are no records, set ignore_status = [404]",
	http.StatusMethodNotAllowed:     "Check the source's method",
	http.StatusNotAcceptable:        "Set Accept in headers to a type that the API offers",
	http.StatusUnsupportedMediaType: "Check the kind of body and its content_type",
	http.StatusProxyAuthRequired:    "Put the proxy's user and password in HTTPS_PROXY or HTTP_PROXY",
}

func (c *call) statusFailure(r *reply) *failure {
	f := &failure{cause: errStatus, hint: statusHints[r.StatusCode]}
	switch status := r.StatusCode; {
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && asksToWait(r.Header):
		f.remedy = throttled
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		f.remedy = transient
	case c.exchange != nil:
		f.hint = "Check the address and the credentials in the auth block"
		if c.exchange.Hint != nil {
			f.hint = cmp.Or(c.exchange.Hint(r.start), f.hint)
		}
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		f.hint = c.accessHint(r)
	}
	return f
}

func (c *call) accessHint(r *reply) string {
	var advice string
	if r.StatusCode == http.StatusUnauthorized {
		advice = auth.Advice(r.Header, c.sent)
	}
	switch {
	case !c.request.Trust.Allows(r.Request.URL):
		return fmt.Sprintf("Credentials and headers were not sent to this host; if it should have them, add %q to trusted_hosts", web.AsTrustedHost(r.Request.URL))
	case advice != "" && c.auth == nil:
		return advice + "; declare one, and name it in the source"
	case advice != "":
		return fmt.Sprintf("%s, and %s is an auth %q", advice, c.auth.spec.Address(), c.auth.spec.Kind)
	case c.auth == nil && len(c.request.Configured) > 0:
		return "Check the credentials in headers or, if there are none, give the source an auth block"
	case c.auth == nil:
		return "The source has no auth; if the API needs credentials, declare an auth block and name it in the source"
	case c.auth.kind.Suspects != "":
		return fmt.Sprintf("Check %s of %s, and this machine's clock", c.auth.kind.Suspects, c.auth.spec.Address())
	case r.StatusCode == http.StatusForbidden:
		return fmt.Sprintf("Check that the account or scopes of %s allow this request", c.auth.spec.Address())
	}
	return cmp.Or(c.auth.kind.Mismatch(r.Header), "Check the credentials of "+c.auth.spec.Address())
}

func networkFailure(err error) *failure {
	var operation *net.OpError
	f := &failure{cause: err, remedy: transient}
	switch {
	case errors.Is(err, io.EOF):
		f.cause = errors.New("the server closed the connection without answering")
	case errors.As(err, new(x509.UnknownAuthorityError)):
		f.remedy, f.hint = hopeless, "If a private CA issued the server's certificate, name it in tls { ca_file }"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		f.remedy, f.hint = hopeless, "Check the URL's host name, and tls { ca_file } for a private CA"
	case errors.As(err, new(tls.RecordHeaderError)):
		f.remedy, f.hint = hopeless, "The server does not speak TLS on this port; check the URL's scheme and port"
	case errors.As(err, new(*net.DNSError)):
		f.hint = "Check the URL's host name, and HTTPS_PROXY if this network needs a proxy"
	case errors.As(err, &operation) && operation.Op == "remote error":
		f.hint = "If the server wants a client certificate, check tls { cert_file, key_file }"
	case operation != nil && operation.Op == "proxyconnect":
		f.hint = "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
	case operation != nil && operation.Op == "dial":
		f.hint = "Check the URL's host and port, and that the server is up"
	}
	return f
}

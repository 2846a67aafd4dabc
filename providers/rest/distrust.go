package rest

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
)

// harmlessHeaders do not change what a caller may see.
var harmlessHeaders = []string{"Accept", "Accept-Charset", "Accept-Encoding", "Accept-Language", "Cache-Control", "Content-Type", "User-Agent"}

// losesCredentials reports whether req would have had credentials at u, were u's host trusted.
func (r *reading) losesCredentials(req web.Request, u *url.URL) bool {
	if req.Trust.Allows(u) {
		return false
	}
	for name := range req.Configured {
		if !slices.Contains(harmlessHeaders, name) {
			return true
		}
	}
	return r.sender.auth != nil || r.sender.withoutEchoedSecrets(u.RawQuery) != u.RawQuery
}

// checkHost looks at who answered a page that the API named. Many APIs answer a
// caller without credentials with status 200, and with only their public records.
func (w *walk) checkHost(p *page) {
	req, answered := w.due.Request, p.URL
	if p.Number == 1 {
		w.downloads = !req.Trust.Allows(answered)
		return
	}
	if w.downloads {
		answered = req.URL
	}
	loses := w.losesCredentials(req, answered)
	if loses && p.Records == 0 {
		w.sender.doubt(providers.CutShort, "%s: the API's link led to a host that gets no credentials, and brought no records. "+
			"If that host should have them, add %q to trusted_hosts", p.Name, web.AsTrustedHost(answered))
	} else if loses {
		w.warnOfHost(answered)
	}
}

// checkEmptyRedirect doubts an empty body that would end the listing, if it comes by
// a redirect that no earlier page took. A session that has expired is answered so.
func (w *walk) checkEmptyRedirect(p *page) {
	switch {
	case p.URL.Path == w.due.Request.URL.Path:
	case p.bare == nil:
		w.isRedirected = true
	case p.Number > 1 && !p.ignored && !w.isRedirected:
		w.sender.doubt(providers.CutShort, "%s: it was redirected to %s, which sent nothing, as when a session has expired. "+
			"If so, set expires_after in the auth block", p.Name, w.sender.showURL(p.URL))
	}
}

// checkRedirect warns when the first request was sent on to the same path at a
// host without the credentials. A signed download, which needs none, has another path.
func (r *reading) checkRedirect(req web.Request, p *page) {
	if p.Number == 1 && req.Trust.Allows(req.URL) && p.URL.Path == req.URL.Path && r.losesCredentials(req, p.URL) {
		r.warnOfHost(p.URL)
	}
}

func (r *reading) warnOfHost(u *url.URL) {
	r.warnOnce(u, "the API's links lead to %s, which gets no credentials and so may hide records. If it should have them, add %q to trusted_hosts")
}

// distrust answers a request whose host data chose, and trusted_hosts does not list.
func (r *reading) distrust(req web.Request) error {
	host := web.AsTrustedHost(req.URL)
	// Without its secret parameters or headers, an action would do something else.
	if r.spec.Action {
		return fmt.Errorf("%s %s was not sent: data supplies its host, and trusted_hosts does not list %q", req.Method, r.sender.showURL(req.URL), host)
	}
	r.warnOnce(req.URL, "requests to %s go without credentials or headers; if it should have them, add %q to trusted_hosts")
	return nil
}

// warnOnce fills in layout with u's host, and the entry of trusted_hosts that would admit it.
func (r *reading) warnOnce(u *url.URL, layout string) {
	entry := web.AsTrustedHost(u)
	if _, warned := r.distrusted.LoadOrStore(entry, true); !warned {
		r.sender.Warn(layout, u.Host, entry)
	}
}

func (r *reading) carriesSecret(spec providers.Request) bool {
	return r.sender.holdsSecret(string(spec.Body)) ||
		slices.ContainsFunc(slices.Concat(spec.Headers, spec.Query), func(p providers.Param) bool {
			return r.sender.isCredential(p.Name) || r.sender.holdsSecret(p.Value)
		})
}

package rest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

const defaultMaxSize = 256 << 20

type source struct {
	sender  sender
	spec    *providers.HTTP
	options format.Options
	// trustedHosts are its own and its auth block's; distrusted, the hosts it has warned about.
	trustedHosts []web.Origin
	distrusted   sync.Map
	// pollsItself is set when its poll requests the source's own URL.
	pollsItself bool
	// judgedByBody is set when a body may turn out to be an error or not ready.
	judgedByBody bool
}

// Source returns the source that spec describes. It sends nothing.
func (c *Client) Source(spec *providers.HTTP, o format.Options) (providers.Source, error) {
	sender, err := c.newSender(spec)
	if err != nil {
		return nil, err
	}
	hosts, err := web.ParseTrustedHosts(spec.TrustedHosts...)
	if err != nil {
		return nil, err
	}
	if sender.auth != nil {
		hosts = append(hosts, sender.auth.trustedHosts...)
	}
	s := &source{sender: sender, spec: spec, options: o, trustedHosts: hosts}
	s.options.MaxSize = cmp.Or(o.MaxSize, defaultMaxSize)
	s.options.Stream = o.Stream && !spec.Action && o.Unwrap == nil

	for _, path := range web.Lookups(spec) {
		if !slices.Contains(s.options.Lookups, path) {
			s.options.Lookups = append(slices.Clip(s.options.Lookups), path)
		}
	}
	conditions := web.Conditions(spec)
	if poll := spec.Poll; poll != nil && poll.Request == nil {
		s.pollsItself = true
		conditions = append(conditions, poll.Until)
	}
	s.judgedByBody = slices.ContainsFunc(conditions, func(c format.Condition) bool { return c.Path != nil })
	return s, nil
}

// reading is one Read: all the requests of a control row.
type reading struct {
	*source
	sender  *sender
	fetch   providers.Fetch
	trust   web.Trust
	deliver func(providers.Document) error

	// replacedURL is the first page's own, in whose place a stored link is requested.
	replacedURL string

	delivered int
	// unsettled is set while the last document delivered is not known to be good.
	unsettled bool
}

func (s *source) Read(ctx context.Context, fetch providers.Fetch, deliver func(providers.Document) error) error {
	sender := s.sender
	sender.observer = fetch.Observe
	r := &reading{source: s, sender: &sender, fetch: fetch, trust: web.Trust{Hosts: s.trustedHosts}, deliver: deliver}
	if s.spec.AuthFor != nil {
		if err := r.useTenant(ctx); err != nil {
			return err
		}
	}
	if hasData, err := r.awaitJob(ctx); err != nil || !hasData {
		return err
	}
	if s.spec.Pagination != nil {
		return r.readPages(ctx)
	}
	first, err := r.ownRequest(schema.Raw{})
	if err != nil {
		return err
	}
	p, err := r.fetchPage(ctx, first, 1)
	if err != nil {
		return err
	}
	if !web.NextLink(p.Header, "Link").IsEmpty() { // an API may begin to page long after its source was written
		r.sender.Observe(providers.Activity{Unsteady: p.Name + ` links to a next page in its Link header; add pagination "next_link" {} to the source`})
	}
	return r.deliverPage(p)
}

// ownRequest fills in the source's own request, for the page at a position if it reads that.
func (r *reading) ownRequest(position schema.Raw) (web.Request, error) {
	scope := r.fetch.Scope
	scope.Page = position
	req, err := r.render(r.spec.Request, scope, r.spec.Method)
	if err != nil {
		return req, err
	}
	if r.options.Stream {
		req = req.WithPublicHeader("Accept", "application/octet-stream")
	}
	if r.options.Compression == "gzip" {
		// Asking for it keeps the transport from unpacking what the format will.
		req = req.WithPublicHeader("Accept-Encoding", "gzip")
	}
	if r.fetch.ResumeURL != "" {
		r.replacedURL = cmp.Or(r.replacedURL, req.URL.String())
		if req.URL.String() != r.replacedURL {
			return req, errors.New("the cursor's stored link takes the place of url and query, so page.* there cannot ask for the next page. " +
				`Name the parameter in pagination instead, or use pagination "next_link"`)
		}
		req, err = req.ResumedAt(r.fetch.ResumeURL)
		if err == nil && r.losesCredentials(req, req.URL) {
			r.warnOfHost(req.URL)
		}
	}
	return req, err
}

// render fills in a request. Its origin is trusted from then on, unless data chose it.
func (r *reading) render(template providers.RequestTemplate, scope providers.Scope, method string) (web.Request, error) {
	spec, err := template(scope)
	if err != nil {
		return web.Request{}, err
	}
	spec.Method = cmp.Or(spec.Method, method)
	req, err := web.NewRequest(spec, r.sender.secrets)
	if err != nil {
		return req, err
	}
	switch {
	case !spec.HostFromData:
		r.trust = r.trust.WithOrigin(req.URL)
	case r.sender.auth == nil && len(r.trust.Hosts) == 0 && !r.trust.Allows(req.URL):
		// With no trusted_hosts to consult, harmless headers go and secret ones are an error.
		if r.carriesSecret(spec) {
			return req, errors.New("data supplies the URL's host, so a secret in headers, query or body could go anywhere; list the hosts that may have it in the source's trusted_hosts")
		}
		req.Trust = r.trust.WithOrigin(req.URL)
		return req, nil
	}
	req.Trust = r.trust
	req.Trust.Plain = req.URL.Scheme == "http" && (!spec.HostFromData || web.IsLoopback(req.URL))
	// After a step of the source's own, a link to another host is a signed download.
	if len(r.trust.Origins) == 0 && !req.Trust.Allows(req.URL) {
		return req, r.distrust(req)
	}
	return req, nil
}

package rest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

const defaultMaxSize = 256 << 20

type source struct {
	sender  sender
	spec    *providers.HTTP
	options format.Options
	// ownPoll is the poll that requests the source's own URL, if there is one.
	ownPoll *providers.Poll
	// judgedByBody is set when a body may turn out to be an error or not ready.
	judgedByBody bool
}

// Source returns the source that spec describes. It sends nothing.
func (c *Client) Source(spec *providers.HTTP, o format.Options) (providers.Source, error) {
	transport, err := c.transport(spec.TLS)
	if err != nil {
		return nil, err
	}
	auth, err := c.authenticator(spec.Auth)
	if err != nil {
		return nil, err
	}
	s := &source{spec: spec, options: o, sender: sender{
		Client:    c,
		transport: transport,
		timeout:   cmp.Or(spec.Timeout, defaultTimeout),
		limiters:  newLimiters(spec.RateLimit),
		auth:      auth,
	}}
	if auth != nil {
		s.sender.limiters = append(s.sender.limiters, auth.limiters...)
	}
	s.options.MaxSize = cmp.Or(o.MaxSize, defaultMaxSize)
	s.options.Stream = o.Stream && !spec.Action

	for _, condition := range slices.Concat(spec.RetryWhen, spec.FailWhen) {
		s.lookUp(condition.Path)
		s.judgedByBody = s.judgedByBody || condition.Path != nil
	}
	if poll := spec.Poll; poll != nil && poll.Request == nil {
		s.ownPoll = poll
		s.lookUp(poll.Until.Path)
		s.judgedByBody = s.judgedByBody || poll.Until.Path != nil
	}
	if paging := spec.Pagination; paging != nil {
		s.lookUp(paging.Path)
		if paging.StopWhen != nil {
			s.lookUp(paging.StopWhen.Path)
		}
	}
	return s, nil
}

// lookUp has a stream keep the value at path.
func (s *source) lookUp(path *format.Path) {
	if path != nil && !slices.Contains(s.options.Lookups, path) {
		s.options.Lookups = append(slices.Clip(s.options.Lookups), path)
	}
}

// reading is one Read: all the requests of a control row.
type reading struct {
	*source
	sender  *sender
	fetch   providers.Fetch
	trust   trust
	deliver func(providers.Document) error

	delivered int
	// unsettled is set while the last document delivered is not known to be good.
	unsettled bool
}

func (s *source) Read(ctx context.Context, fetch providers.Fetch, deliver func(providers.Document) error) error {
	sender := s.sender
	sender.observer = fetch.Observe
	r := &reading{source: s, sender: &sender, fetch: fetch, deliver: deliver}
	if sender.auth != nil {
		r.trust.hosts = sender.auth.trustedHosts
	}
	if err := r.awaitJob(ctx); err != nil {
		return err
	}
	first, err := r.firstRequest()
	if err != nil {
		return err
	}
	if s.spec.Pagination != nil {
		return r.readPages(ctx, first)
	}
	p, err := r.fetchPage(ctx, first, 1)
	if err != nil {
		return err
	}
	return r.deliverPage(p)
}

func (r *reading) firstRequest() (request, error) {
	req, err := r.render(r.spec.Request, r.spec.Method)
	if err != nil {
		return req, err
	}
	if r.options.Stream {
		req = req.withPublicHeader("Accept", "application/octet-stream")
	}
	if r.options.Compression == "gzip" {
		// Asking for it keeps the transport from unpacking what the format will.
		req = req.withPublicHeader("Accept-Encoding", "gzip")
	}
	if r.fetch.ResumeURL != "" {
		return req.resumedAt(r.fetch.ResumeURL)
	}
	return req, nil
}

// render fills in a request. Its origin is trusted from then on, unless data chose it.
func (r *reading) render(template providers.RequestTemplate, method string) (request, error) {
	spec, err := template(r.fetch.Scope)
	if err != nil {
		return request{}, err
	}
	spec.Method = cmp.Or(spec.Method, method)
	req, err := newRequest(spec, r.sender.secrets)
	if err != nil {
		return req, err
	}
	switch {
	case !spec.HostFromData:
		r.trust = r.trust.withOrigin(req.url)
	case r.sender.auth == nil && !r.trust.allows(req.url):
		// With no trusted_hosts to consult, harmless headers go and secret ones are an error.
		if r.carriesSecret(spec) {
			return req, errors.New("data supplies the URL's host, so a secret in headers, query or body could go anywhere; give the source an auth block with trusted_hosts")
		}
		req.trust = r.trust.withOrigin(req.url)
		return req, nil
	}
	req.trust = r.trust
	req.trust.plain = req.url.Scheme == "http" && (!spec.HostFromData || isLoopback(req.url))
	return req, nil
}

func (r *reading) carriesSecret(spec providers.Request) bool {
	return r.sender.holdsSecret(string(spec.Body)) ||
		slices.ContainsFunc(slices.Concat(spec.Headers, spec.Query), func(p providers.Param) bool {
			return r.sender.isCredential(p.Name) || r.sender.holdsSecret(p.Value)
		})
}

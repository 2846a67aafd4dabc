package rest

import (
	"context"
	"errors"
	"net/http"

	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
)

// Getter is for decant's own kinds of source. It sends for one control row, with
// the auth, timeout, retries and certificates of spec. The timeout is the longest silence.
func (c *Client) Getter(ctx context.Context, spec *providers.HTTP, fetch providers.Fetch) (web.Getter, error) {
	s, err := c.newSender(spec)
	if err != nil {
		return nil, err
	}
	s.observer = fetch.Observe
	r := &reading{source: &source{spec: spec}, sender: &s, fetch: fetch}
	if spec.AuthFor != nil {
		err = r.useTenant(ctx)
	} else if s.auth != nil {
		r.trust.Hosts = s.auth.trustedHosts
	}
	return r.get, err
}

func (r *reading) get(ctx context.Context, url string, header http.Header, read func(*http.Response) error) error {
	req, err := web.NewRequest(providers.Request{URL: url}, r.sender.secrets)
	if err != nil {
		return err
	}
	req.Public, req.Trust = header, r.trust.WithOrigin(req.URL)
	c := &call{sender: r.sender, request: req, retries: r.spec.Retries, stream: true}
	err = c.do(ctx, func(reply *reply) error { return read(reply.Response) })
	if !errors.Is(err, errStatus) || c.reply == nil {
		return err
	}
	return &web.Refusal{Cause: err, Status: c.reply.StatusCode, Header: c.reply.Header, Body: []byte(c.withoutProofs(string(c.reply.head())))}
}

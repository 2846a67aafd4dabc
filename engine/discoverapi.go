package engine

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/discover"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

func (d *discovery) api(ctx context.Context) (*reading, error) {
	u, err := url.Parse(d.opts.Target)
	if err != nil || u.Host == "" { // err would quote a password
		return nil, errors.New("the URL cannot be read; write it like https://host/path, with any /, ?, # or % in a password percent-encoded")
	}
	d.nameSource(discover.NameOfURL(u, d.opts.Environ))
	request, err := discover.NewRequest(u, d.opts.Headers, d.opts.TokenEnv, d.Draft.Label, d.opts.Environ)
	if err != nil {
		return nil, err
	}
	for _, value := range request.Secrets {
		d.Secrets.AddCredential(value)
	}
	for _, variable := range request.Variables {
		d.Variables = append(d.Variables, DraftVariable(variable))
	}
	if request.MayHoldSecret() {
		d.Warnings = append(d.Warnings, `a part of the query looks like a key, and is written as typed; if it is secret, put ${env("NAME")} in its place`)
	}
	unpaged := discover.Guess{URL: request.URL.String()}
	first, err := d.firstPage(ctx, func(o format.Options) *config.Source { return apiSource(request, unpaged, o) }, request.URL)
	if err != nil {
		return nil, err
	}
	search := &pagingSearch{discovery: d, request: request, first: first}
	guess, read, err := search.find(ctx)
	if err == nil && read == nil {
		guess, read = unpaged, newReading(d.Format, d.opts.Pages)
		err = d.survey(ctx, apiSource(request, guess, first.Options), read)
	}
	source := request.Draft
	source.URL, source.Format, source.Pagination = guess.URL, first.Options, guess.Pagination
	if search.totalCameTrue() {
		source.OnIncomplete = "fail"
		d.Notes = append(d.Notes, "The API's total came true, so the draft fails a load that falls short of it.")
	}
	d.draftSource(source)
	return read, err
}

func apiSource(r *discover.Request, guess discover.Guess, o format.Options) *config.Source {
	request := providers.Request{Method: http.MethodGet, URL: guess.URL, Query: r.Query, Headers: r.Headers}
	return &config.Source{Kind: "http", Format: o, HTTP: &providers.HTTP{
		Method: http.MethodGet, Auth: r.Auth, Retries: 1, Pagination: guess.Pagination,
		Request: func(providers.Scope) (providers.Request, error) { return request, nil },
	}}
}

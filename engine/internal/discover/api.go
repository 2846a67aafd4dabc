package discover

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

func (d *discovery) api(ctx context.Context) (*Reading, error) {
	u, err := url.Parse(d.opts.Target)
	if err != nil || u.Host == "" { // err would quote a password
		return nil, errors.New("the URL cannot be read; write it like https://host/path, with any /, ?, # or % in a password percent-encoded")
	}
	d.nameSource(nameOfURL(u, d.opts.Environ))
	request, err := newRequest(u, d.opts.Headers, d.opts.TokenEnv, d.Draft.Label, d.opts.Environ)
	if err != nil {
		return nil, err
	}
	for _, value := range request.secrets {
		d.project.Secrets.AddCredential(value)
	}
	d.Variables = request.variables
	if looksRandom(request.url.RawQuery) {
		d.Warnings = append(d.Warnings, `a part of the query looks like a key, and is written as typed; if it is secret, put ${env("NAME")} in its place`)
	}
	unpaged := guess{url: request.url.String()}
	first, err := d.firstPage(ctx, request.source(unpaged, format.Options{}), request.url)
	if err != nil {
		return nil, err
	}
	search := &pagingSearch{discovery: d, request: request, says: guessPaging(&first)}
	if err := search.run(ctx); err != nil {
		return nil, err
	}
	best := search.best
	if best == nil {
		best = &attempt{guess: unpaged, read: NewReading(d.Format, d.opts.Pages)}
		err = search.ask(ctx, unpaged, best.read)
	}
	source := request.draft
	source.URL, source.Format, source.Pagination = best.url, first.options, best.pagination
	if search.totalCameTrue() {
		source.OnIncomplete = "fail"
		d.Notes = append(d.Notes, "The API's total came true, so the draft fails a load that falls short of it.")
	}
	d.draftSource(source)
	return best.read, err
}

// source sends r, and pages as g says.
func (r *request) source(g guess, o format.Options) *config.Source {
	sent := providers.Request{Method: http.MethodGet, URL: g.url, Query: r.query, Headers: r.headers}
	return &config.Source{Kind: "http", Format: o, HTTP: &providers.HTTP{
		Method: http.MethodGet, Auth: r.auth, Retries: 1, Pagination: g.pagination,
		Request: func(providers.Scope) (providers.Request, error) { return sent, nil },
	}}
}

var (
	// Parts of a path that say nothing about the records.
	fillerWords = vocabularyOf("api rest list search all export index json xml csv query data latest")
	version     = regexp.MustCompile(`^[vV]?[\d.]+$`)
)

// nameOfURL is the last part of u that names something, and is not an id or a key.
func nameOfURL(u *url.URL, environ []string) string {
	for _, part := range slices.Backward(strings.Split(u.Path, "/")) {
		part, _, _ = strings.Cut(extensions.ReplaceAllString(part, ""), "(")
		if squash(part) != "" && !fillerWords.names(part) && !version.MatchString(part) && !isGUID(part) && !looksRandom(part) && !isHeldAsSecret(part, environ) {
			return part
		}
	}
	return unnamed
}

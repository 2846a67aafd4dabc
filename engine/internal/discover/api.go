package discover

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// A listing is a URL's records, and the way that was found to page through them.
type listing struct {
	*attempt
	request *request
	says    *guesser
	source  *config.DraftSource
}

func (d *discovery) api(ctx context.Context) (*Reading, error) {
	u, err := parseURL(d.opts.Target)
	if err != nil {
		return nil, err
	}
	d.nameSource(nameOfURL(u, d.opts.Environ))
	request, err := d.requestFor(u)
	if err != nil {
		return nil, err
	}
	says, err := d.openListing(ctx, request)
	if err != nil {
		return nil, err
	}
	d.listing, err = d.pageThrough(ctx, request, says)
	if err != nil {
		return nil, err
	}
	d.draftSource(*d.listing.source)
	d.listing.source = d.Draft.Source
	return d.listing.read, nil
}

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" { // err would quote a password
		return nil, errors.New("the URL cannot be read; write it like https://host/path, with any /, ?, # or % in a password percent-encoded")
	}
	return u, nil
}

// requestFor gives u the user's headers and credentials.
func (d *discovery) requestFor(u *url.URL) (*request, error) {
	request, err := newRequest(u, d.opts.Headers, d.opts.TokenEnv, d.Draft.Label, d.opts.Environ)
	if err == nil && d.opts.Curl != nil {
		err = d.takeCommand(request, d.opts.Curl)
	}
	if err != nil {
		return nil, err
	}
	for _, value := range request.secrets {
		d.project.Secrets.AddCredential(value)
	}
	if err := d.reuseAuth(request); err != nil {
		return nil, err
	}
	d.Variables = request.variables
	if looksRandom(request.url.RawQuery) {
		d.Warnings = append(d.Warnings, `a part of the query looks like a key, and is written as typed; if it is secret, put ${env("NAME")} in its place`)
	}
	return request, nil
}

// pageThrough tries what a first page says of the others, and samples the records.
func (d *discovery) pageThrough(ctx context.Context, request *request, says *guesser) (l *listing, err error) {
	search := &pagingSearch{discovery: d, request: request, says: says}
	if err := search.run(ctx); err != nil {
		return nil, err
	}
	best := search.best
	if err := d.settleRecords(says.firstPage, best != nil || says.more); err != nil {
		return nil, err
	}
	if best == nil {
		best = &attempt{guess: guess{url: request.url.String()}, read: d.newReading(d.opts.Pages)}
		err = search.ask(ctx, best.guess, best.read)
	}
	source := request.draft
	source.URL, source.Format, source.Pagination = best.url, says.options, best.pagination
	if search.totalCameTrue() {
		source.OnIncomplete = "fail"
		d.Notes = append(d.Notes, "The API's total came true, so the draft fails a load that falls short of it.")
	}
	return &listing{best, request, says, &source}, err
}

// source sends r, and pages as g says.
func (r *request) source(g guess, o format.Options) *config.Source {
	sent := providers.Request{Method: cmp.Or(r.draft.More.Method, http.MethodGet), URL: g.url, Query: r.query, Headers: r.headers}
	if r.body != nil {
		sent.Body, sent.BodyKind, sent.ContentType = r.body.bytes(), r.body.Kind, r.body.contentType()
	}
	return &config.Source{Kind: "http", Format: o, HTTP: &providers.HTTP{
		Method: sent.Method, Auth: r.auth, Retries: 1, Pagination: g.pagination,
		Request: func(providers.Scope) (providers.Request, error) { return sent, nil },
	}}
}

// unpaged sends r to one URL, whose format is not known yet.
func (r *request) unpaged(address string) *config.Source {
	return r.source(guess{url: address}, format.Options{})
}

var (
	// Parts of a path that say nothing about the records.
	fillerWords = vocabularyOf("api rest list search all export index json xml csv query data latest")
	version     = lazy.Regexp(`^[vV]?[\d.]+$`)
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

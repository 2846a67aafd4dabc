package engine

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/discover"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

const (
	get, post = "GET", "POST"
	// mostGuesses bounds the requests spent on finding how an API pages.
	mostGuesses = 10
	notFound    = 404
)

func (d *discovery) api(ctx context.Context) (*reading, error) {
	u, err := url.Parse(d.opts.Target)
	if err != nil || u.Host == "" { // err would quote a password
		return nil, errors.New("the URL cannot be read; write it like https://host/path, with any /, ?, # or % in a password percent-encoded")
	}
	d.nameSource(discover.NameOfURL(u))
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
		d.Warnings = append(d.Warnings, `a part of the URL looks like a key, and is written as typed; if it is secret, put ${env("NAME")} in its place`)
	}
	unpaged := discover.Guess{URL: request.URL.String()}
	first, err := d.firstPage(ctx, func(o format.Options) *config.Source { return apiSource(request, unpaged, o) }, responseHead)
	if err != nil {
		return nil, err
	}
	first.URL = request.URL
	guess, read, err := d.tryPaging(ctx, request, first)
	if err == nil && read == nil {
		guess, read = unpaged, newReading(d.Format, d.opts.Pages)
		err = d.survey(ctx, apiSource(request, guess, first.Options), read)
	}
	source := request.Draft
	source.URL, source.Format, source.Pagination, source.IgnoreStatus = guess.URL, first.Options, guess.Pagination, guess.IgnoreStatus
	d.draftSource(source)
	return read, err
}

func apiSource(r *discover.Request, guess discover.Guess, o format.Options) *config.Source {
	request := providers.Request{Method: get, URL: guess.URL, Query: r.Query, Headers: r.Headers}
	return &config.Source{Kind: "http", Format: o, HTTP: &providers.HTTP{
		Method: get, Auth: r.Auth, Retries: 1, Pagination: guess.Pagination, IgnoreStatus: guess.IgnoreStatus,
		Request: func(providers.Scope) (providers.Request, error) { return request, nil },
	}}
}

// tryPaging returns the first guess that holds, with what was read by it. Without one, that is nil.
func (d *discovery) tryPaging(ctx context.Context, request *discover.Request, first discover.FirstPage) (discover.Guess, *reading, error) {
	guesses, more := discover.GuessPaging(first)
	var firstErr error
	for _, guess := range guesses[:min(len(guesses), mostGuesses)] {
		read, err := d.try(ctx, request, guess, first.Options)
		if kind := guess.Pagination.Kind; err != nil && len(read.identities[1]) > 0 && !errors.Is(err, errSamePage) && (kind == "page" || kind == "offset") {
			lenient := guess
			lenient.IgnoreStatus = []int{notFound}
			if again, againErr := d.try(ctx, request, lenient, first.Options); againErr == nil && !again.partial && again.pages == read.pages {
				guess, read, err = lenient, again, nil
				d.Notes = append(d.Notes, "The API answers 404 past its last page, so the draft takes 404 for no records.")
			}
		}
		if ctx.Err() != nil {
			return guess, nil, ctx.Err()
		}
		switch {
		case errors.Is(err, errSamePage) || !first.BeginsLike(guess, read.identities[0]):
		case len(read.identities[1]) > 0 || read.pages > 1 && err == nil && (!more || guess.Pagination.Kind == "next_link"):
			d.Notes = append(d.Notes, fmt.Sprintf("Pagination: %s, checked on the next page.", guess))
			if err != nil {
				read.partial = true
				d.warnInDraft(fmt.Sprintf("paging failed after %d pages, and would fail a load too", read.pages), err)
			}
			return guess, read, nil
		case err == nil && !more && guess.Evident:
			d.Notes = append(d.Notes, fmt.Sprintf("Pagination: %s, not checked, as there is only one page.", guess))
			return guess, read, nil
		case firstErr == nil:
			firstErr = err
		}
	}
	if more {
		d.warnInDraft("the response says there are more pages, but no known way of asking for them worked, so only the first would load; add a pagination block", firstErr)
	} else {
		d.Notes = append(d.Notes, "Pagination: none found. If the API has more records than these, add a pagination block.")
	}
	return discover.Guess{}, nil, nil
}

func (d *discovery) try(ctx context.Context, request *discover.Request, guess discover.Guess, o format.Options) (*reading, error) {
	read := newReading(d.Format, max(2, d.opts.Pages))
	read.refuseRepeat = true
	return read, d.survey(ctx, apiSource(request, guess, o), read)
}

// warnInDraft also leaves the warning in the file, without the cause, which may quote a response.
func (d *discovery) warnInDraft(warning string, cause error) {
	d.Draft.Comments = append(d.Draft.Comments, "Warning: "+warning+".")
	if cause != nil {
		warning += "\n" + cause.Error()
	}
	d.Warnings = append(d.Warnings, warning)
}

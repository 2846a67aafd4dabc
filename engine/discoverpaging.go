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
	// mostHints bounds the requests spent on a response that has many.
	mostHints = 20
	notFound  = 404
)

// pagingSearch finds how an API pages, by trying guesses on it.
type pagingSearch struct {
	*discovery
	request *discover.Request
	first   discover.FirstPage
	says    discover.Paging

	best     *attempt
	firstErr error
}

// An attempt is a guess that did not fail, with what was read by it.
type attempt struct {
	guess discover.Guess
	read  *reading
	err   error // after the second page
}

// isProven reports whether the second page had new records, or was linked to.
func (a *attempt) isProven() bool {
	return a != nil && (len(a.read.identities[1]) > 0 || a.read.pages > 1 && a.guess.Pagination.Kind == "next_link")
}

// find returns the best guess, with what was read by it. Without one, that is nil.
func (s *pagingSearch) find(ctx context.Context) (discover.Guess, *reading, error) {
	s.says = discover.GuessPaging(s.first)
	for _, guess := range s.says.Hinted[:min(len(s.says.Hinted), mostHints)] {
		if s.best.isProven() || s.best != nil && s.best.read.pages == 1 {
			break
		}
		s.try(ctx, guess)
	}
	if s.best == nil || !s.best.isProven() && s.says.Likely {
		s.tryBlind(ctx)
	}
	if ctx.Err() != nil {
		return discover.Guess{}, nil, ctx.Err()
	}
	s.warnOfLostCredentials()
	if s.best == nil {
		s.reportNone()
		return discover.Guess{}, nil, nil
	}
	s.report(ctx)
	return s.best.guess, s.best.read, nil
}

// warnOfLostCredentials leaves it to the user to trust a host that only the API has named.
func (s *pagingSearch) warnOfLostCredentials() {
	followsLinks := s.best == nil || s.best.guess.Pagination.Kind == "next_link"
	if s.says.Elsewhere != "" && len(s.request.Secrets) > 0 && followsLinks {
		s.warnInDraft(fmt.Sprintf("the next link goes to %s, which would not get the credentials, so later pages may lack records; "+
			"if that is the same API, put its address in url, or add trusted_hosts = [%[1]q] to the source", s.says.Elsewhere), nil)
	}
}

// totalCameTrue reports whether paging brought exactly what the first page
// promised. On a lone page a "count" may be that page's own.
func (s *pagingSearch) totalCameTrue() bool {
	if !s.best.isProven() || s.best.err != nil {
		return false
	}
	read := s.best.read
	if s.says.Records > s.first.Count {
		return read.survey.Records() == s.says.Records
	}
	return read.pages == s.says.Pages
}

// tryBlind costs an API that ignores all the common parameters one request.
func (s *pagingSearch) tryBlind(ctx context.Context) {
	if len(s.says.Blind) == 0 {
		return
	}
	if !s.says.More { // else they are worth trying singly, as one may override another
		if page, err := s.peek(ctx, s.first.SecondPage(s.says.Blind...)); err == nil && discover.MostlyIn(page, s.first.Identities) {
			return
		}
	}
	ignored := map[string]bool{}
	for _, guess := range s.says.Blind {
		if s.best.isProven() {
			return
		}
		if param := guess.Pagination.Param; !ignored[param] {
			page, err := s.peek(ctx, s.first.SecondPage(guess))
			if ignored[param] = err != nil || discover.MostlyIn(page, s.first.Identities); !ignored[param] {
				s.try(ctx, guess)
			}
		}
	}
}

// peek returns the identities of the records on one page.
func (s *pagingSearch) peek(ctx context.Context, guess discover.Guess) ([]string, error) {
	read := newReading(s.Format, 1)
	err := s.survey(ctx, apiSource(s.request, guess, s.first.Options), read)
	return read.identities[0], err
}

func (s *pagingSearch) try(ctx context.Context, guess discover.Guess) {
	a := &attempt{guess: guess, read: newReading(s.Format, max(2, s.opts.Pages))}
	a.read.refuseRepeat = true
	if guess.IsCounted() {
		a.read.beginsWith = s.firstRecord(ctx, guess)
	}
	a.err = s.survey(ctx, apiSource(s.request, guess, s.first.Options), a.read)
	switch {
	case errors.Is(a.err, errWrongGuess):
	case a.isProven():
		s.best = a
	case a.err == nil && !s.says.More && (guess.Evident || a.read.pages > 1) && s.best == nil:
		s.best = a
	case s.firstErr == nil:
		s.firstErr = a.err
	}
}

// firstRecord is the one that a listing begins with, if that can be known.
// Counting from 1 where an API counts from 0 would skip it.
func (s *pagingSearch) firstRecord(ctx context.Context, guess discover.Guess) string {
	page := s.first.Identities
	if s.first.URL.Query().Has(guess.Pagination.Param) {
		page, _ = s.peek(ctx, discover.Guess{URL: guess.URL}) // the parameter may be required
	}
	if len(page) == 0 {
		return ""
	}
	return page[0]
}

func (s *pagingSearch) report(ctx context.Context) {
	best := s.best
	if !best.isProven() {
		s.Notes = append(s.Notes, fmt.Sprintf("Pagination: %s, not checked, as there is only one page.", best.guess))
		return
	}
	s.Notes = append(s.Notes, fmt.Sprintf("Pagination: %s, checked on the next page.", best.guess))
	switch {
	case best.err == nil:
	case best.guess.IsCounted() && s.endsWithNotFound(ctx):
		best.guess.Pagination.EndStatus = notFound
		s.Notes = append(s.Notes, "The API answers 404 past its last page, so that ends the listing.")
	default:
		best.read.partial = true
		warning := fmt.Sprintf("paging failed after %d pages, and would fail a load too", best.read.pages)
		if best.guess.IsCounted() {
			warning += "; if the API ends every listing with an error status, put it in the pagination block as end_status"
		}
		s.warnInDraft(warning, best.err)
	}
}

// endsWithNotFound asks again for the page that failed.
func (s *pagingSearch) endsWithNotFound(ctx context.Context) bool {
	past, read := *s.best.guess.Pagination, s.best.read
	if past.Path != nil || past.Header != "" { // a total promised that page
		return false
	}
	if past.Kind == "page" {
		past.Start += read.pages
	} else {
		past.Start += read.received
	}
	source, beyond := apiSource(s.request, discover.Guess{URL: s.best.guess.URL, Pagination: &past}, s.first.Options), newReading(s.Format, 1)
	source.HTTP.IgnoreStatus = []int{notFound}
	return s.survey(ctx, source, beyond) == nil && beyond.pages == 0
}

func (s *pagingSearch) reportNone() {
	const unknown = "no known way of asking for them worked, so only the first would load; add a pagination block"
	switch {
	case s.says.More:
		s.warnInDraft("the response says there are more pages, but "+unknown, s.firstErr)
	case s.says.Likely:
		s.warnInDraft("the response looks like the first of several pages, but "+unknown+" if it is", s.firstErr)
	default:
		const note = "Pagination: none found. If the API has more records than it sent at once, add a pagination block."
		s.Notes, s.Draft.Comments = append(s.Notes, note), append(s.Draft.Comments, note)
	}
}

// saysMore reports whether a source that does not page got a response that is not the last.
func saysMore(source *config.Source, document providers.Document) bool {
	if source.HTTP == nil || source.HTTP.Pagination != nil || document.Streamed {
		return false
	}
	text, err := wholeText(document, source.Format.Format)
	if err != nil {
		return false
	}
	f := source.Format.Format
	first := discover.FirstPage{URL: &url.URL{}, Headers: document.Response.Headers, Options: source.Format}
	if f == format.JSON || f == format.XML {
		first.Document = discover.Parse(f, text)
		first.List = discover.FindLists(f, first.Document, document.Response.Name)[0]
	}
	first.Identify(text)
	return discover.GuessPaging(first).More
}

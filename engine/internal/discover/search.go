package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/decant/decant/internal/paging"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
)

// mostHints bounds the requests spent on a response that has many.
const mostHints = 20

// pagingSearch finds how an API pages, by trying guesses on it.
type pagingSearch struct {
	*discovery
	request *request
	says    *guesser

	best     *attempt
	stopped  *attempt // at its first link, which leads to another server
	firstErr error
}

// An attempt is a guess that did not fail, with what was read by it.
type attempt struct {
	guess
	read *Reading
	err  error // after the second page
}

// isProven reports whether the second page had new records, or was linked to.
func (a *attempt) isProven() bool {
	return a != nil && (len(a.read.identities[1]) > 0 || a.read.Pages > 1 && a.kind().FollowsLinks)
}

// leadsTo names the other server at whose link the attempt stopped, if it did.
func (a *attempt) leadsTo() string {
	if elsewhere, ok := errors.AsType[*web.ElsewhereError](a.err); ok && a.kind().FollowsLinks && a.read.Pages > 0 {
		return elsewhere.Host
	}
	return ""
}

// run leaves best nil when no guess works.
func (s *pagingSearch) run(ctx context.Context) error {
	for _, g := range slices.Concat(s.guessInBody(ctx), s.says.hinted[:min(len(s.says.hinted), mostHints)]) {
		if s.best.isProven() || s.best != nil && s.best.read.Pages == 1 {
			break
		}
		s.try(ctx, g)
	}
	if s.best == nil || !s.best.isProven() && s.says.likely {
		s.tryBlind(ctx)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if s.stopped != nil && !s.best.isProven() {
		s.best = s.stopped
	}
	s.report(ctx)
	return nil
}

// totalCameTrue reports whether paging brought exactly what the first page
// promised. On a lone page a "count" may be that page's own.
func (s *pagingSearch) totalCameTrue() bool {
	if !s.best.isProven() || s.best.err != nil {
		return false
	}
	read := s.best.read
	if s.says.records > len(s.says.identities) {
		return read.Records() == s.says.records
	}
	return read.Pages == s.says.pages
}

// tryBlind tries the common parameters. One request that has them all shows
// whether the API ignores every one.
func (s *pagingSearch) tryBlind(ctx context.Context) {
	if len(s.says.blind) == 0 {
		return
	}
	// When more pages are promised, each is worth trying singly, as one may override another.
	if !s.says.more {
		page, err := s.onePage(ctx, s.says.secondPage(s.says.blind...))
		if err == nil && mostlyIn(page, s.says.identities) {
			return
		}
	}
	ignored := map[string]bool{}
	for _, g := range s.says.blind {
		param := g.pagination.Param
		if s.best.isProven() || ignored[param] {
			continue
		}
		page, err := s.onePage(ctx, s.says.secondPage(g))
		ignored[param] = err != nil || mostlyIn(page, s.says.identities)
		if !ignored[param] {
			s.try(ctx, g)
		}
	}
}

// ask reads the API as g says.
func (s *pagingSearch) ask(ctx context.Context, g guess, read *Reading) error {
	return s.read(ctx, s.request.source(g, s.says.options), read.Add)
}

// onePage returns the identities of the records on one page.
func (s *pagingSearch) onePage(ctx context.Context, g guess) ([]string, error) {
	read := NewReading(s.Format, 1)
	err := s.ask(ctx, g, read)
	return read.identities[0], err
}

// attempt reads the API as g says, and keeps watch for a wrong guess.
func (s *pagingSearch) attempt(ctx context.Context, g guess) *attempt {
	a := &attempt{guess: g, read: s.newReading(max(2, s.opts.Pages))}
	a.read.refuseRepeat = true
	if s.says.records > s.says.count {
		a.read.promised = s.says.records
	}
	if g.isCounted() && g.pagination.In != inBody { // a body may have been copied from a later page
		a.read.beginsWith = s.firstRecord(ctx, g)
	}
	a.err = s.ask(ctx, g, a.read)
	if !g.isCounted() {
		s.endAtEmptyPage(ctx, a)
	}
	return a
}

func (s *pagingSearch) try(ctx context.Context, g guess) {
	a := s.attempt(ctx, g)
	// An API that counts records from 1 refuses 0, or takes it for 1 and so sends one record twice.
	refused := a.err != nil && a.read.Pages < 2
	if g.kind().Counts == paging.Records && g.pagination.Start == 0 && (refused || a.read.repeatsOne()) {
		fromOne := g
		fromOne.pagination = new(*g.pagination)
		fromOne.pagination.Start = 1
		if other := s.attempt(ctx, fromOne); other.read.Pages > 0 && !errors.Is(other.err, errWrongGuess) {
			a = other
		}
	}
	isPlausible := a.err == nil && !s.says.more && (g.evident || a.read.Pages > 1)
	switch {
	case errors.Is(a.err, errWrongGuess):
	case a.isProven(), s.best == nil && isPlausible:
		s.best = a
	case a.leadsTo() != "":
		s.stopped = cmp.Or(s.stopped, a)
	case s.firstErr == nil:
		s.firstErr = a.err
	}
}

// firstRecord is the one that a listing begins with, if that can be known.
// Counting from 1 where an API counts from 0 would skip it.
func (s *pagingSearch) firstRecord(ctx context.Context, g guess) string {
	page := s.says.identities
	if s.says.url.Query().Has(g.pagination.Param) {
		page, _ = s.onePage(ctx, guess{url: g.url}) // the parameter may be required
	}
	if len(page) == 0 && g.kind().Counts == paging.Records && g.pagination.Start == 1 {
		page, _ = s.onePage(ctx, guess{url: withParams(s.says.url, url.Values{g.pagination.Param: {"0"}})})
	}
	if len(page) == 0 {
		return ""
	}
	return page[0]
}

func (s *pagingSearch) report(ctx context.Context) {
	const unknown = "no known way of asking for them worked, so only the first would load; add a pagination block"
	switch {
	case s.best != nil && s.best.leadsTo() != "":
		s.reportElsewhere()
	case s.best.isProven():
		s.Notes = append(s.Notes, fmt.Sprintf("Pagination: %s, checked on the next page.", s.best.guess))
		s.reportEnd(ctx)
	case s.best != nil:
		s.Notes = append(s.Notes, fmt.Sprintf("Pagination: %s, not checked, as there is only one page.", s.best.guess))
	case s.says.more:
		s.warnInDraft("the response says there are more pages, but "+unknown, s.firstErr)
	case s.says.likely:
		s.warnInDraft("the response looks like the first of several pages, but "+unknown+" if it is", s.firstErr)
	default:
		const note = "Pagination: none found. If the API has more records than it sent at once, add a pagination block."
		s.Notes, s.Draft.Comments = append(s.Notes, note), append(s.Draft.Comments, note)
	}
}

// reportElsewhere leaves it to the user to trust a host that only the API has named.
func (s *pagingSearch) reportElsewhere() {
	host := s.best.leadsTo()
	s.best.read.partial = true
	s.Notes = append(s.Notes, fmt.Sprintf("Pagination: %s, not followed to its end.", s.best.guess))
	warning := "the next link goes to " + host + ", which is not the server that you named, so the sample stops there. A load would follow it"
	if len(s.request.secrets) > 0 || s.request.auth != nil {
		warning += fmt.Sprintf(" without the credentials, so later pages may lack records; "+
			"if that is the same API, put its address in url, or add trusted_hosts = [%q] to the source", host)
	}
	s.warnInDraft(warning, nil)
}

// reportEnd explains an error that ended the listing.
func (s *pagingSearch) reportEnd(ctx context.Context) {
	best := s.best
	switch {
	case best.pagination.StopAt.EmptyPage:
		s.noteInDraft("The API leads on from pages without records, so the first of those ends the listing.")
	case best.err == nil:
	case best.isCounted() && s.endsWithNotFound(ctx):
		best.pagination.EndStatus = http.StatusNotFound
		s.Notes = append(s.Notes, "The API answers 404 past its last page, so that ends the listing.")
	default:
		best.read.partial = true
		warning := fmt.Sprintf("paging failed after %d pages, and would fail a load too", best.read.Pages)
		if best.isCounted() {
			warning += "; if the API ends every listing with an error status, put it in the pagination block as end_status"
		}
		s.warnInDraft(warning, best.err)
	}
}

// endsWithNotFound asks again for the page that failed.
func (s *pagingSearch) endsWithNotFound(ctx context.Context) bool {
	past, read := *s.best.pagination, s.best.read
	if past.Path != nil || past.Header != "" { // a total promised that page
		return false
	}
	past.Start = s.best.after(read.Pages, read.received)
	source := s.request.source(guess{url: s.best.url, pagination: &past}, s.says.options)
	source.HTTP.IgnoreStatus = []int{http.StatusNotFound}
	beyond := NewReading(s.Format, 1)
	return s.read(ctx, source, beyond.Add) == nil && beyond.Pages == 0
}

// A guess is one way in which an API may page.
type guess struct {
	url        string // without the parameters that pagination sets
	pagination *providers.Pagination
	// evident is set when the response speaks of this way, so that it is worth
	// declaring even when there is no second page to try it on.
	evident bool
}

func (g guess) kind() *paging.Kind { return paging.KindOf(g.pagination) }

func (g guess) String() string { return g.kind().Summary(g.pagination) }

// isCounted reports whether pages are asked for by number or offset.
func (g guess) isCounted() bool { return g.kind().Counts != paging.Nothing }

// after is the number or offset of the page that follows so many pages and records.
func (g guess) after(pages, records int) int {
	if g.kind().Counts == paging.Pages {
		return g.pagination.Start + pages
	}
	return g.pagination.Start + records
}

// secondPage is one request that asks for the page after f in all those ways at once.
func (f *firstPage) secondPage(ways ...guess) guess {
	asked, count := url.Values{}, len(f.identities)
	for _, way := range ways {
		switch param := way.pagination.Param; {
		case asked.Has(param):
		case way.isCounted():
			asked.Set(param, strconv.Itoa(way.after(1, count)))
		default:
			asked.Set(param, f.identities[count-1])
		}
	}
	return guess{url: withParams(f.url, asked)}
}

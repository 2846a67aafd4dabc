package discover

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
)

// endlessAfter is how many empty pages in a row show that no more records will come.
// Fewer are common in the middle of a filtered listing.
const endlessAfter = 10

var errEndless = errors.New("page after page has no records, and each leads to another")

// isEndless reports whether the latest pages show that the listing goes on without records.
func (r *Reading) isEndless() bool {
	gotAll := r.promised > 0 && r.received >= r.promised
	return r.emptyRun >= endlessAfter || r.emptyRun > 1 && gotAll
}

// endAtEmptyPage mends a listing whose empty pages lead on for ever, as CKAN's do.
func (s *pagingSearch) endAtEmptyPage(ctx context.Context, a *attempt) {
	switch {
	case errors.Is(a.err, errEndless) && !a.read.hadGap:
		a.err, a.read.Pages = nil, a.read.Pages-a.read.emptyRun+1
	case a.err != nil || !a.read.partial || a.read.hadGap || !s.linksPastEnd(ctx, a.guess):
		return
	}
	a.pagination.StopAt.EmptyPage = true
}

// linksPastEnd asks for a page far past the end of a listing that is too long to sample,
// if its links count, and reports whether that still links to another.
func (s *pagingSearch) linksPastEnd(ctx context.Context, g guess) bool {
	const far = 10_000_000
	if !g.kind().FollowsLinks || s.says.link == nil {
		return false
	}
	param, _ := numberIn(s.says.link, slices.Concat(offsetNames, pageNames))
	if param == "" {
		return false
	}
	past := far
	if s.says.records > s.says.count {
		past = s.says.records + 1
	}
	g.url = withParams(s.says.url, url.Values{param: {strconv.Itoa(past)}})
	read := NewReading(s.Format, 2)
	return s.ask(ctx, g, read) == nil && read.Pages == 2 && read.received == 0
}

// repeatsOne reports whether the second page began with the last record of the first.
func (r *Reading) repeatsOne() bool {
	return len(r.identities[1]) > 0 && r.identities[1][0] == r.lastOfFirst
}

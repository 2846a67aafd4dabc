package discover

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/paging"
	"github.com/decant/decant/providers"
)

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
	u := *f.url
	others := withoutParams(u.RawQuery, func(name, _ string) bool { return asked.Has(name) })
	u.RawQuery = strings.TrimPrefix(others+"&"+asked.Encode(), "&")
	return guess{url: u.String()}
}

package discover

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/decant/decant/providers"
)

// guess is one way in which an API may page.
type guess struct {
	url        string // without the parameters that pagination sets
	pagination *providers.Pagination
	// evident is set when the response speaks of this way, so that it is worth
	// declaring even when there is no second page to try it on.
	evident bool
}

func (g guess) String() string {
	p := g.pagination
	from := "the " + cmp.Or(p.Header, "Link") + " header"
	if p.Path != nil {
		from = p.Path.String()
	}
	switch p.Kind {
	case "next_link":
		return "the next link in " + from
	case "token":
		return fmt.Sprintf("%s sent back as %s", from, p.Param)
	case "page":
		return "the page number in the parameter " + p.Param
	}
	return "the offset in the parameter " + p.Param
}

// isCounted reports whether pages are asked for by number or offset.
func (g guess) isCounted() bool { return g.pagination.Kind == "page" || g.pagination.Kind == "offset" }

// secondPage is one request that asks for the page after f in all those ways at once.
func (f firstPage) secondPage(ways ...guess) guess {
	asked, count := url.Values{}, len(f.identities)
	for _, way := range ways {
		switch p := way.pagination; {
		case asked.Has(p.Param):
		case p.Kind == "page":
			asked.Set(p.Param, strconv.Itoa(p.Start+1))
		case p.Kind == "offset":
			asked.Set(p.Param, strconv.Itoa(count))
		default:
			asked.Set(p.Param, f.identities[count-1])
		}
	}
	u := *f.url
	others := withoutParams(u.RawQuery, func(name, _ string) bool { return asked.Has(name) })
	u.RawQuery = strings.TrimPrefix(others+"&"+asked.Encode(), "&")
	return guess{url: u.String()}
}

package discover

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// FirstPage is the response that paging is guessed from.
type FirstPage struct {
	URL      *url.URL
	Headers  map[string]string
	Document Node
	List     List
	Options  format.Options
}

// Guess is one way in which an API may page.
type Guess struct {
	URL        string // without the parameters that Pagination sets
	Pagination *providers.Pagination
	// IgnoreStatus is how the API answers past its last page.
	IgnoreStatus []int
	// Evident is set when the response speaks of this way, so that it is worth
	// declaring even when there is no second page to try it on.
	Evident bool
}

func (g Guess) String() string {
	p := g.Pagination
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

// BeginsLike reports whether a guess's first page, with records of these
// identities, is f. Counting from 1 where an API counts from 0 would skip it.
func (f FirstPage) BeginsLike(guess Guess, identities []string) bool {
	p := guess.Pagination
	if p.Kind == "next_link" || p.Kind == "token" || f.URL.Query().Has(p.Param) || f.List.count == 0 {
		return true
	}
	for record := range f.List.Records(f.Document) {
		return slices.Contains(identities, record.Identity())
	}
	return true
}

// MostlyIn reports whether more than half of some are among others.
func MostlyIn(some, others []string) bool {
	shared := 0
	for _, identity := range some {
		if slices.Contains(others, identity) {
			shared++
		}
	}
	return shared*2 > len(some)
}

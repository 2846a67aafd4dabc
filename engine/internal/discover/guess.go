package discover

import (
	"cmp"
	"fmt"
	"iter"
	"net/url"
	"strconv"
	"strings"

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
	// Count is how many records it has, and Identities tell them from others.
	Count      int
	Identities []string
}

// Identify fills in Count and Identities. text is the response.
func (f *FirstPage) Identify(text string) {
	if f.List.count > 0 {
		for record := range f.List.Records(f.Document) {
			f.Identities = append(f.Identities, record.Identity())
		}
	} else {
		options := f.Options
		options.Encoding = "" // it is decoded already
		for record := range recordsIn(text, options) {
			f.Identities = append(f.Identities, Parse(options.Format, record).Identity())
		}
	}
	f.Count = len(f.Identities)
}

// recordsIn yields the records that can be read from the start of a document.
func recordsIn(head string, o format.Options) iter.Seq[string] {
	return func(yield func(string) bool) {
		for document, err := range format.Open(format.Input{Body: strings.NewReader(head)}, o) {
			if err != nil {
				return
			}
			for text, err := range document.Records() {
				if err != nil || !yield(text) {
					return
				}
			}
		}
	}
}

// Guess is one way in which an API may page.
type Guess struct {
	URL        string // without the parameters that Pagination sets
	Pagination *providers.Pagination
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

// IsCounted reports whether pages are asked for by number or offset.
func (g Guess) IsCounted() bool { return g.Pagination.Kind == "page" || g.Pagination.Kind == "offset" }

// SecondPage is one request that asks for the page after f in all those ways at once.
func (f FirstPage) SecondPage(ways ...Guess) Guess {
	asked := url.Values{}
	for _, way := range ways {
		switch p := way.Pagination; {
		case asked.Has(p.Param):
		case p.Kind == "page":
			asked.Set(p.Param, strconv.Itoa(p.Start+1))
		case p.Kind == "offset":
			asked.Set(p.Param, strconv.Itoa(f.Count))
		default:
			asked.Set(p.Param, f.Identities[f.Count-1])
		}
	}
	u := *f.URL
	others := withoutParams(u.RawQuery, func(name, _ string) bool { return asked.Has(name) })
	u.RawQuery = strings.TrimPrefix(others+"&"+asked.Encode(), "&")
	return Guess{URL: u.String()}
}

// MostlyIn reports whether more than half of some are among others.
func MostlyIn(some, others []string) bool {
	known := make(map[string]bool, len(others))
	for _, identity := range others {
		known[identity] = true
	}
	shared := 0
	for _, identity := range some {
		if known[identity] {
			shared++
		}
	}
	return shared*2 > len(some)
}

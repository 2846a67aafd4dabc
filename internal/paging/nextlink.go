package paging

import (
	"cmp"
	"fmt"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

var nextLink = &Kind{
	Block: language.Block{
		Name: "next_link",
		Doc:  "Follows the link that each page gives to the next.",
		Arguments: []language.Argument{
			{Name: "path", Type: language.Path, Doc: "Where the link is in the response."},
			{Name: "header", Type: language.HeaderName, Default: "Link", Doc: "The header that holds the link, when there is no `path`."},
		},
	},
	Decode: func(d language.Decoder, p *providers.Pagination) {
		p.Path, p.Header = d.Path("path"), d.Text("header")
		if d.AtMostOne("path", "header") == "path" {
			p.Header = ""
		}
	},
	New:          func(l Listing) Pager { return linkPager{l} },
	FollowsLinks: true,
	Summary:      func(p *providers.Pagination) string { return "the next link in " + markerPlace(p) },
	Draft: func(p *providers.Pagination, w Writer) {
		w.Path("path", p.Path)
		w.Text("header", p.Header)
	},
}

type linkPager struct{ Listing }

func (l linkPager) Next(previous *Page) (Step, error) {
	if previous == nil {
		return Step{Request: l.Request}, nil
	}
	link := previous.Marker
	if l.Path == nil {
		link = web.NextLink(previous.Header, cmp.Or(l.Header, "Link"))
	}
	if l.endsAt(link) {
		return Step{DeadEnd: l.Describe(link)}, nil
	}
	if link.Kind != schema.Text {
		return Step{}, l.wrongMarker(link, "next link")
	}
	u, err := web.ParseURL(link.Text, previous.URL)
	if err != nil {
		return Step{}, fmt.Errorf("the next link %q %w", l.Excerpt([]byte(link.Text)), err)
	}
	next := l.Request
	next.URL = u
	return Step{Request: next}, nil
}

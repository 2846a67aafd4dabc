package paging

import (
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

var token = &Kind{
	Block: language.Block{
		Name: "token",
		Doc:  "Sends back the token that each page gives for the next.",
		Arguments: []language.Argument{
			{Name: "path", Type: language.Path, Doc: "Where the token is in the response. Give this or `header`."},
			{Name: "header", Type: language.HeaderName, Doc: "The header that holds the token."},
			{Name: "param", Doc: "The parameter that carries the token back. Needed unless the request uses `page.token`."},
			{Name: "initial", Type: language.Any, Doc: "The token of the first request; without it, that has none."},
			in,
		},
	},
	Decode: func(d language.Decoder, p *providers.Pagination) {
		p.Param, p.In = d.Text("param"), d.Text("in")
		p.Path, p.Header = d.Path("path"), d.Text("header")
		p.Initial = d.Plain("initial")
		d.ExactlyOne("path", "header")
		if !p.InRequest {
			d.Require("param")
		}
	},
	Position: "token", Param: "param",
	New:     func(l Listing) Pager { return tokenPager{l} },
	Summary: func(p *providers.Pagination) string { return markerPlace(p) + " sent back as " + p.Param },
	Draft: func(p *providers.Pagination, w Writer) {
		w.Path("path", p.Path)
		w.Text("header", p.Header)
		w.Text("param", p.Param)
	},
}

type tokenPager struct{ Listing }

func (t tokenPager) Next(previous *Page) (Step, error) {
	token := t.Initial
	switch {
	case previous == nil:
	case t.endsAt(previous.Marker):
		return Step{DeadEnd: t.Describe(previous.Marker)}, nil
	case previous.Marker.Kind == schema.Bool:
		return Step{}, t.wrongMarker(previous.Marker, "token")
	default:
		token = previous.Marker
	}
	next, err := t.At(token)
	return Step{Request: next}, err
}

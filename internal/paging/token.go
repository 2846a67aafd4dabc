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
			{Name: "param", Required: true, Doc: "The parameter that carries the token back."},
			in,
		},
	},
	Decode: func(d language.Decoder, p *providers.Pagination) {
		p.Param, p.In = d.Text("param"), d.Text("in")
		p.Path, p.Header = d.Path("path"), d.Text("header")
		d.ExactlyOne("path", "header")
	},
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
	switch {
	case previous == nil:
		return Step{Request: t.Request}, nil
	case t.endsAt(previous.Marker):
		return Step{DeadEnd: t.Describe(previous.Marker)}, nil
	case previous.Marker.Kind == schema.Bool:
		return Step{}, t.wrongMarker(previous.Marker, "token")
	}
	next, err := t.Request.WithParam(t.In, t.Param, previous.Marker)
	return Step{Request: next}, err
}

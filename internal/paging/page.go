package paging

import (
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
)

var page = &Kind{
	Block: language.Block{
		Name: "page",
		Doc:  "Asks for each page by its number.",
		Arguments: []language.Argument{
			{Name: "page_param", Default: "page", Doc: "The parameter that carries the page's number."},
			{Name: "size_param", Doc: "The parameter that carries `size`."},
			{Name: "size", Type: language.Integer, Least: 1, Doc: "How many records to ask for in a page."},
			{Name: "start", Type: language.Integer, Default: "1", Doc: "The number of the first page."},
			{Name: "total_pages_path", Type: language.Path, Doc: "Where a response says how many pages there are."},
			{Name: "total_pages_header", Type: language.HeaderName, Doc: "The header that says how many pages there are."},
			endStatus,
			in,
		},
	},
	Decode: func(d language.Decoder, p *providers.Pagination) {
		p.Param, p.Start = d.Text("page_param"), d.Integer("start")
		p.SizeParam, p.Size = d.Text("size_param"), d.Integer("size")
		p.Path, p.Header = d.Path("total_pages_path"), d.Text("total_pages_header")
		p.EndStatus, p.In = d.Integer("end_status"), d.Text("in")
		d.AtMostOne("total_pages_path", "total_pages_header")
		sizeOnlyInforms := p.InRequest || p.StopAt.ShortPage
		if d.Has("size") && !sizeOnlyInforms || d.Has("size_param") {
			d.Require("size", "size_param")
		}
	},
	New:      func(l Listing) Pager { return &counter{Listing: l, unit: Pages, countsFromOne: l.Start >= 1} },
	Position: "number", Param: "page_param",
	Counts:  Pages,
	Summary: func(p *providers.Pagination) string { return "the page number in the parameter " + p.Param },
	Draft: func(p *providers.Pagination, w Writer) {
		w.Text("page_param", p.Param)
		if p.Start != 1 {
			w.Number("start", p.Start)
		}
		w.Path("total_pages_path", p.Path)
		w.Text("total_pages_header", p.Header)
	},
}

package paging

import (
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
)

var offset = &Kind{
	Block: language.Block{
		Name: "offset",
		Doc:  "Asks for each page by how many records came before it.",
		Arguments: []language.Argument{
			{Name: "offset_param", Default: "offset", Doc: "The parameter that carries the offset."},
			{Name: "limit_param", Default: "limit", MayBeEmpty: true, Doc: "The parameter that carries `limit`; `\"\"` sends none."},
			{Name: "limit", Type: language.Integer, Default: "100", Least: 1, Doc: "How many records to ask for in a page."},
			{Name: "start", Type: language.Integer, Default: "0", Doc: "The offset of the first record."},
			{Name: "total_path", Type: language.Path, Doc: "Where a response says how many records there are in all."},
			endStatus,
			in,
		},
	},
	Decode: func(d language.Decoder, p *providers.Pagination) {
		p.Param, p.Start = d.Text("offset_param"), d.Integer("start")
		p.SizeParam, p.Size = d.Text("limit_param"), d.Integer("limit")
		p.Path, p.EndStatus, p.In = d.Path("total_path"), d.Integer("end_status"), d.Text("in")
		if p.InRequest && !d.Has("limit_param") {
			p.SizeParam = ""
		}
		if p.InRequest && !d.Has("limit_param") && !d.Has("limit") {
			p.Size = 0
		}
	},
	// Offsets count from 0, unless start says otherwise.
	New:      func(l Listing) Pager { return &counter{Listing: l, unit: Records, countsFromOne: l.Start == 1} },
	Position: "offset", Param: "offset_param",
	Counts:  Records,
	Summary: func(p *providers.Pagination) string { return "the offset in the parameter " + p.Param },
	Draft: func(p *providers.Pagination, w Writer) {
		w.Text("offset_param", p.Param)
		w.Text("limit_param", p.SizeParam)
		w.Number("limit", p.Size)
		if p.Start != 0 {
			w.Number("start", p.Start)
		}
		w.Path("total_path", p.Path)
	},
}

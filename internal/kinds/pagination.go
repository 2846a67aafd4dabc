package kinds

import (
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
)

// Paginator is a kind of pagination.
type Paginator struct {
	language.Block
	Decode func(d language.Decoder, p *providers.Pagination)
}

// Paginators are the kinds of pagination.
var Paginators = []*Paginator{
	offsetPaginator,
	pagePaginator,
	nextLinkPaginator,
	tokenPaginator,
}

var (
	in = language.Argument{Name: "in", Default: "query", Choices: []string{"query", "header", "body"}, Doc: "Where in the request the paging parameters go."}

	endStatus = language.Argument{Name: "end_status", Type: language.Integer, Least: 400, Most: 499, Doc: "The status with which the API answers past its last page."}
)

var offsetPaginator = &Paginator{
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
	},
}

var pagePaginator = &Paginator{
	Block: language.Block{
		Name: "page",
		Doc:  "Asks for each page by its number.",
		Arguments: []language.Argument{
			{Name: "page_param", Default: "page", Doc: "The parameter that carries the page's number."},
			{Name: "size_param", Doc: "The parameter that carries `size`."},
			{Name: "size", Type: language.Integer, Least: 1, Doc: "How many records to ask for in a page."},
			{Name: "start", Type: language.Integer, Default: "1", Doc: "The number of the first page."},
			{Name: "total_pages_path", Type: language.Path, Doc: "Where a response says how many pages there are."},
			{Name: "total_pages_header", Type: language.HeaderName, Doc: "The header that says so."},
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
		if d.Has("size") || d.Has("size_param") {
			d.Require("size", "size_param")
		}
	},
}

var nextLinkPaginator = &Paginator{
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
}

var tokenPaginator = &Paginator{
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
}

package config

import "github.com/decant/decant/providers"

var paginationKinds = map[string]contents{
	"offset":    {arguments: "offset_param limit_param limit start total_path end_status in"},
	"page":      {arguments: "page_param size_param size start total_pages_path total_pages_header end_status in"},
	"next_link": {arguments: "path header"},
	"token":     {arguments: "path header param in"},
}

func (s *sourceBlock) readPagination(r *request) *providers.Pagination {
	syntax := s.only("pagination")
	if syntax == nil {
		return nil
	}
	b := s.openKind(syntax, contents{"max_pages", "stop_when"}, paginationKinds)
	if b == nil {
		return nil
	}
	p := &providers.Pagination{Kind: syntax.Labels[0], In: "query", MaxPages: b.integer("max_pages", 0, 1, unbounded)}
	if stop := b.nested("stop_when", conditionContents); stop != nil {
		p.StopWhen = stop.condition(s.paths())
	}
	switch p.Kind {
	case "offset":
		p.Param, p.Start = b.text("offset_param", "offset"), b.integer("start", 0, 0, unbounded)
		p.SizeParam, p.Size = b.textOrEmpty("limit_param", "limit"), b.integer("limit", 100, 1, unbounded)
		p.Path, p.EndStatus = b.path("total_path", s.paths()), b.integer("end_status", 0, 400, 499)
	case "page":
		p.Param, p.Start = b.text("page_param", "page"), b.integer("start", 1, 0, unbounded)
		p.SizeParam, p.Size = b.text("size_param", ""), b.integer("size", 0, 1, unbounded)
		p.Path, p.Header = b.path("total_pages_path", s.paths()), b.headerName("total_pages_header", "")
		p.EndStatus = b.integer("end_status", 0, 400, 499)
		b.atMostOne("total_pages_path", "total_pages_header")
		if b.has("size") || b.has("size_param") {
			b.require("size", "size_param")
		}
	case "next_link":
		p.Path, p.Header = b.path("path", s.paths()), b.headerName("header", "")
		if b.atMostOne("path", "header") == "" {
			p.Header = "Link"
		}
		return p
	case "token":
		p.Param, p.Path, p.Header = b.text("param", ""), b.path("path", s.paths()), b.headerName("header", "")
		b.require("param")
		b.exactlyOne("path", "header")
	}

	p.In = b.choice("in", "query", "query", "header", "body")
	unfit := !r.has("body") || r.bodyKind == "xml" || r.bodyKind == "text"
	if p.In == "body" && unfit {
		b.invalid("in", "Paging in the body needs a body block with json or form.")
	}
	return p
}

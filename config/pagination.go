package config

import (
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
)

func (s *sourceBlock) readPagination(r *request) *providers.Pagination {
	b := s.nested("pagination")
	if b == nil {
		return nil
	}
	p := &providers.Pagination{Kind: b.syntax.Labels[0], In: "query", MaxPages: b.Integer("max_pages")}
	if stop := b.nested("stop_when"); stop != nil {
		p.StopWhen = stop.condition()
	}
	language.Find(kinds.Paginators, p.Kind).Decode(b, p)
	unfit := !r.Has("body") || r.bodyKind == "xml" || r.bodyKind == "text"
	if p.In == "body" && unfit {
		b.Invalid("in", "Paging in the body needs a body block with json or form.")
	}
	return p
}

package config

import (
	"github.com/decant/decant/internal/paging"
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
	paging.KindOf(p).Decode(b, p)
	unfit := !r.Has("body") || r.bodyKind == "xml" || r.bodyKind == "text"
	if p.In == "body" && unfit {
		b.Invalid("in", "Paging in the body needs a body block with json or form.")
	}
	return p
}

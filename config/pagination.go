package config

import (
	"slices"
	"strings"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/paging"
	"github.com/decant/decant/providers"
)

func (s *sourceBlock) readPagination(r *request) *providers.Pagination {
	b := s.nested("pagination")
	if b == nil {
		if s.Sure("pagination") && !s.hasUnknownPaginator() {
			r.checkPageUses(&paging.Kind{})
		}
		return nil
	}
	p := &providers.Pagination{Kind: b.syntax.Labels[0], In: "query", MaxPages: b.Integer("max_pages"), StopAt: b.readStopAt()}
	if stop := b.nested("stop_when"); stop != nil {
		p.StopWhen = new(stop.condition())
	}
	kind := paging.KindOf(p)
	p.InRequest = slices.ContainsFunc(r.parts(), func(p part) bool { return p.uses["page"] })
	r.checkPageUses(kind)
	kind.Decode(b, p)

	unfit := !r.Has("body") || r.bodyKind == "xml" || r.bodyKind == "text"
	if p.In == "body" && unfit && (!p.InRequest || p.SizeParam != "") {
		b.Invalid("in", "Paging in the body needs a body block with json or form. In any other body, write ${page.%s} where the value belongs.", kind.Position)
	}
	if p.InRequest && kind.Param != "" && b.Has(kind.Param) {
		b.warn(b.at(kind.Param), "Parameter not sent", "The request uses page.%s, so the paginator sends no parameter of its own. Remove %s.", kind.Position, kind.Param)
	}
	if p.InRequest && kind.Position == "token" && !b.Has("initial") {
		r.rehearseFirstPage()
	}
	if p.StopAt.Cursor && !s.Has("cursor") {
		b.Invalid("stop_at", `"cursor" ends a listing where its records are older than the cursor, and %s has no cursor block.`, s.Address())
	}
	return p
}

func (s *sourceBlock) hasUnknownPaginator() bool {
	written := s.firstBlock("pagination")
	return written != nil && language.Find(paging.Kinds, written.Labels[0]) == nil
}

// stopsAtCursor reports whether stop_at lists "cursor".
func (s *Source) stopsAtCursor() bool {
	return s.HTTP != nil && s.HTTP.Pagination != nil && s.HTTP.Pagination.StopAt.Cursor
}

func (b *block) readStopAt() (at providers.StopAt) {
	ends := map[string]*bool{"empty_page": &at.EmptyPage, "short_page": &at.ShortPage, "cursor": &at.Cursor}
	for i, text := range b.Texts("stop_at") {
		end := ends[strings.ToLower(text)]
		if end == nil {
			b.fail(b.itemAt("stop_at", i), "Invalid stop_at", `This must be "empty_page", "short_page" or "cursor". For a field that marks the last page, use stop_when.`)
			continue
		}
		*end = true
	}
	return at
}

// checkPageUses refuses the attributes of page that kind does not supply.
func (r *request) checkPageUses(kind *paging.Kind) {
	for _, p := range r.parts() {
		for _, other := range paging.Kinds {
			if other.Position != kind.Position && p.uses["page."+other.Position] {
				p.in.Invalid(p.name, "page.%s needs a pagination %q block in this source.", other.Position, other.Name)
			}
		}
	}
}

// rehearseFirstPage finds the places that cannot take the null which page.token then is.
func (r *request) rehearseFirstPage() {
	for _, p := range r.parts() {
		if p.node != nil && p.uses["page.token"] {
			_, err := p.node(expr.Frame{NoToken: true})
			p.in.check(p.name, err)
		}
	}
}

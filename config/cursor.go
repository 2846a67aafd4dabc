package config

import (
	"slices"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

const (
	timestampCursor = "timestamp"
	numberCursor    = "number"
	tokenCursor     = "token"
)

func (s *sourceBlock) readCursor() {
	b := s.nested("cursor", contents{arguments: "path type initial lookback window input_format format timezone"})
	if b == nil {
		return
	}
	c := &Cursor{
		Path:        b.path("path", s.paths()),
		Type:        b.choice("type", timestampCursor, timestampCursor, numberCursor, "text", tokenCursor),
		Window:      b.positiveDuration("window", 0),
		InputFormat: b.text("input_format", ""),
		Format:      b.text("format", ""),
		Zone:        b.zone("timezone"),
	}
	s.Cursor = c
	b.require("path")
	if initial, ok := b.plain("initial", "text or a number"); ok {
		c.Initial = initial.Raw()
	}
	if b.sure("type") {
		b.checkCursorType(c)
	}
	s.checkCursorUse(b)
}

func (b *block) checkCursorType(c *Cursor) {
	b.onlyWith(c.Type == timestampCursor, "to a cursor of type timestamp", "window", "input_format", "format", "timezone")
	switch c.Type {
	case timestampCursor:
		c.Lookback = b.duration("lookback", 0)
		// initial may be spelled as ISO 8601, as the records are, or as the requests are.
		readable := c.Initial.IsNull() || readsAs(schema.Type{Kind: schema.DateTimeOffset, Scale: 7}, schema.Spelling{}, c.Initial)
		for name, layout := range map[string]string{"input_format": c.InputFormat, "format": c.Format} {
			converter, err := schema.NewConverter(schema.Type{Kind: schema.DateTimeOffset, Scale: 7}, schema.Spelling{Format: layout})
			if b.check(name, err) {
				_, err = converter.Convert(c.Initial)
				readable = readable || err == nil
			}
		}
		if (!readable || c.Initial.Kind == schema.Text && c.Initial.IsEmpty()) && b.sure("input_format", "format") {
			b.invalid("initial", `This must be a time such as "2024-01-01T00:00:00Z". For a cursor that is no time, set type to "number", "text" or "token"; for seconds since 1970, set input_format = "unix".`)
		}
		if c.Window > 0 && !b.has("initial") {
			b.invalid("window", "Windows are counted from the cursor's initial value. Add initial.")
		}
	case numberCursor:
		c.LookbackBy = int64(b.integer("lookback", 0, 0, unbounded))
		if !c.Initial.IsNull() && !readsAs(schema.Type{Kind: schema.Float}, schema.Spelling{}, c.Initial) {
			b.invalid("initial", "This must be a number, as the cursor's type is.")
		}
	default:
		b.value("lookback")
		b.onlyWith(false, "to a cursor of type timestamp or number", "lookback")
	}
}

func readsAs(t schema.Type, spelling schema.Spelling, raw schema.Raw) bool {
	converter, err := schema.NewConverter(t, spelling)
	if err != nil {
		return false
	}
	value, err := converter.Convert(raw)
	return err == nil && value.Valid
}

// checkCursorUse checks the requests against the cursor block b.
func (s *sourceBlock) checkCursorUse(b *block) {
	uses := func(reference string) bool {
		return slices.ContainsFunc(s.requestParts, func(p part) bool { return p.uses[reference] })
	}
	for _, p := range s.requestParts {
		if p.node != nil && p.uses["cursor.value"] && !b.has("initial") {
			_, err := p.node(expr.Frame{NoCursor: true})
			p.in.check(p.name, err)
		}
	}
	if s.HTTP == nil || s.Cursor.Type == tokenCursor || s.requestsInDoubt || !b.sure("type") {
		return
	}
	if s.Cursor.Window > 0 && b.sure("window") && !uses("cursor.until") {
		b.invalid("window", "No request uses cursor.until, so every window would fetch all that follows its start. Send cursor.until as the upper bound.")
	}
	if !uses("cursor.value") {
		s.warn(b.syntax.DefRange(), "Cursor not used", "No request uses cursor.value, so every run fetches everything. Send it, as in query = { updated_since = cursor.value }.")
	}
}

// checkIncremental refuses the modes that would lose or repeat rows when a run
// fetches only what is new.
func (s *sourceBlock) checkIncremental() {
	reason := "only_new"
	if s.Cursor != nil {
		reason = "a cursor"
	} else if !s.OnlyNew {
		return
	}
	looksBack := s.Cursor != nil && (s.Cursor.Lookback > 0 || s.Cursor.LookbackBy > 0)
	for _, t := range s.tableBlocks {
		switch {
		case t.Parent != nil || !t.sure("mode", "key"):
		case t.Mode == providers.Replace:
			t.invalid("mode", `With %s, %s fetches only what is new, and "replace" would delete all older rows. Use "merge" or "append".`, reason, s.Address())
		case t.Mode == providers.Append && len(t.Key) == 0 && looksBack:
			t.fail(t.syntax.DefRange(), "Lookback without a key", "The cursor of %s looks back, so every run would append some rows again. Give this table a key.", s.Address())
		}
	}
}

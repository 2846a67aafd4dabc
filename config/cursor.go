package config

import (
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// Cursor is a cursor block.
type Cursor struct {
	Path         *format.Path // in each record; for a token, in the last page
	Type         string       // "timestamp", "number", "text" or "token"
	Initial      schema.Raw
	Lookback     time.Duration // of a timestamp
	LookbackBy   int64         // of a number
	Window       time.Duration // of calendar steps, no more than the shortest
	WindowMonths int           // set for calendar steps
	// UntilInclusive has cursor.until give the last moment before the end, and not the end.
	UntilInclusive bool
	SendsUntil     bool // a request uses cursor.until
	SweepEvery     time.Duration
	InputFormat    string
	Format         string
	Zone           *time.Location // nil when not given
}

const (
	timestampCursor = "timestamp"
	numberCursor    = "number"
	tokenCursor     = "token"
)

func (s *sourceBlock) readCursor() {
	b := s.nested("cursor")
	if b == nil {
		return
	}
	if b.Text("type") != tokenCursor {
		b.foreign = nil // its path leads into the records
	}
	window := b.windowStep()
	c := &Cursor{
		Path:           b.Path("path"),
		Type:           b.Text("type"),
		Window:         window.length,
		WindowMonths:   window.months,
		UntilInclusive: b.Flag("until_inclusive"),
		SweepEvery:     b.Duration("sweep_every"),
		InputFormat:    b.Text("input_format"),
		Format:         b.Text("format"),
		Zone:           b.zone("timezone"),
	}
	s.Cursor = c
	c.Initial = b.Plain("initial")
	if b.Sure("type") {
		b.checkCursorType(c)
	}
	s.checkCursorUse(b)
}

func (b *block) checkCursorType(c *Cursor) {
	b.OnlyWith(c.Type == timestampCursor, "to a cursor of type timestamp", "window", "until_inclusive", "input_format", "format", "timezone")
	switch c.Type {
	case timestampCursor:
		c.Lookback = b.Duration("lookback")
		instant := schema.Type{Kind: schema.DateTimeOffset, Scale: 7}
		// initial may be spelled as ISO 8601, as the records are, or as the requests are.
		readable := c.Initial.IsNull() || readsAs(instant, c.Initial)
		for name, layout := range map[string]string{"input_format": c.InputFormat, "format": c.Format} {
			converter, err := schema.NewConverter(instant, schema.Spelling{Format: layout})
			if b.check(name, err) {
				_, err = converter.Convert(c.Initial)
				readable = readable || err == nil
			}
		}
		if (!readable || c.Initial.Kind == schema.Text && c.Initial.IsEmpty()) && b.Sure("input_format", "format") {
			b.Invalid("initial", `This must be a time such as "2024-01-01T00:00:00Z". For a cursor that is no time, set type to "number", "text" or "token"; for seconds since 1970, set input_format = "unix".`)
		}
		if c.Window > 0 && !b.Has("initial") {
			b.Invalid("window", "Windows are counted from the cursor's initial value. Add initial.")
		}
	case numberCursor:
		c.LookbackBy = int64(b.Integer("lookback"))
		if !c.Initial.IsNull() && !readsAs(schema.Type{Kind: schema.Float}, c.Initial) {
			b.Invalid("initial", "This must be a number, as the cursor's type is.")
		}
	default:
		b.value("lookback")
		b.OnlyWith(false, "to a cursor of type timestamp or number", "lookback")
	}
}

func readsAs(t schema.Type, raw schema.Raw) bool {
	converter, _ := schema.NewConverter(t, schema.Spelling{}) // the type is one of ours, and valid
	value, err := converter.Convert(raw)
	return err == nil && value.Valid
}

// checkCursorUse checks the requests against the cursor block b.
func (s *sourceBlock) checkCursorUse(b *block) {
	value, until := "cursor.value", "cursor.until"
	uses := func(reference string) bool {
		return slices.ContainsFunc(s.requestParts, func(p part) bool { return p.uses[reference] })
	}
	if s.Query != nil {
		s.Query.bindsCursor = true
		value, until = "@cursor_value", "@cursor_until"
		query := s.evaluated["query"].preview
		uses = func(parameter string) bool {
			return !query.Known() || strings.Contains(strings.ToLower(query.Text), parameter)
		}
	}
	for _, p := range s.requestParts {
		if p.node != nil && p.uses[value] && !b.Has("initial") {
			_, err := p.node(expr.Frame{NoCursor: true})
			p.in.check(p.name, err)
		}
	}
	s.Cursor.SendsUntil = uses(until)
	if s.Cursor.Type == tokenCursor && s.stopsAtCursor() {
		b.Invalid("type", `Tokens have no order, so stop_at = ["cursor"] cannot tell which records are older. Use a timestamp, number or text cursor.`)
	}
	if s.Cursor.Type == tokenCursor || s.requestsInDoubt || !s.Sure("query") || !b.Sure("type") {
		return
	}
	if s.Cursor.Window > 0 && b.Sure("window") && !uses(until) {
		s.openWindows = true
		s.warn(b.at("window"), "Window without an end", "No request uses %s, so a window may fetch all that follows its start. Send it as the upper bound.", until)
	}
	if !uses(value) && !s.stopsAtCursor() {
		s.warn(b.syntax.DefRange(), "Cursor not used", "No request uses %s, so every run fetches everything. Use it to ask for only what is newer.", value)
	}
}

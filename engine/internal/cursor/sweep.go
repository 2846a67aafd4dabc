package cursor

import (
	"fmt"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers/schema"
)

// SweepIsDue reports whether sweep_every asks for a sweep of the control row that
// has the stored checkpoint. One without any reads from the start anyway.
func (c *Cursor) SweepIsDue(stored string, now time.Time) bool {
	if c.spec.SweepEvery == 0 || stored == "" {
		return false
	}
	checkpoint, _ := ParseCheckpoint(stored) // Span reports a damaged one
	return now.Sub(checkpoint.SweptAt) >= c.spec.SweepEvery
}

// SweepSpan is a sweep's first reading: from the initial value to now, and at least past stood, where
// the second begins. A run that this one waited for may have taken the cursor beyond this one's start.
func (c *Cursor) SweepSpan(stood string, now time.Time) (Span, error) {
	second, err := c.Span(stood, now)
	if err == nil && c.spec.Type == Timestamp && second.Resumed {
		if floor := second.origin().floor; !floor.at.Before(second.now) {
			return c.SpanPast("", floor.at)
		}
	}
	return c.Span("", now)
}

// SpanPast is Span, except that cursor.until lies after now, however coarsely it
// is spelled. A record that has just been edited is then still asked for.
func (c *Cursor) SpanPast(stored string, now time.Time) (Span, error) {
	span, err := c.Span(stored, now)
	if err != nil || c.spec.Type != Timestamp {
		return span, err
	}
	example := span.origin().from.Value
	spelled := func(at time.Time) schema.Raw { return c.forRequest(c.positionAt(at, example)) }
	for _, step := range []time.Duration{time.Second, time.Minute, time.Hour, 25 * time.Hour} {
		if later := span.now.Add(step); spelled(later) != spelled(span.now) {
			span.now = later
			break
		}
	}
	return span, nil
}

// InitialIn is the initial value as column stores it. Storing may round, but
// keeps the order: a row whose value is greater lies after the initial value.
func (c *Cursor) InitialIn(column *config.Column) (schema.Value, error) {
	value, err := c.initialIn(column)
	if err != nil {
		return value, fmt.Errorf("on_missing compares the cursor's initial value with the column %q, which cannot hold it: %w", column.Name, err)
	}
	return value, nil
}

func (c *Cursor) initialIn(column *config.Column) (schema.Value, error) {
	if c.spec.Type != Timestamp {
		plain, _ := schema.NewConverter(column.Type, schema.Spelling{}) // the configuration has checked the type
		return plain.Convert(c.initial.Value)
	}
	converter := column.Converter.Rounding() // the initial value is only compared, and not stored
	value, err := converter.Convert(c.positionAt(c.initial.at, schema.Raw{}).Value)
	if err != nil || c.spec.InputFormat != "" {
		return value, err
	}
	// A request without a zone may mean another moment to the column than to the cursor.
	sent, err := converter.Convert(c.forRequest(c.initial))
	if ahead := sent.Time().Sub(value.Time()); err == nil && ahead > 0 && ahead <= 24*time.Hour {
		return sent, nil
	}
	return value, nil
}

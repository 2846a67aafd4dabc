package cursor

import (
	"fmt"
	"iter"
	"math/big"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// maxWindows catches a window that is far too small for its initial value.
const maxWindows = 100_000

// Span is what one control row has yet to load. It is small, as a load keeps one for each.
type Span struct {
	// Resumed is false while the control row has no checkpoint.
	Resumed bool
	Windows int // 1 without a window

	cursor *Cursor
	stored string
	now    time.Time
}

// origin is where a Span begins.
type origin struct {
	floor Position    // the checkpoint, or the initial value
	from  Position    // floor less the lookback
	notes *Checkpoint // as stored
}

func (c *Cursor) originOf(stored string) (origin, error) {
	if stored == "" {
		return origin{c.initial, c.initial, c.unmoved}, nil
	}
	checkpoint, err := ParseCheckpoint(stored)
	if err != nil || checkpoint.Unmoved {
		return origin{c.initial, c.initial, &checkpoint}, err
	}
	floor, err := c.restore(checkpoint)
	if err != nil {
		return origin{}, err
	}
	return origin{floor, c.lookBack(floor), &checkpoint}, nil
}

func (s Span) origin() origin {
	start, _ := s.cursor.originOf(s.stored) // Span has reported any error
	return start
}

// Slice is one fetch: a window, or all that is left.
type Slice struct {
	Request   providers.Cursor
	ResumeURL string
	Whole     bool // a window that ended before this run began, so that another follows

	from   Position // which Request.Value spells
	floor  Position
	stored Position // the span's floor
	until  Position // set for a window
	notes  *Checkpoint
}

// IsWindow reports whether the cursor has a window.
func (s Slice) IsWindow() bool { return s.until.isSet() }

// Resumes reports whether the slice begins at a value that an earlier run stored.
func (s Slice) Resumes() bool { return s.notes != nil && !s.notes.Unmoved }

// WasIgnored reports whether an earlier run got an ignored status for this window.
func (s Slice) WasIgnored() bool { return s.Whole && !s.until.at.After(s.notes.IgnoredUntil) }

// NoteIgnored returns stored, a checkpoint or "", with the note that the
// windows up to the end of s were answered by an ignored status.
func (c *Cursor) NoteIgnored(stored string, s Slice) (Checkpoint, error) {
	checkpoint, err := c.parse(stored)
	checkpoint.IgnoredUntil = s.until.at.UTC()
	return checkpoint, err
}

// parse is ParseCheckpoint, with "" for a cursor that has not moved yet.
func (c *Cursor) parse(stored string) (Checkpoint, error) {
	if stored == "" {
		return *c.unmoved, nil
	}
	return ParseCheckpoint(stored)
}

// Span starts from a stored checkpoint, or from the initial value when stored is empty.
func (c *Cursor) Span(stored string, now time.Time) (Span, error) {
	start, err := c.originOf(stored)
	if err != nil {
		return Span{}, err
	}
	span := Span{Resumed: !start.notes.Unmoved, Windows: 1, cursor: c, stored: stored, now: c.endsAt(now)}
	if c.spec.Window > 0 && start.from.isSet() {
		span.Windows = c.windows(start.from.at, span.now)
	}
	if span.Windows > maxWindows {
		return span, fmt.Errorf("from %s to now there are %d windows of %s, and the limit is %d: use a longer window or a later initial value",
			start.from.Value.Text, span.Windows, c.spec.Window, maxWindows)
	}
	return span, nil
}

func (c *Cursor) lookBack(p Position) Position {
	switch {
	case c.spec.Lookback > 0:
		return c.positionAt(p.at.Add(-c.spec.Lookback), p.Value)
	case c.spec.LookbackBy > 0:
		exact := new(big.Rat).Sub(p.number(), new(big.Rat).SetInt64(c.spec.LookbackBy))
		decimals, _ := exact.FloatPrec()
		return Position{Value: schema.Raw{Kind: p.Value.Kind, Text: exact.FloatString(decimals)}, exact: exact}
	}
	return p
}

// Release lets go of the stored checkpoint. Only Resumed and Windows still hold.
func (s *Span) Release() { s.cursor, s.stored = nil, "" }

// First is the first of Slices.
func (s Span) First() (first Slice) {
	for first = range s.Slices() {
		break
	}
	return first
}

// Slices yields the span's windows in order, the last of which ends now.
func (s Span) Slices() iter.Seq[Slice] {
	c := s.cursor
	return func(yield func(Slice) bool) {
		start := s.origin()
		from := start.from
		for left := s.Windows; left > 0; left-- {
			slice := Slice{from: from, floor: c.later(start.floor, from), stored: start.floor, Whole: left > 1, notes: start.notes}
			slice.Request = providers.Cursor{Value: c.forRequest(from), Until: c.forRequest(c.end)}
			if c.spec.Type == Token && IsLink(from.Value.Text) {
				slice.ResumeURL = from.Value.Text
			}
			if c.spec.Type == Timestamp {
				end := s.now
				if slice.Whole {
					end = c.windowEnd(from.at)
				} else if end.Before(from.at) {
					end = from.at
				}
				begin := from
				from = c.positionAt(end, from.Value)
				slice.Request.Until = c.forRequest(c.lastOf(begin, from))
				if c.spec.Window > 0 {
					slice.until = from
				}
			}
			if !yield(slice) {
				return
			}
		}
	}
}

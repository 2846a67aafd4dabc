package cursor

import (
	"cmp"
	"fmt"
	"time"

	"github.com/decant/decant/providers/schema"
)

// Within returns c for a run that reads only from from to just before to, and
// stores no cursor. Either may be empty. Requests spell them as they do stored, a checkpoint or "".
func (c *Cursor) Within(from, to, stored string, now time.Time) (*Cursor, error) {
	example := c.initial.Value
	if checkpoint, err := ParseCheckpoint(stored); err == nil && !checkpoint.Unmoved {
		if position, err := c.restore(checkpoint); err == nil {
			example = position.Value
		}
	}
	within := *c
	start, fromErr := c.readBound("-from", from, example)
	end, toErr := c.readBound("-to", to, example)
	if start.isSet() {
		within.startAt(start)
	}
	within.end = end
	switch {
	case fromErr != nil || toErr != nil:
		return nil, cmp.Or(fromErr, toErr)
	case end.isSet() && !c.before(within.initial, end):
		return nil, fmt.Errorf("-to=%s is not after %s, where the range begins. It is exclusive: give the first value to leave out", to, cmp.Or(from, c.initial.Value.Text))
	case c.isCutShort(end):
		return nil, fmt.Errorf("-to=%s would be sent as %s, which ends earlier. Give a time that the requests can spell", to, c.forRequest(end).Text)
	case start.at.After(now):
		return nil, fmt.Errorf("-from=%s lies in the future", from)
	}
	return &within, nil
}

// isCutShort reports whether requests spell times too coarsely to say end.
func (c *Cursor) isCutShort(end Position) bool {
	reader, err := timeReader(cmp.Or(c.spec.Format, c.spec.InputFormat), c.spec.Zone)
	if err != nil || c.spec.Type != Timestamp || !end.isSet() {
		return false
	}
	sent, err := reader.Convert(c.forRequest(end))
	return err == nil && sent.Valid && sent.Time().Before(end.at)
}

func (c *Cursor) readBound(flag, text string, example schema.Raw) (Position, error) {
	if text == "" {
		return Position{}, nil
	}
	if c.spec.Type == Number {
		kind := schema.Number
		if !example.IsNull() {
			kind = example.Kind
		}
		position, err := c.read(schema.Raw{Kind: kind, Text: text})
		if err != nil {
			return position, fmt.Errorf("%s=%s is not a number, as the cursor is", flag, text)
		}
		return position, nil
	}
	for _, format := range []string{c.spec.InputFormat, c.spec.Format, ""} {
		reader, err := timeReader(format, c.spec.Zone)
		if err != nil {
			return Position{}, err
		}
		if value, err := reader.Convert(schema.Raw{Kind: schema.Text, Text: text}); err == nil && value.Valid {
			return c.positionAt(value.Time(), example), nil
		}
	}
	return Position{}, fmt.Errorf("%s=%s is not a time, as the cursor is. Write it as 2026-03-01 or 2026-03-01T08:00:00Z", flag, text)
}

// endsAt is where the windows of a run that began at now end.
func (c *Cursor) endsAt(now time.Time) time.Time {
	if c.spec.Type == Timestamp && c.end.isSet() && c.end.at.Before(now) {
		return c.end.at
	}
	return now.Truncate(time.Second)
}

// Period is a window's start and end, as -from and -to take them.
func (s Slice) Period() (from, to string) {
	return s.floor.at.UTC().Format(time.RFC3339), s.until.at.UTC().Format(time.RFC3339)
}

// StartsBefore reports whether s begins before the stored checkpoint.
func (s Slice) StartsBefore(stored string) bool {
	checkpoint, err := ParseCheckpoint(stored)
	return err == nil && s.floor.at.Before(checkpoint.At)
}

// Progress is a window's checkpoint as an unfinished backfill stores it, with where that began.
func (c *Cursor) Progress(reached string) string {
	checkpoint, _ := ParseCheckpoint(reached) // this run has written it
	checkpoint.Stamp = c.initial.at.UTC().Format(time.RFC3339Nano)
	return checkpoint.String()
}

// Continues reports whether a backfill can go on from progress: the initial value is no earlier than it was then.
func (c *Cursor) Continues(progress string) bool {
	checkpoint, _ := ParseCheckpoint(progress) // an empty or damaged one has no stamp
	began, err := time.Parse(time.RFC3339Nano, checkpoint.Stamp)
	return err == nil && !c.initial.at.Before(began)
}

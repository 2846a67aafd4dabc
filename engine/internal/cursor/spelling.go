package cursor

import (
	"cmp"
	"time"

	"github.com/decant/decant/providers/schema"
)

// forRequest is p as cursor.value or cursor.until gives it.
func (c *Cursor) forRequest(p Position) schema.Raw {
	switch {
	case !p.isSet():
		return schema.Raw{Kind: schema.Null}
	case c.spec.Type == Timestamp && c.spec.Format != "":
		return schema.Spelling{Format: c.spec.Format, Zone: c.spec.Zone}.Write(p.at, "")
	}
	return p.Value
}

// positionAt is a moment that no record gave, spelled as the API spelled example.
func (c *Cursor) positionAt(at time.Time, example schema.Raw) Position {
	spelling := schema.Spelling{Format: c.spec.InputFormat, Zone: c.spec.Zone}
	return Position{Value: spelling.Write(at, example.Text), at: at}
}

// spelledAlike reports whether p's spelling is too coarse to tell it from the later moment now.
func (c *Cursor) spelledAlike(p Position, now time.Time) bool {
	// Spelling is slow, and few values are both recent and round.
	if age := now.Sub(p.at); age > 25*time.Hour || age >= time.Second && (p.at.Second() != 0 || p.at.Nanosecond() != 0) {
		return false
	}
	return c.positionAt(p.at, p.Value).Value == c.positionAt(now, p.Value).Value
}

// beforeRepeatedHour is now, or else the moment before the hour that clocks in the
// cursor's zone are showing twice. Until that is over, a later change can read as earlier.
func (c *Cursor) beforeRepeatedHour(now time.Time) time.Time {
	began, ends := now.In(cmp.Or(c.spec.Zone, time.UTC)).ZoneBounds()
	for _, change := range []time.Time{began, ends} {
		_, before := change.Add(-time.Second).Zone()
		_, after := change.Zone()
		if back := time.Duration(before-after) * time.Second; now.Sub(change).Abs() < back {
			return change.Add(-back - time.Nanosecond)
		}
	}
	return now
}

package cursor

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/decant/decant/providers/schema"
)

// forRequest is p as cursor.value or cursor.until gives it.
func (c *Cursor) forRequest(p Position) schema.Raw {
	switch {
	case !p.isSet():
		return schema.Raw{Kind: schema.Null}
	case c.spec.Type == Timestamp && c.spec.Format != "":
		return formatTime(p.at.In(c.zone()), c.spec.Format)
	}
	return p.Value
}

func (c *Cursor) zone() *time.Location { return cmp.Or(c.spec.Zone, time.UTC) }

// positionAt is a moment that no record gave, spelled as the API spelled example.
func (c *Cursor) positionAt(at time.Time, example schema.Raw) Position {
	if c.spec.InputFormat != "" {
		return Position{Value: formatTime(at.In(c.zone()), c.spec.InputFormat), at: at}
	}
	return Position{Value: schema.Raw{Kind: schema.Text, Text: spellLike(example.Text, at.In(c.zone()))}, at: at}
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
	began, ends := now.In(c.zone()).ZoneBounds()
	for _, change := range []time.Time{began, ends} {
		_, before := change.Add(-time.Second).Zone()
		_, after := change.Zone()
		if back := time.Duration(before-after) * time.Second; now.Sub(change).Abs() < back {
			return change.Add(-back - time.Nanosecond)
		}
	}
	return now
}

func formatTime(at time.Time, format string) schema.Raw {
	switch format {
	case "unix":
		return schema.Raw{Kind: schema.Number, Text: strconv.FormatInt(at.Unix(), 10)}
	case "unix_ms":
		return schema.Raw{Kind: schema.Number, Text: strconv.FormatInt(at.UnixMilli(), 10)}
	}
	return schema.Raw{Kind: schema.Text, Text: timefmt.Format(at, format)}
}

var (
	isoShape     = regexp.MustCompile(`^\d{4}-\d\d-\d\d([T ])\d\d:\d\d(:\d\d)?(\.\d{1,9})?(Z|[+-]\d\d:?\d\d)?$`)
	otherLayouts = []string{
		time.DateOnly, "02.01.2006", "02.01.2006 15:04:05", "2006/01/02", "2006/01/02 15:04:05", "2 Jan 2006",
	}
)

// spellLike writes at as example is written, or else as RFC 3339. A spelling
// without an offset is in at's own zone.
func spellLike(example string, at time.Time) string {
	if parts := isoShape.FindStringSubmatch(example); parts != nil {
		layout := time.DateOnly + parts[1] + "15:04"
		if parts[2] != "" {
			layout += ":05"
		}
		if parts[3] != "" {
			layout += "." + strings.Repeat("0", len(parts[3])-1)
		}
		if offset := parts[4]; offset != "" {
			if parsed, err := time.ParseInLocation(layout+offsetLayout(offset), example, time.UTC); err == nil {
				return at.In(parsed.Location()).Format(layout + offsetLayout(offset))
			}
		}
		return at.Format(layout)
	}
	if strings.HasPrefix(example, "/Date(") {
		return fmt.Sprintf("/Date(%d)/", at.UnixMilli())
	}
	if _, err := time.Parse(http.TimeFormat, example); err == nil {
		return at.UTC().Format(http.TimeFormat)
	}
	for _, layout := range otherLayouts {
		if _, err := time.Parse(layout, example); err == nil {
			return at.Format(layout)
		}
	}
	return at.UTC().Format(time.RFC3339)
}

func offsetLayout(offset string) string {
	switch {
	case offset == "Z":
		return "Z07:00"
	case strings.Contains(offset, ":"):
		return "-07:00"
	}
	return "-0700"
}

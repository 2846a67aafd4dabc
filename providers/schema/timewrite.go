package schema

import (
	"cmp"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/serialdate"
)

// Write spells at in s.Format, or without one as example is spelled, or else in
// RFC 3339. A spelling without an offset shows the clocks of s.Zone.
func (s Spelling) Write(at time.Time, example string) Raw {
	if perSecond, ok := EpochFormats()[s.Format]; ok {
		count := big.NewInt(at.Unix()) // nanoseconds pass 64 bits before 1678 and after 2262
		count.Mul(count, big.NewInt(perSecond))
		count.Add(count, big.NewInt(int64(at.Nanosecond())/(nanosPerSecond/perSecond)))
		return Raw{Kind: Number, Text: count.String()}
	}
	at = at.In(cmp.Or(s.Zone, time.UTC))
	if s.Format == serialdate.Format {
		return Raw{Kind: Number, Text: serialdate.Write(at)}
	}
	if s.Format != "" {
		return Raw{Kind: Text, Text: timefmt.Format(at, s.Format)}
	}
	return Raw{Kind: Text, Text: spellLike(example, at)}
}

const httpLayout = "Mon, 02 Jan 2006 15:04:05 GMT"

var (
	isoShape     = lazy.Regexp(`^\d{4}-\d\d-\d\d([T ])\d\d:\d\d(:\d\d)?(\.\d{1,9})?(Z|[+-]\d\d:?\d\d)?$`)
	otherLayouts = []string{time.DateOnly, "02.01.2006", "02.01.2006 15:04:05", "2006/01/02", "2006/01/02 15:04:05", "2 Jan 2006"}
	// The layouts of an offset, by its length.
	offsetLayouts = map[int]string{len("Z"): "Z07:00", len("+0200"): "-0700", len("+02:00"): "-07:00"}
)

func spellLike(example string, at time.Time) string {
	if example == "" { // as on a first load, where trying every layout would be waste
		return at.UTC().Format(time.RFC3339)
	}
	if parts := isoShape.FindStringSubmatch(example); parts != nil {
		separator, seconds, fraction, offset := parts[1], parts[2], parts[3], parts[4]
		layout := time.DateOnly + separator + "15:04"
		if seconds != "" {
			layout += ":05"
		}
		if fraction != "" {
			layout += "." + strings.Repeat("0", len(fraction)-1)
		}
		withOffset := layout + offsetLayouts[len(offset)]
		if parsed, err := time.ParseInLocation(withOffset, example, time.UTC); err == nil && offset != "" {
			return at.In(parsed.Location()).Format(withOffset)
		}
		return at.Format(layout)
	}
	if strings.HasPrefix(example, "/Date(") {
		return fmt.Sprintf("/Date(%d)/", at.UnixMilli())
	}
	if _, err := time.Parse(httpLayout, example); err == nil {
		return at.UTC().Format(httpLayout)
	}
	for _, layout := range otherLayouts {
		if _, err := time.Parse(layout, example); err == nil {
			return at.Format(layout)
		}
	}
	return at.UTC().Format(time.RFC3339)
}

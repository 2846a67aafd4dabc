package xlsxfile

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/internal/serialdate"
	"github.com/decant/decant/providers/schema"
)

func asText(text string) schema.Raw { return schema.Raw{Kind: schema.Text, Text: text} }

// number gives a stored number as it was typed, or else reports that it is none.
func (b *Book) number(stored string, s style, computed bool) (schema.Raw, bool) {
	n, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return schema.Raw{}, false
	}
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return asText(stored), true
	}
	if text, ok := b.moment(n, s); ok {
		return asText(text), true
	}
	digits := stored // a program may write a whole number that no float holds
	if !isPlainInteger(stored) {
		digits = spell(withoutNoise(n, computed))
	}
	if missing := int(s.digits) - len(digits); missing > 0 && n >= 0 && isPlainInteger(digits) {
		return asText(strings.Repeat("0", missing) + digits), true
	}
	return schema.Raw{Kind: schema.Number, Text: digits}, true
}

func isPlainInteger(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && digits[0] != '0' && strings.TrimLeft(digits, "0123456789") == ""
}

// withoutNoise gives a formula's result in the 15 digits that spreadsheets
// work to. A constant keeps more, as a program may have meant them, unless it
// is a short decimal but for its last bits, like 0.30000000000000004.
func withoutNoise(n float64, computed bool) float64 {
	rounded := strconv.FormatFloat(n, 'e', 14, 64)
	if !computed && !strings.Contains(rounded, "000e") {
		return n
	}
	short, err := strconv.ParseFloat(rounded, 64)
	if err != nil { // it was rounded past the largest float
		return n
	}
	return short
}

func spell(n float64) string {
	switch size := math.Abs(n); {
	case size == 0:
		return "0"
	case size < 1e-20 || size >= 1e38:
		return strconv.FormatFloat(n, 'e', -1, 64)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// moment writes a number that is shown as a date or time in ISO 8601, with the parts that its format hides.
func (b *Book) moment(serial float64, s style) (string, bool) {
	const longestSpan = 1e7
	switch {
	case !s.date && !s.clock, math.Abs(serial) > longestSpan:
		return "", false
	case s.elapsed, !s.date && serial < 1:
		return span(serialdate.Millis(serial)), true
	}
	at, exists := b.dates.Time(serial)
	switch {
	case !exists && 0 < serial && serial < 1:
		return span(serialdate.Millis(serial)), true
	case !exists && serial == 0:
		return "1900-01-00", true // as Excel shows it
	case !exists:
		return "", false
	case !s.clock && at.Equal(at.Truncate(24*time.Hour)):
		return at.Format(time.DateOnly), true
	}
	return at.Format("2006-01-02 15:04:05.999"), true
}

// span writes a time of day, or a duration of any number of hours.
func span(millis int64) string {
	if millis < 0 {
		return "-" + span(-millis)
	}
	const perHour = 60 * 60 * 1000
	return fmt.Sprintf("%02d:%s", millis/perHour, time.UnixMilli(millis%perHour).UTC().Format("04:05.999"))
}

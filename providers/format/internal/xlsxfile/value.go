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
	if missing := int(s.digits) - len(digits); missing > 0 && (n == 0 || n > 0 && isPlainInteger(digits)) {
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
	const largestNoise = 5e-7 // more is the last digit of a long id, or a time's microsecond
	if !computed && math.Abs(short-n) > largestNoise {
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
	}
	return s.spell(at), true
}

func (s style) spell(at time.Time) string {
	if !s.clock && at.Equal(at.Truncate(24*time.Hour)) {
		return at.Format(time.DateOnly)
	}
	return at.Format("2006-01-02 15:04:05.999")
}

// respell gives a date, time or duration that is stored in ISO 8601 as moment would. In a
// strict workbook Excel writes out the noise of its fraction, as in 08:29:59.99999979045242400.
func (s style) respell(stored string) string {
	for _, layout := range []string{"2006-01-02T15:04:05", time.DateOnly} {
		if at, err := time.Parse(layout, stored); err == nil {
			return s.spell(at.Round(time.Millisecond))
		}
	}
	inUnits := strings.NewReplacer("PT", "", "H", "h", "M", "m", "S", "s").Replace(stored)
	if clock := strings.Split(stored, ":"); len(clock) == 3 {
		inUnits = clock[0] + "h" + clock[1] + "m" + clock[2] + "s"
	}
	if length, err := time.ParseDuration(inUnits); err == nil {
		return span(length.Round(time.Millisecond).Milliseconds())
	}
	return stored
}

// span writes a time of day, or a duration of any number of hours.
func span(millis int64) string {
	if millis < 0 {
		return "-" + span(-millis)
	}
	const perHour = 60 * 60 * 1000
	return fmt.Sprintf("%02d:%s", millis/perHour, time.UnixMilli(millis%perHour).UTC().Format("04:05.999"))
}

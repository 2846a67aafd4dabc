// Package serialdate converts the numbers that spreadsheets keep for dates:
// days since an epoch, with the time of day as the fraction.
package serialdate

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Format is the name of such numbers in a configuration.
const Format = "excel"

// System is a way of counting days.
type System int

// The systems. The first two agree from March 1900 on.
const (
	Excel1900 System = iota // day 1 is 1900-01-01, and day 60 a 29 February that never was
	Plain1900               // day 0 is 1899-12-30, as LibreOffice counts
	Excel1904               // day 0 is 1904-01-01
)

const (
	secondsPerDay = 24 * 60 * 60
	daysUntil1970 = 25569
	daysUntil1904 = 1462
	leapDay       = 60
)

// Millis is the length of so many days. Spreadsheets keep no finer time, so what lies beyond is noise.
func Millis(days float64) int64 { return int64(math.Round(days * secondsPerDay * 1000)) }

// Time returns what the clock shows at serial, unless that is no day of the years 1 to 9999.
func (s System) Time(serial float64) (at time.Time, exists bool) {
	const farBeyond = 1e7
	switch {
	case !(math.Abs(serial) < farBeyond):
		return at, false
	case s == Excel1904:
		serial += daysUntil1904
	case s == Plain1900, serial < 0:
	case serial < 1, math.Floor(serial) == leapDay:
		return at, false
	case serial < leapDay:
		serial++
	}
	at = time.UnixMilli(Millis(serial) - Millis(daysUntil1970)).UTC()
	return at, at.Year() >= 1 && at.Year() <= 9999
}

// From1904 gives a count of Excel1904 in Excel1900. A time without a day, and text that is no count, stay as they are.
func From1904(text string) string {
	serial, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(text), ",", ".", 1), 64)
	if err != nil || serial < 1 {
		return text
	}
	return strconv.FormatFloat(serial+daysUntil1904, 'f', -1, 64)
}

// Write gives what at's clock shows in Excel1900. It cuts the fraction short, so as never to name a later moment.
func Write(at time.Time) string {
	year, month, day := at.Date()
	days := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix()/secondsPerDay + daysUntil1970
	if days <= leapDay {
		days = max(days-1, 1) // the system has no earlier day
	}
	hour, minute, second := at.Clock()
	nanos := int64(hour*3600+minute*60+second)*int64(time.Second) + int64(at.Nanosecond())
	const nanosPerLastDigit = secondsPerDay * int64(time.Second) / 1e10
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%010d", days, nanos/nanosPerLastDigit), "0"), ".")
}

package schema

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/decant/decant/internal/serialdate"
)

// EpochFormats gives each format that counts from 1970 its counts in a second.
func EpochFormats() map[string]int64 {
	return map[string]int64{"unix": 1, "unix_ms": 1e3, "unix_us": 1e6, "unix_ns": 1e9}
}

// An epoch is such a format, whose units are so many decimals of a second.
type epoch struct{ decimals int }

// momentReader returns the function that reads dates in the given format.
func momentReader(format string, needsDate bool) (func(string) (moment, error), error) {
	if format == "" {
		return readKnown, nil
	}
	if format == serialdate.Format {
		return readExcel, nil
	}
	if format == "%s" {
		format = "unix"
	}
	if perSecond, ok := EpochFormats()[format]; ok {
		decimals := math.Round(math.Log10(float64(perSecond)))
		return epoch{int(decimals)}.read, nil
	}
	p, err := newPattern(format)
	if err != nil {
		return nil, err
	}
	if needsDate && !p.hasDate {
		return nil, fmt.Errorf("format %q has no year; add %%Y, or use the type TIME", format)
	}
	return p.read, nil
}

const epochAdvice = `"unix" for seconds since 1970, or "unix_ms", "unix_us" or "unix_ns" for milliseconds, microseconds or nanoseconds`

var (
	errEpochRange   = errors.New("in the unit that format names it is out of range, as dates hold the years 1 to 9999; format is " + epochAdvice)
	errNoSuchSerial = errors.New(`it is no day of a spreadsheet, which counts from 1 for 1900-01-01 to 2958465 for 9999-12-31; for a Unix time, format is ` + epochAdvice)
)

// readNoNumber is for a value that its format says is a number.
func readNoNumber(text string) (moment, error) {
	m, err := readKnown(text)
	if err != nil {
		err = errors.New("it is not a number, which format says it is; set this column's format to the spelling it has")
	}
	return m, err
}

// readExcel also takes a decimal comma, since no program groups the digits of a date.
func readExcel(text string) (moment, error) {
	number := strings.Replace(text, ",", ".", 1)
	if !isEpoch(number) {
		return readNoNumber(text)
	}
	serial, _ := strconv.ParseFloat(number, 64) // a huge one is infinite, and so no day
	if serial >= 0 && serial < 1 {
		millis := min(serialdate.Millis(serial), secondsPerDay*1000-1)
		return moment{seconds: millis / 1000, nanos: millis % 1000 * int64(time.Millisecond), hasClock: true}, nil
	}
	at, exists := serialdate.Excel1900.Time(serial)
	if !exists || serial < 0 {
		return moment{}, errNoSuchSerial
	}
	m := instant(at)
	m.isInstant, m.hasClock = false, serial != math.Trunc(serial)
	return m, nil
}

func (e epoch) read(text string) (moment, error) {
	const maxDigits = 12
	n, ok := scanNumeral(text, '.')
	if !ok {
		return readNoNumber(text)
	}
	point := n.point - e.decimals
	if point <= maxDigits {
		seconds, nanos := int64(n.span(0, point)), int64(n.span(point, point+9))
		if n.negative {
			seconds, nanos = -seconds, -nanos
		}
		if m := instant(time.Unix(seconds, nanos)); m.seconds < endOfSeconds {
			return m, nil
		}
	}
	return moment{}, errEpochRange
}

// A pattern is a strftime format. It adds the checks that timefmt leaves out.
type pattern struct {
	written, layout   string
	hasDate, hasClock bool
	namesZone         bool           // by %Z alone
	longFraction      *regexp.Regexp // finds the digits past the six that %f reads
	exclusive         bool           // a known spelling looks like this one and means another day
}

var (
	// noZone marks a parsed time that named no zone.
	noZone = time.FixedZone("none", 0)
	// specimen has parts that all differ, and a year that could pass for a month and day.
	specimen = time.Date(1211, time.February, 3, 16, 5, 6, 0, time.UTC)
)

// newPattern learns what a format holds by writing a time with it and reading that back.
func newPattern(format string) (*pattern, error) {
	const example = `such as "%d/%m/%Y %H:%M:%S", or "unix", "unix_ms", "unix_us", "unix_ns" or "excel"`
	if !strings.Contains(format, "%") {
		return nil, fmt.Errorf("format %q has no %% fields; write it as for strftime, %s", format, example)
	}
	p := &pattern{written: format, layout: strings.NewReplacer("%%", "%%", "%-", "%").Replace(strings.TrimSpace(format))}
	sample := timefmt.Format(specimen, p.layout)
	back, err := timefmt.ParseInLocation(sample, p.layout, noZone)
	switch {
	case err != nil:
		return nil, fmt.Errorf("format %q cannot be read (%w); write one %s", format, errors.Unwrap(err), example)
	case back.Day() == specimen.Day() && back.Month() != specimen.Month():
		return nil, fmt.Errorf("format %q has a day but no month; %%m is the month and %%M the minute", format)
	case back.Hour() == specimen.Hour()-12:
		return nil, fmt.Errorf("format %q has a 12-hour clock without %%p; use %%H for hours to 23", format)
	}
	p.hasDate, p.hasClock = back.Year() != 1900, back.Hour() == specimen.Hour()
	p.namesZone = strings.Contains(p.layout, "%Z") && !strings.Contains(p.layout, "%z") && !strings.Contains(p.layout, ":z")
	if i := strings.Index(p.layout, "%f"); i > 0 && strings.Contains(".,:", p.layout[i-1:i]) {
		p.longFraction = regexp.MustCompile(`[` + p.layout[i-1:i] + `](\d{7,})`)
	}
	known, err := readKnown(sample)
	p.exclusive = err == nil && known.hasDate && known.seconds/secondsPerDay != instant(specimen).seconds/secondsPerDay
	return p, nil
}

// read also takes the known spellings, since a source's date_format reaches columns that are in ISO 8601.
func (p *pattern) read(text string) (moment, error) {
	m, err := p.parse(text)
	if err != nil && !p.exclusive {
		if known, knownErr := readKnown(text); knownErr == nil {
			return known, nil
		}
	}
	if err != nil && serialLike.MatchString(text) {
		err = fmt.Errorf(`%w, which for a spreadsheet's count of days is "excel"`, err)
	}
	return m, err
}

func (p *pattern) parse(text string) (moment, error) {
	var fraction string
	if p.longFraction != nil {
		if at := p.longFraction.FindStringSubmatchIndex(text); at != nil {
			fraction, text = text[at[2]:at[3]], text[:at[2]+6]+text[at[3]:]
		}
	}
	t, err := timefmt.ParseInLocation(text, p.layout, noZone)
	// %Y would take the 26 of 24/12/26 for the year 26.
	if err != nil || t.Year() < 1000 && !strings.Contains(text, t.Format("2006")) {
		return moment{}, fmt.Errorf("it does not match format %q; set this column's format to the spelling it has", p.written)
	}
	// timefmt carries 31 February over into March.
	if t.Day() <= 3 && significant(timefmt.Format(t, p.layout)) != significant(text) {
		return moment{}, errNoSuchDay
	}
	name, offset := t.Zone()
	m := instant(t)
	m.seconds += int64(offset)
	m.hasDate, m.hasClock, m.isInstant = p.hasDate, p.hasClock, strings.Contains(p.layout, "%s") && t.Location() == noZone
	m.offset, m.hasOffset = offset, t.Location() != noZone
	if fraction != "" {
		m.nanos = nanosOf(fraction)
	}
	if p.namesZone {
		m.offset, err = namedOffset(name)
	}
	return m, err
}

// significant keeps the digits that padding cannot change.
func significant(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '1' || r > '9' {
			return -1
		}
		return r
	}, text)
}

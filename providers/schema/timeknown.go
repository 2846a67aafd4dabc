package schema

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/internal/lazy"
)

var (
	errNoSuchDay   = errors.New("the calendar has no such day; if day and month stand the other way round, set format")
	errNoSuchClock = errors.New("there is no such time of day; use NVARCHAR to keep it as text")
	errUnknownDate = errors.New(`it is not a date or time in a known spelling; describe it with format, such as format = "%d/%m/%Y %H:%M"`)
	errDayOrMonth  = errors.New(`such dates put the day first in some countries and the month in others; set format, such as "%d/%m/%Y" or "%m/%d/%Y"`)
	errShortYear   = errors.New(`its year has two digits; say which part is the year with format, such as "%d.%m.%y"`)
	errBareNumber  = errors.New("it is a number; set format = " + epochAdvice)
	errSerial      = errors.New(`it is a number; if it counts days as a spreadsheet does, where 46023 is 2026-01-01, set format = "excel", and for seconds since 1970 "unix"`)
)

// readKnown reads the spellings that mean the same everywhere.
func readKnown(text string) (moment, error) {
	if m := (moment{}); m.readISO(text) {
		return m, nil
	}
	return readSpelled(text)
}

func readSpelled(text string) (moment, error) {
	if strings.HasPrefix(text, "/Date(") {
		return readDotNet(text)
	}
	s := timeScanner{rest: text}
	if _, after := cutDigits(text); !strings.HasPrefix(after, ":") {
		s.date()
		if s.hasDate && s.rest != "" && !s.skip('T') && !s.skip('t') {
			s.skip(',')
			s.spaces()
		}
	}
	if s.atDigit() {
		s.clock()
	}
	if s.rest != "" {
		s.zone()
	}
	switch {
	case s.malformed || s.rest != "" || !s.hasDate && !s.hasClock:
		return moment{}, explainUnknown(text)
	case s.err != nil && isEpoch(text):
		return moment{}, explainUnknown(text)
	}
	return s.moment, s.err
}

var (
	yearLast   = lazy.Regexp(`^\d\d?[/-]\d\d?[/-]\d{4}\b`)
	yearShort  = lazy.Regexp(`^\d\d?[/.-]\w{1,3}[/.-]\d\d\b`)
	serialLike = lazy.Regexp(`^\d{1,5}([.,]\d+)?$`)
	dotNet     = lazy.Regexp(`^/Date\((-?\d{1,18})([+-]\d{4})?\)/$`)
)

func isEpoch(text string) bool {
	_, ok := scanNumeral(text, '.')
	return ok
}

func explainUnknown(text string) error {
	switch {
	case yearLast.MatchString(text):
		return errDayOrMonth
	case yearShort.MatchString(text):
		return errShortYear
	case serialLike.MatchString(text):
		return errSerial
	case isEpoch(text):
		return errBareNumber
	}
	return errUnknownDate
}

// readDotNet reads /Date(ms±hhmm)/, whose milliseconds are UTC with or without the offset.
func readDotNet(text string) (moment, error) {
	parts := dotNet.FindStringSubmatch(text)
	if parts == nil {
		return moment{}, errUnknownDate
	}
	millis, _ := strconv.ParseInt(parts[1], 10, 64)
	m := instant(time.UnixMilli(millis))
	if parts[2] != "" {
		s := timeScanner{rest: parts[2]}
		s.zone()
		if s.malformed {
			return moment{}, errUnknownDate
		}
		m.seconds += int64(s.offset)
		m.offset, m.hasOffset, m.isInstant = s.offset, true, false
	}
	return m, nil
}

func instant(t time.Time) moment {
	return moment{seconds: t.Unix() + secondsUntil1970, nanos: int64(t.Nanosecond()), hasDate: true, hasClock: true, isInstant: true}
}

// zoneHours holds the names of RFC 1123. Other abbreviations mean several zones.
var zoneHours = map[string]int{
	"Z": 0, "UT": 0, "UTC": 0, "GMT": 0,
	"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}

func namedOffset(name string) (int, error) {
	hours, ok := zoneHours[strings.ToUpper(name)]
	if !ok {
		return 0, fmt.Errorf("the zone name %.8q does not say what its offset is; write it as plain text in format, and set timezone", name)
	}
	return hours * 3600, nil
}

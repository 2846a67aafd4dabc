package schema

import (
	"errors"
	"fmt"
	"time"
)

const (
	secondsPerDay  = 24 * 60 * 60
	nanosPerSecond = int64(time.Second)
	ticksPerDay    = secondsPerDay * ticksPerSecond
	ticksPerMilli  = ticksPerSecond / 1000
	maxOffset      = 14 * 60 * 60
	firstDateTime  = 639_905 * ticksPerDay   // 1753-01-01
	endOfTime      = 3_652_059 * ticksPerDay // 10000-01-01
	endOfSeconds   = endOfTime / ticksPerSecond
)

// ticksPerUnit is the smallest step of a time type, by its scale.
var ticksPerUnit = [fullTimeScale + 1]int64{1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// A moment is a date, a time of day or both, as a source wrote it.
type moment struct {
	seconds int64 // what the clock showed, counted from the year 1
	nanos   int64
	offset  int // seconds east of UTC

	hasDate, hasClock, hasOffset bool
	isInstant                    bool // seconds is UTC, and no clock was named
}

var (
	errNoDate     = errors.New("it is a time of day without a date; use TIME")
	errNoClock    = errors.New("it is a date without a time of day; use DATE")
	errOffset     = errors.New("its offset is more than the 14 hours DATETIMEOFFSET holds; use DATETIME2, which stores UTC")
	errBefore1753 = errors.New("it is out of range for DATETIME, which begins in 1753; use DATETIME2")
	errLastMillis = errors.New("it is out of range for DATETIME, which ends at 9999-12-31 23:59:59.997; use DATETIME2")
	errYears      = errors.New("it is out of range: dates hold the years 1 to 9999, in UTC too; use NVARCHAR to keep it as text")
)

func (c *Converter) toTime(text string) (Value, error) {
	m, err := c.read(text)
	if err != nil {
		return Value{}, err
	}
	if m.isInstant {
		m.offset, m.hasOffset = offsetAt(m.seconds, c.zone), true
		m.seconds += int64(m.offset)
	}
	switch {
	case c.typ.Kind == Time && !m.hasClock:
		return Value{}, errNoClock
	case c.typ.Kind != Time && !m.hasDate:
		return Value{}, errNoDate
	case m.seconds < 0 || m.seconds >= endOfSeconds:
		return Value{}, errYears
	case c.typ.Kind == Time:
		return Value{Int: c.round(m.seconds%secondsPerDay, m.nanos, ticksPerDay), Valid: true}, nil
	case c.typ.Kind == Date:
		return Value{Int: m.seconds / secondsPerDay * ticksPerDay, Valid: true}, nil
	}
	return c.toInstant(m)
}

func (c *Converter) toInstant(m moment) (Value, error) {
	if !m.hasOffset && c.zone != time.UTC {
		var exists bool
		// A day whose midnight was skipped still has a beginning.
		m.offset, exists = localOffset(m.seconds, c.zone)
		if !exists && m.hasClock {
			return Value{}, fmt.Errorf("clocks in %s skipped that time when they went forward; check that timezone is the source's", c.zone)
		}
	}
	utc := m.seconds - int64(m.offset)
	if utc < 0 || utc >= endOfSeconds {
		return Value{}, errYears
	}
	switch c.typ.Kind {
	case DateTime:
		return toDateTime(utc, m.nanos)
	case DateTime2:
		return Value{Int: c.round(utc, m.nanos, endOfTime), Valid: true}, nil
	}
	if m.offset < -maxOffset || m.offset > maxOffset {
		return Value{}, errOffset
	}
	minutes := int64(m.offset / 60) // zones had odd seconds before railway time
	if local := utc + minutes*60; local < 0 || local >= endOfSeconds {
		return Value{}, errYears
	}
	end := endOfTime - max(minutes, 0)*60*ticksPerSecond
	return Value{Int: c.round(utc, m.nanos, end), Offset: int16(minutes), Valid: true}, nil
}

// round goes to the nearest step of the column's scale, but never up to end,
// where the day or the calendar would wrap.
func (c *Converter) round(seconds, nanos, end int64) int64 {
	unit := ticksPerUnit[c.typ.Scale]
	ticks := seconds * ticksPerSecond
	if nanos != 0 {
		step := unit * nanosPerTick
		ticks += (nanos + step/2) / step * unit
	}
	return min(ticks, end-unit)
}

// toDateTime rounds to 1/300 s, and keeps that as SQL Server shows it: .000, .003 or .007.
func toDateTime(seconds, nanos int64) (Value, error) {
	steps := (nanos*300 + nanosPerSecond/2) / nanosPerSecond
	ticks := seconds*ticksPerSecond + (steps*10+1)/3*ticksPerMilli
	switch {
	case ticks < firstDateTime:
		return Value{}, errBefore1753
	case ticks >= endOfTime:
		return Value{}, errLastMillis
	}
	return Value{Int: ticks, Valid: true}, nil
}

func offsetAt(utc int64, zone *time.Location) int {
	_, offset := time.Unix(utc-secondsUntil1970, 0).In(zone).Zone()
	return offset
}

// localOffset finds the offset under which zone's clocks showed the given
// time. Of two such times it takes the first, like SQL Server's AT TIME ZONE;
// time.Date promises neither.
func localOffset(shown int64, zone *time.Location) (offset int, exists bool) {
	before := offsetAt(shown-secondsPerDay, zone)
	if offsetAt(shown-int64(before), zone) == before {
		return before, true
	}
	after := offsetAt(shown+secondsPerDay, zone)
	if offsetAt(shown-int64(after), zone) == after {
		return after, true
	}
	return before, false
}

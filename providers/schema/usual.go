package schema

import (
	"encoding/binary"
	"strings"
	"time"
	"unicode/utf8"
)

// Nearly every value is spelled in the one plainest way of its type. This file
// recognises those. What it declines is left to the general rules, which give the same.

// shortNumber reads digits that are too few to overflow.
func shortNumber(digits string) (n int64, ok bool) {
	for _, c := range []byte(digits) {
		if !isDigit(c) {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return n, digits != "" && len(digits) < bigIntDigits
}

// isStored reports whether raw is already spelled as a decimal is stored.
func (c *Converter) isStored(raw Raw, room, scale int) bool {
	unsigned := strings.TrimPrefix(raw.Text, "-")
	whole, rest := cutDigits(unsigned)
	if whole == "" || len(whole) > room || whole[0] == '0' && (len(whole) > 1 || unsigned != raw.Text) {
		return false
	}
	if scale == 0 || len(rest) != 1+scale {
		return scale == 0 && rest == ""
	}
	decimals, _ := cutDigits(rest[1:])
	return rest[0] == '.' && len(decimals) == scale && (c.separator != "," || raw.Kind == Number)
}

const (
	ones     = 0x0101010101010101
	highBits = 0x8080808080808080
)

// word is the first eight bytes of s.
func word(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

// isPlainASCII reports whether every byte is 1 to 127, taking eight at a time.
func isPlainASCII(s string) bool {
	// Subtracting one sets the high bit of a zero.
	if len(s) < 8 {
		var seen byte
		for i := range len(s) {
			seen |= s[i] | (s[i] - 1)
		}
		return seen < utf8.RuneSelf
	}
	last := word(s[len(s)-8:])
	seen := last | (last - ones)
	for i := 0; i < len(s)-8; i += 8 {
		w := word(s[i : i+8])
		seen |= w | (w - ones)
	}
	return seen&highBits == 0
}

// isUnicode reports whether NVARCHAR takes every character of s.
func isUnicode(s string) bool { return utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 }

// between keeps the high bit of each byte of w that is from low to high, if all are ASCII.
func between(w, low, high uint64) uint64 {
	return (w + ones*(0x80-low)) &^ (w + ones*(0x7f-high)) &^ w & highBits
}

func isStoredGUID(s string) bool {
	if len(s) != 36 || s[8] != '-' || s[13] != '-' || s[18] != '-' || s[23] != '-' {
		return false
	}
	const half = 1<<32 - 1
	for _, w := range [...]uint64{word(s), word(s[9:])&half | word(s[14:])<<32, word(s[19:])&half | word(s[24:])<<32, word(s[28:])} {
		if between(w, '0', '9')|between(w, 'a', 'f') != highBits {
			return false
		}
	}
	return true
}

// pair reads two digits, and gives more than 99 for anything else.
func pair(s string, i int) int {
	if tens, units := s[i]-'0', s[i+1]-'0'; tens <= 9 && units <= 9 {
		return int(tens)*10 + int(units)
	}
	return 100
}

// daysBefore are the days before each month, and before the next year, unless it is a leap year.
var daysBefore = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// readISO reads 2026-12-24, and that with a time such as T10:30:00.25+01:00, if there is such a moment.
func (m *moment) readISO(s string) (ok bool) {
	if len(s) < 10 || s[4] != '-' || s[7] != '-' {
		return false
	}
	century, ofCentury, month, day := pair(s, 0), pair(s, 2), pair(s, 5), pair(s, 8)
	years := century*100 + ofCentury - 1 // that have passed
	if max(century, ofCentury) > 99 || years < 0 || month < 1 || month > 12 || day < 1 || day > daysBefore[month]-daysBefore[month-1] {
		return false
	}
	leapsUntil := uint(years)
	if month > 2 {
		leapsUntil++
	}
	days := years*365 + int(leapsUntil/4-leapsUntil/100+leapsUntil/400) + daysBefore[month-1] + day - 1
	m.seconds, m.hasDate = int64(days)*secondsPerDay, true
	if len(s) < 19 || s[10] != 'T' && s[10] != ' ' || s[13] != ':' || s[16] != ':' {
		return len(s) == 10
	}
	hour, minute, second := pair(s, 11), pair(s, 14), pair(s, 17)
	m.seconds, m.hasClock = m.seconds+int64(hour*3600+minute*60+second), true
	ok, s = hour < 24 && minute < 60 && second < 60, s[19:]
	if len(s) > 1 && s[0] == '.' && isDigit(s[1]) {
		var digits string
		digits, s = cutDigits(s[1:])
		m.nanos = nanosOf(digits)
	}
	m.hasOffset = s != ""
	if len(s) != 6 || s[0] != '+' && s[0] != '-' || s[3] != ':' {
		return ok && (s == "" || s == "Z")
	}
	hours, minutes := pair(s, 1), pair(s, 4)
	m.offset = hours*3600 + minutes*60
	if s[0] == '-' {
		m.offset = -m.offset
	}
	return ok && hours < 24 && minutes < 60
}

// usualInstant converts a time in ISO's spelling that needs no rounding and no zone, and is far from the calendar's ends.
func (c *Converter) usualInstant(text string) (Value, bool) {
	if !c.readsISO || c.typ.Scale != fullTimeScale {
		return Value{}, false
	}
	var m moment
	if !m.readISO(text) || m.nanos%nanosPerTick != 0 || !m.hasOffset && c.zone != time.UTC || max(m.offset, -m.offset) > maxOffset ||
		m.seconds < secondsPerDay || m.seconds > endOfSeconds-secondsPerDay {
		return Value{}, false
	}
	value := Value{Int: (m.seconds-int64(m.offset))*ticksPerSecond + m.nanos/nanosPerTick, Valid: true}
	if c.typ.Kind == DateTimeOffset {
		value.Offset = int16(m.offset / 60)
	}
	return value, true
}

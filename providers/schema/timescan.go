package schema

import (
	"cmp"
	"strings"
	"time"
)

// A timeScanner reads a moment from left to right without allocating. After a
// mistake it reads on harmlessly, so only its caller checks.
type timeScanner struct {
	moment
	rest      string
	malformed bool  // not a known spelling
	err       error // a known spelling of an impossible value
}

func (s *timeScanner) skip(b byte) bool {
	if s.rest == "" || s.rest[0] != b {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *timeScanner) expect(b byte) {
	if !s.skip(b) {
		s.malformed = true
	}
}

func (s *timeScanner) spaces() { s.rest = strings.TrimLeft(s.rest, " ") }

func (s *timeScanner) atDigit() bool { return s.rest != "" && isDigit(s.rest[0]) }

// number reads from least to most digits.
func (s *timeScanner) number(least, most int) (n int) {
	i := 0
	for ; i < most && i < len(s.rest) && isDigit(s.rest[i]); i++ {
		n = n*10 + int(s.rest[i]-'0')
	}
	s.rest = s.rest[i:]
	if i < least {
		s.malformed = true
	}
	return n
}

// word returns the letters ahead without passing them.
func (s *timeScanner) word() string {
	i := 0
	for i < len(s.rest) && (s.rest[i]|' ')-'a' < 26 {
		i++
	}
	return s.rest[:i]
}

// name passes an English name, whole or cut to three letters or more, and what sets it off.
func (s *timeScanner) name(full string) bool {
	word := s.word()
	if len(word) < 3 || len(word) > len(full) || !strings.EqualFold(word, full[:len(word)]) {
		return false
	}
	s.rest = strings.TrimLeft(s.rest[len(word):], " .,-/")
	return true
}

func (s *timeScanner) monthName() int {
	for month := time.January; month <= time.December; month++ {
		if s.name(month.String()) {
			return int(month)
		}
	}
	s.malformed = true
	return 0
}

func (s *timeScanner) date() {
	if !s.atDigit() {
		for day := time.Sunday; day <= time.Saturday && !s.name(day.String()); day++ {
		}
	}
	var year, month, day int
	switch lead, after := cutDigits(s.rest); {
	case len(lead) == 4 && after != "" && (after[0] == '-' || after[0] == '/' || after[0] == '.'): // 2026-12-24
		year = s.number(4, 4)
		s.expect(after[0])
		month = s.number(1, 2)
		s.expect(after[0])
		day = s.number(1, 2)
	case len(lead) == 8: // 20261224
		year, month, day = s.number(4, 4), s.number(2, 2), s.number(2, 2)
	case lead == "": // Dec 24, 2026
		month, day = s.monthName(), s.number(1, 2)
		s.skip(',')
		s.expect(' ')
		year = s.number(4, 4)
	case len(after) > 1 && after[0] == '.' && isDigit(after[1]): // 24.12.2026
		day = s.number(1, 2)
		s.expect('.')
		month = s.number(1, 2)
		s.expect('.')
		year = s.number(4, 4)
	default: // 24 Dec 2026
		day = s.number(1, 2)
		s.rest = strings.TrimLeft(s.rest, " .-/")
		month, year = s.monthName(), s.number(4, 4)
	}
	s.malformed = s.malformed || s.atDigit()
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if month < 1 || month > 12 || day < 1 || day > 28 && midnight.Day() != day {
		s.err = errNoSuchDay
	}
	s.seconds, s.hasDate = midnight.Unix()+secondsUntil1970, true
}

func (s *timeScanner) clock() {
	var hour, minute, second int
	lead, _ := cutDigits(s.rest)
	hasSeconds := len(lead) == 6
	if hasSeconds || len(lead) == 4 { // 103000
		hour, minute, second = s.number(2, 2), s.number(2, 2), s.number(0, 2)
	} else {
		hour = s.number(1, 2)
		s.expect(':')
		minute = s.number(2, 2)
		hasSeconds = s.skip(':')
		if hasSeconds {
			second = s.number(2, 2)
		}
	}
	if hasSeconds && (s.skip('.') || s.skip(',')) {
		var digits string
		digits, s.rest = cutDigits(s.rest)
		s.malformed = s.malformed || digits == ""
		s.nanos = nanosOf(digits)
	}
	s.spaces()
	if word := s.word(); len(word) == 2 && (strings.EqualFold(word, "AM") || strings.EqualFold(word, "PM")) {
		s.rest = s.rest[len(word):]
		s.malformed = s.malformed || hour > 12
		hour %= 12
		if strings.EqualFold(word, "PM") {
			hour += 12
		}
	}
	if hour > 23 || minute > 59 || second > 59 {
		s.err = cmp.Or(s.err, errNoSuchClock)
	}
	s.seconds += int64(hour*3600 + minute*60 + second)
	s.hasClock = true
}

// nanosOf reads the digits after a second's point. Those past the ninth cannot change how it rounds.
func nanosOf(fraction string) int64 {
	fraction = fraction[:min(len(fraction), len(nanosPerDigit)-1)]
	n, _ := shortNumber(fraction)
	return n * nanosPerDigit[len(fraction)]
}

var nanosPerDigit = [...]int64{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// zone reads Z, a name, an offset such as +02:00, +0200 or +02, or GMT+2.
func (s *timeScanner) zone() {
	s.hasOffset = true
	if s.rest == "Z" {
		s.rest = ""
		return
	}
	s.spaces()
	if name := s.word(); name != "" {
		offset, err := namedOffset(name)
		s.offset, s.err, s.rest = offset, cmp.Or(s.err, err), s.rest[len(name):]
		if s.rest == "" || offset != 0 {
			return
		}
	}
	sign := -1
	if !s.skip('-') {
		s.expect('+')
		sign = 1
	}
	hours, minutes := s.number(1, 2), 0
	if s.skip(':') || s.atDigit() {
		minutes = s.number(2, 2)
	}
	s.malformed = s.malformed || hours > 23 || minutes > 59
	s.offset = sign * (hours*3600 + minutes*60)
}

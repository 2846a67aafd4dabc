// Package jsonscan checks JSON once, and then moves through it without
// copying or checking again.
package jsonscan

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/decant/decant/providers/format/internal/limit"
)

// SyntaxError is the first character that cannot be JSON.
type SyntaxError struct {
	Line, Column int
	Found        rune
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("unexpected %q at line %d, column %d", e.Found, e.Line, e.Column)
}

// Smaller containers are quicker to scan again than to remember, and a large
// text remembers only so many at each depth.
const smallestSpan, mostSpans = 64, 100_000

type validator struct {
	s         string
	spanDepth int
	spans     []span
	tooDeep   bool
}

// Validate checks that s, which is UTF-8, is one JSON value. It remembers
// where the containers inside at most spanDepth others end, so that passing
// over them later costs nothing.
func Validate(s string, spanDepth int) (Text, error) {
	v := validator{s: s, spanDepth: spanDepth}
	i, ok := v.value(Space(s, 0), 0)
	if ok {
		i = Space(s, i)
		if i == len(s) {
			return Text{S: s, spans: v.spans}, nil
		}
	}
	switch {
	case v.tooDeep:
		return Text{}, limit.ErrDepth
	case i >= len(s):
		return Text{}, io.ErrUnexpectedEOF
	}
	found, _ := utf8.DecodeRuneInString(s[i:])
	line := s[strings.LastIndexByte(s[:i], '\n')+1 : i]
	return Text{}, &SyntaxError{Line: strings.Count(s[:i], "\n") + 1, Column: utf8.RuneCountInString(line) + 1, Found: found}
}

// value and its kin return the end of what begins at i, or where it fails.
func (v *validator) value(i, depth int) (int, bool) {
	s := v.s
	if i >= len(s) {
		return i, false
	}
	switch s[i] {
	case '"':
		return validString(s, i)
	case '{', '[':
		if depth >= limit.Depth {
			v.tooDeep = true
			return i, false
		}
		if depth > v.spanDepth || len(s)-i < smallestSpan {
			return v.container(i, depth+1)
		}
		place := len(v.spans)
		v.spans = append(v.spans, span{start: i})
		end, ok := v.container(i, depth+1)
		v.spans[place].end = end
		if end-i < max(smallestSpan, len(s)/mostSpans) {
			v.spans = v.spans[:place]
		}
		return end, ok
	case 't':
		return validWord(s, i, "true")
	case 'f':
		return validWord(s, i, "false")
	case 'n':
		return validWord(s, i, "null")
	}
	return Number(s, i)
}

func (v *validator) container(i, depth int) (int, bool) {
	s := v.s
	isObject, closer := s[i] == '{', s[i]+2 // in ASCII both closers follow their openers by two
	i = Space(s, i+1)
	if i < len(s) && s[i] == closer {
		return i + 1, true
	}
	for {
		var ok bool
		if isObject {
			if i >= len(s) || s[i] != '"' {
				return i, false
			}
			i, ok = validString(s, i)
			if !ok {
				return i, false
			}
			i = Space(s, i)
			if i >= len(s) || s[i] != ':' {
				return i, false
			}
			i = Space(s, i+1)
		}
		i, ok = v.value(i, depth)
		if !ok {
			return i, false
		}
		i = Space(s, i)
		switch {
		case i >= len(s):
			return i, false
		case s[i] == ',':
			i = Space(s, i+1)
		case s[i] == closer:
			return i + 1, true
		default:
			return i, false
		}
	}
}

func validString(s string, i int) (int, bool) {
	for i++; ; i++ {
		i = plainEnd(s, i)
		if i >= len(s) || s[i] < ' ' {
			return i, false
		}
		if s[i] == '"' {
			return i + 1, true
		}
		i++
		if i >= len(s) {
			return i, false
		}
		switch s[i] {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		case 'u':
			for range 4 {
				i++
				if i >= len(s) || !isHex(s[i]) {
					return i, false
				}
			}
		default:
			return i, false
		}
	}
}

func isHex(c byte) bool { return c-'0' < 10 || (c|0x20)-'a' < 6 }

func validWord(s string, i int, word string) (int, bool) {
	for n := range len(word) {
		if i+n >= len(s) || s[i+n] != word[n] {
			return i + n, false
		}
	}
	return i + len(word), true
}

// Number returns the end of the JSON number at i, or where it fails.
func Number(s string, i int) (end int, ok bool) {
	if i < len(s) && s[i] == '-' {
		i++
	}
	first := i
	i, ok = digits(s, i)
	if !ok {
		return i, false
	}
	if s[first] == '0' {
		i = first + 1 // no digit may follow a leading zero
	}
	if i < len(s) && s[i] == '.' {
		i, ok = digits(s, i+1)
		if !ok {
			return i, false
		}
	}
	if i < len(s) && s[i]|0x20 == 'e' {
		i++
		if i < len(s) && (s[i] == '+' || s[i] == '-') {
			i++
		}
		return digits(s, i)
	}
	return i, true
}

func digits(s string, start int) (int, bool) {
	i := start
	for i < len(s) && s[i]-'0' < 10 {
		i++
	}
	return i, i > start
}

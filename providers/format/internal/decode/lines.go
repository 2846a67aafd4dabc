package decode

import (
	"bufio"
	"io"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const longestFirstLine = 64 << 10

// Lines returns text with LF for CR if its first line ends in CR alone, as
// that of a spreadsheet's "CSV (Macintosh)" does.
func Lines(text io.Reader) *bufio.Reader {
	lines := bufio.NewReaderSize(text, longestFirstLine)
	if !endsLinesWithCR(lines) {
		return lines
	}
	return bufio.NewReader(transform.NewReader(lines, runes.Map(func(c rune) rune {
		if c == '\r' {
			return '\n'
		}
		return c
	})))
}

// HasCRLines reports whether Lines would change text.
func HasCRLines(text string) bool {
	first, _, _ := strings.Cut(text[:min(len(text), longestFirstLine)], "\n")
	return strings.Contains(first[:max(0, len(first)-1)], "\r")
}

func endsLinesWithCR(r *bufio.Reader) bool {
	for n := 2; ; n++ {
		start, err := r.Peek(n) // a failure comes up again with the next read
		if err != nil || start[n-2] == '\n' || start[n-1] == '\n' {
			return false
		}
		if start[n-2] == '\r' {
			return true
		}
	}
}

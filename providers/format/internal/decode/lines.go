package decode

import (
	"io"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const longestFirstLine = 64 << 10

// Lines returns text with LF for CR if its first line ends in CR alone, as
// that of a spreadsheet's "CSV (Macintosh)" does.
func Lines(text io.Reader) io.Reader {
	var first strings.Builder
	piece := make([]byte, 1024)
	for !strings.Contains(first.String(), "\n") && !HasCRLines(first.String()) && first.Len() < longestFirstLine {
		n, err := text.Read(piece)
		first.Write(piece[:n])
		if err != nil {
			break // it comes up again with the next read
		}
	}
	text = io.MultiReader(strings.NewReader(first.String()), text)
	if !HasCRLines(first.String()) {
		return text
	}
	return transform.NewReader(text, runes.Map(func(c rune) rune {
		if c == '\r' {
			return '\n'
		}
		return c
	}))
}

// HasCRLines reports whether Lines would change text.
func HasCRLines(text string) bool {
	first, _, _ := strings.Cut(text[:min(len(text), longestFirstLine)], "\n")
	return strings.Contains(first[:max(0, len(first)-1)], "\r")
}

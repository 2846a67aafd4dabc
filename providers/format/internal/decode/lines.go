package decode

import (
	"io"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/decant/decant/internal/lazy"
)

const longestFirstLine = 64 << 10

// Lines returns text with LF for CR if its first line ends in CR alone, as
// that of a spreadsheet's "CSV (Macintosh)" does.
func Lines(text io.Reader) io.Reader {
	var first strings.Builder
	piece := make([]byte, 1024)
	for first.Len() < longestFirstLine {
		if isCR, isLF := firstLineEnd(first.String()); isCR || isLF {
			break
		}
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
	text = text[:min(len(text), longestFirstLine)]
	isCR, isLF := firstLineEnd(text)
	if isCR || isLF {
		return isCR
	}
	line, _, _ := strings.Cut(text, "\n") // a quote that never closes hides nothing
	return holdsCR(line)
}

var quotedField = lazy.Regexp(`(^|[,;\t|])("[^"]*("|$))+`)

// firstLineEnd reports whether text shows a CR alone before its first LF, and
// whether it has that LF. Neither counts inside a quoted field.
func firstLineEnd(text string) (isCR, isLF bool) {
	line, _, isLF := strings.Cut(text, "\n")
	if quotes := strings.Count(line, `"`); quotes > 0 && holdsCR(line) || isLF && quotes%2 == 1 {
		line, _, isLF = strings.Cut(quotedField.ReplaceAllString(text, "$1"), "\n")
	}
	return holdsCR(line), isLF
}

// holdsCR leaves out the last byte, which may be half of a CRLF.
func holdsCR(line string) bool { return strings.Contains(line[:max(0, len(line)-1)], "\r") }

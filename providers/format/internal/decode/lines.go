package decode

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/decant/decant/internal/each"
)

const longestFirstLine = 64 << 10

// Quoting says where a line end belongs to a field, and so ends no line. The zero Quoting has no such place.
type Quoting struct {
	Quote      rune
	Delimiters string // after any of which a quoted field may begin
}

// Lines returns text with LF for CR if its first line ends in CR alone, as
// that of a spreadsheet's "CSV (Macintosh)" does.
func (q Quoting) Lines(text io.Reader) io.Reader {
	var first strings.Builder
	piece := make([]byte, 1024)
	for first.Len() < longestFirstLine {
		if isCR, isLF := q.firstLineEnd(first.String()); isCR || isLF {
			break
		}
		n, err := text.Read(piece)
		first.Write(piece[:n])
		if err != nil {
			break // it comes up again with the next read
		}
	}
	text = io.MultiReader(strings.NewReader(first.String()), text)
	if !q.HasCRLines(first.String()) {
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
func (q Quoting) HasCRLines(text string) bool {
	text = text[:min(len(text), longestFirstLine)]
	isCR, isLF := q.firstLineEnd(text)
	if isCR || isLF {
		return isCR
	}
	line, _, _ := strings.Cut(text, "\n") // a quote that never closes hides nothing
	return holdsCR(line)
}

// firstLineEnd reports whether text shows a CR alone before its first LF, and
// whether it has that LF. Neither counts inside a quoted field.
func (q Quoting) firstLineEnd(text string) (isCR, isLF bool) {
	line, _, isLF := strings.Cut(text, "\n")
	quotes := strings.Count(line, string(q.Quote))
	if q.Quote != 0 && (quotes > 0 && holdsCR(line) || isLF && quotes%2 == 1) {
		line, _, isLF = strings.Cut(q.withoutQuotedFields(text), "\n")
	}
	return holdsCR(line), isLF
}

func (q Quoting) withoutQuotedFields(text string) string {
	delimiters := each.Map(strings.Split(q.Delimiters, ""), regexp.QuoteMeta)
	quote := fmt.Sprintf(`\x{%x}`, q.Quote)
	field := fmt.Sprintf(`(^|%s) *(%s[^%[2]s]*(%[2]s|$))+`, strings.Join(delimiters, "|"), quote)
	return regexp.MustCompile(field).ReplaceAllString(text, "$1")
}

// holdsCR leaves out the last byte, which may be half of a CRLF.
func holdsCR(line string) bool { return strings.Contains(line[:max(0, len(line)-1)], "\r") }

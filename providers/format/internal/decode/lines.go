package decode

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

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
	if quotes := strings.Count(line, string(q.Quote)); quotes > 0 && holdsCR(line) || isLF && quotes%2 == 1 {
		line, _, isLF = strings.Cut(q.withoutQuotedFields(text), "\n")
	}
	return holdsCR(line), isLF
}

// HoldsBareCR reports whether a record has a CR outside its quoted fields, with more after it.
func (q Quoting) HoldsBareCR(record string) bool {
	record = strings.TrimRight(record, " \r\n")
	return strings.Contains(record, "\r") && strings.Contains(q.withoutQuotedFields(record), "\r")
}

// withoutQuotedFields leaves a quote that closes in the middle of a field, as it cannot be one that quotes.
func (q Quoting) withoutQuotedFields(text string) string {
	if q.Quote == 0 {
		return text
	}
	return q.quotedFields().ReplaceAllString(text, "$1$2")
}

// patterns has a *regexp.Regexp for each Quoting, as every record of a file may need it.
var patterns sync.Map

// quotedFields matches a run of quoted fields, and captures what stands before and after it.
func (q Quoting) quotedFields() *regexp.Regexp {
	if pattern, isKnown := patterns.Load(q); isKnown {
		return pattern.(*regexp.Regexp)
	}
	delimiter := "(?:" + strings.Join(each.Map(strings.Split(q.Delimiters, ""), regexp.QuoteMeta), "|") + ")"
	field := fmt.Sprintf(` *(?:\x{%x}[^\x{%[1]x}]*(?:\x{%[1]x}|$))+`, q.Quote)
	fields := fmt.Sprintf(`(^|%[1]s)%[2]s(?:%[1]s%[2]s)*(%[1]s|[\r\n]|$)`, delimiter, field)
	pattern := regexp.MustCompile(fields)
	patterns.Store(q, pattern)
	return pattern
}

// holdsCR leaves out the last byte, which may be half of a CRLF.
func holdsCR(line string) bool { return strings.Contains(line[:max(0, len(line)-1)], "\r") }

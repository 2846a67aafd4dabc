package csvfile

import (
	"strings"

	"github.com/decant/decant/internal/lazy"
)

// quoting is the character that quotes fields.
type quoting byte

const (
	usualQuote quoting = '"'
	noQuote    quoting = 0xFF // which UTF-8 never holds
)

func (s Settings) quoting() quoting {
	switch {
	case s.Quote == nil:
		return usualQuote
	case *s.Quote == 0:
		return noQuote
	}
	return quoting(*s.Quote)
}

const quoteAdvice = "If quotes are ordinary text in this file, set `quote = \"\"` in a `csv` block"

var openingQuote = lazy.Regexp(`[ ` + Delimiters + `]"[^"\s][^"]*$`)

// leavesQuoteOpen tells the start of a quotation, which a delimiter or a line break has cut in two, from an inch sign.
func leavesQuoteOpen(field string) bool {
	return strings.Count(field, `"`)%2 == 1 && openingQuote.MatchString(field)
}

// swallowedLines returns over how many lines a record runs if each of them,
// quotes aside, is a whole record too, and otherwise 0. Tabs and bars are often
// written without any quoting, so that an inch sign ends what a " began.
func swallowedLines(fields []string, delimiter rune) int {
	if delimiter != '\t' && delimiter != '|' {
		return 0
	}
	lines, delimiters, hasContent := 1, 0, false
	for i, field := range fields {
		if i > 0 {
			delimiters, hasContent = delimiters+1, true
		}
		for {
			text, rest, more := strings.Cut(field, "\n")
			if lines == 1 && !more {
				break // a delimiter in quotes on one line is no sign of anything
			}
			delimiters += strings.Count(text, string(delimiter))
			hasContent = hasContent || text != ""
			if !more {
				break
			}
			if (hasContent || lines == 1) && delimiters != len(fields)-1 {
				return 0
			}
			field, lines, delimiters, hasContent = rest, lines+1, 0, false
		}
	}
	if lines == 1 || delimiters != len(fields)-1 || len(fields) == 1 {
		return 0
	}
	return lines
}

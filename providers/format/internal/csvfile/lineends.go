package csvfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/decant/decant/providers/format/internal/decode"
)

// ErrMixedLineEnds is for lines that end in CR after a first that does not.
// They would pass for one line, and be lost in a header, a footer, a reject or a single field.
var ErrMixedLineEnds = errors.New("the file seems to end some lines in LF and others in CR; save it with one kind of line end")

// Quoting is what finds the file's line ends, before its layout is known.
func (s Settings) Quoting() decode.Quoting {
	if s.Delimiter != 0 {
		return s.quoting().after(string(s.Delimiter))
	}
	return s.quoting().after(Delimiters)
}

func (q quoting) after(delimiters string) decode.Quoting {
	if q == noQuote {
		return decode.Quoting{}
	}
	return decode.Quoting{Quote: rune(q), Delimiters: delimiters}
}

// checkLineEnds takes a CR for part of a value, unless the record's width would also fit several lines.
func (r *Reader) checkLineEnds(fitsSeveral bool) error {
	if fitsSeveral && r.holdsBareCR() || r.ended != nil && isSeveralLines(r.in.Text[:r.end]) {
		return fmt.Errorf("CSV line %d holds a CR: %w", r.firstLine, ErrMixedLineEnds)
	}
	return nil
}

func (r *Reader) holdsBareCR() bool { return r.quote.after(r.separator).HoldsBareCR(r.Written()) }

// isSeveralLines reports whether a file's last line, which has no LF, is several that each end in CR.
func isSeveralLines(line string) bool {
	return strings.HasSuffix(line, "\r") && decode.Quoting{}.HoldsBareCR(line)
}

package csvfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/decant/decant/providers/format/internal/decode"
)

// A file's first line says whether its lines end in CR. Where only later ones do,
// they would pass for one line, and be lost in a header, a footer or a single field.
var errMixedLineEnds = errors.New("the file seems to end some lines in LF and others in CR; save it with one kind of line end")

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

func (r *Reader) checkLineEnds() error {
	if r.ended != nil && isSeveralLines(r.in.Text[:r.end]) {
		return fmt.Errorf("CSV line %d holds a CR: %w", r.firstLine, errMixedLineEnds)
	}
	return nil
}

// isSeveralLines reports whether a file's last line, which has no LF, is several that each end in CR.
func isSeveralLines(line string) bool {
	return strings.HasSuffix(line, "\r") && decode.Quoting{}.HoldsBareCR(line)
}

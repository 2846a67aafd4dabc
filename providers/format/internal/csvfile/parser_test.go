package csvfile

import (
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/decant/decant/providers/format/internal/window"
)

// However a text arrives, the standard library must find the same records on the same lines, and the same mistake.
func TestParserAgainstStandardLibrary(t *testing.T) {
	pieces := []string{"a", "é", "1 2", ",", ",", ",", " ", "\u00a0", "\n", "\n", "\r\n", "\r", `"`, `""`, `,"a,b",`, ",\"a\r\n\n\"\"b\"\n"}
	causes := map[error]error{csv.ErrBareQuote: errBareQuote, csv.ErrQuote: errUnclosed}
	chance := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		at := layout{delimiter: []rune(",;§")[chance.IntN(3)], quote: usualQuote, padded: chance.IntN(3) == 0}
		text := ""
		for range chance.IntN(16) {
			text += strings.ReplaceAll(pieces[chance.IntN(len(pieces))], ",", string(at.delimiter))
		}
		library := csv.NewReader(strings.NewReader(text))
		library.Comma, library.TrimLeadingSpace, library.FieldsPerRecord = at.delimiter, at.padded, -1
		ours := at.parser(window.Of(text))
		if chance.IntN(4) == 0 {
			ours = at.parser(window.New(iotest.OneByteReader(strings.NewReader(text)), nil))
		}
		for wantErr := error(nil); wantErr == nil; {
			var want []string
			want, wantErr = library.Read()
			line := ours.firstLine
			got, err := ours.read()
			if syntax, ok := errors.AsType[*csv.ParseError](wantErr); ok {
				want, wantErr, line = nil, causes[syntax.Err], syntax.StartLine
			} else if wantErr == nil {
				line, _ = library.FieldPos(0)
			}
			if !errors.Is(err, wantErr) || !slices.Equal(got, want) || ours.firstLine != line && !errors.Is(err, io.EOF) {
				t.Fatalf("%q, %+v: got %q on line %d and the error %v; want %q on line %d and %v", text, at, got, ours.firstLine, err, want, line, wantErr)
			}
		}
	}
}

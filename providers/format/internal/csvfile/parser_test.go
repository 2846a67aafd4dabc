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
	long := strings.Repeat("ab,,€", 10)
	pieces := []string{"a", "é", "1 2", long, ",", ",", ",", " ", "\u00a0", "\n", "\n", "\r\n", "\r", `"`, `""`, `,"a,b",`, ",\"a\r\n\n\"\"b\"\n"}
	causes := map[error]error{csv.ErrBareQuote: errBareQuote, csv.ErrQuote: errUnclosed}
	chance := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		at := layout{delimiter: []rune(",;|§")[chance.IntN(4)], quote: usualQuote, padded: chance.IntN(3) == 0}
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

// The search takes 8 and 64 bytes at a time, and a carry or a high bit could pass for a separator.
func TestEverySeparatorIsFoundAmongBytesLikeIt(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 2))
	for number := range 256 {
		separator := byte(number)
		alike := []byte{separator, separator, separator ^ 0x80, separator ^ 1, separator + 1, separator - 1, 0, 0x7f, 0x80, 0xff}
		for length := range 200 {
			line := make([]byte, length)
			for i := range line {
				line[i] = alike[chance.IntN(len(alike))]
			}
			searched := max(0, length-chance.IntN(10))
			want := strings.Split(string(line[:searched]), string([]byte{separator}))
			want[len(want)-1] += string(line[searched:])
			fields, rest := appendPlain(nil, string(line), searched, separator)
			if got := append(fields, rest); !slices.Equal(got, want) {
				t.Fatalf("the first %d bytes of %q, split at %q, gave %q", searched, line, separator, got)
			}
		}
	}
}

package decode

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// However a text is divided among reads, what x/text's validator passes on must be passed on.
func TestUTF8AgainstLibrary(t *testing.T) {
	pieces := []string{"a", "a", "\n", "é", "€", "😀", "\uFFFD", "😀", "é", "\xe2\x82", "\x80"}
	divide := []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader}
	chance := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := ""
		for range chance.IntN(10) {
			text += pieces[chance.IntN(len(pieces))]
		}
		want, wantErr := io.ReadAll(transform.NewReader(strings.NewReader(text), encoding.UTF8Validator))
		got, err := io.ReadAll(divide[chance.IntN(3)](Stream(nil, divide[chance.IntN(3)](strings.NewReader(text)), UTF8)))
		isCut := wantErr != nil && !utf8.FullRuneInString(text[len(want):])
		if string(got) != string(want) || (err == nil) != (wantErr == nil) || errors.Is(err, io.ErrUnexpectedEOF) != isCut {
			t.Fatalf("%q: got %q and the error %v; want %q and %v", text, got, err, want, wantErr)
		}
	}
}

package format_test

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/decant/decant/providers/format"
)

// Buffers and reads end inside characters, and must change neither the text nor the line that is blamed.
func TestEncodingsInPieces(t *testing.T) {
	lines := strings.Repeat("日本語x\n", 3000)
	for _, c := range []struct {
		configured, contentType string
		encoding                encoding.Encoding
		invalid, blamed         string
	}{
		{"", "", unicode.UTF8, "\xe6x", "utf-8"},
		{"windows-1252", "", unicode.UTF8BOM, "\xff", "utf-8"},
		{"", "text/csv; charset=no-such", unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "\xd8\x00\x00x", "utf-16be"},
		{"UTF-16LE", "text/csv; charset=utf-8", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\x00\xdcx\x00", "utf-16le"},
		{"", `text/csv; charset="SJIS"`, japanese.ShiftJIS, "\xfd", "shift_jis"},
	} {
		body, err := c.encoding.NewEncoder().String("a\n" + lines)
		if err != nil {
			t.Fatal(err)
		}
		q := query{Options: format.Options{Format: format.CSV, Encoding: c.configured}, columns: columns("a")}
		for _, q := range []query{q, q.streamed()} {
			for _, reader := range []func(string) io.Reader{
				func(body string) io.Reader { return bytes.NewBufferString(body) },
				func(body string) io.Reader { return iotest.OneByteReader(strings.NewReader(body)) },
			} {
				got, err := q.readInput(t, format.Input{Body: reader(body), ContentType: c.contentType})
				if err != nil || got+"\n" != lines {
					t.Errorf("%s, stream=%v: got %d of %d bytes, %v", c.blamed, q.Stream, len(got), len(lines), err)
				}
				_, err = q.readInput(t, format.Input{Body: reader(body + c.invalid), ContentType: c.contentType})
				if err == nil || !strings.Contains(err.Error(), "line 3002 holds bytes that are not valid "+c.blamed+";") {
					t.Errorf("%s, stream=%v: %v", c.blamed, q.Stream, err)
				}
			}
		}
	}
}

func TestUnknownCharset(t *testing.T) {
	for _, label := range []string{"no-such", "iso-2022-kr"} {
		_, err := query{columns: columns("@")}.readInput(t, format.Input{Body: bytes.NewBufferString("[1]"), ContentType: "text/plain; charset=" + label})
		if err == nil || !strings.Contains(err.Error(), `unknown encoding "`+label) {
			t.Errorf("%s: %v", label, err)
		}
	}
}

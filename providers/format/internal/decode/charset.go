// Package decode turns a body into UTF-8 text: out of gzip and zip, and out of
// its character encoding.
package decode

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// CheckEncoding refuses a name that no encoding has.
func CheckEncoding(label string) error {
	if found, name := charset.Lookup(label); found == nil || name == "replacement" {
		return fmt.Errorf("unknown encoding %q; set `encoding` to a name such as \"utf-8\", \"utf-16le\" or \"windows-1252\"", label)
	}
	return nil
}

var declaration = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// LongestDeclaration is how many bytes Declared looks at.
const LongestDeclaration = 128

// Declared returns the encoding that an XML declaration at the start of data names.
func Declared(data []byte) string {
	found := declaration.FindSubmatch(data[:min(len(data), LongestDeclaration)])
	// A declaration that can be read as ASCII is wrong about UTF-16, as .NET's often are.
	if found == nil || strings.HasPrefix(strings.ToLower(string(found[1])), "utf-16") {
		return ""
	}
	return string(found[1])
}

// Charset returns the encoding that a Content-Type names.
func Charset(contentType string) string {
	_, parameters, _ := mime.ParseMediaType(contentType) // a malformed one names none
	return parameters["charset"]
}

// Stream returns r as UTF-8, read in the encoding of its byte order mark, else
// of label, else UTF-8. Bytes that are not valid in it are an error.
func Stream(r io.Reader, label string) (io.Reader, error) {
	label = cmp.Or(label, "utf-8")
	if err := CheckEncoding(label); err != nil {
		return nil, err
	}
	found, name := charset.Lookup(label)
	var decoder transform.Transformer = found.NewDecoder()
	if name == "utf-8" {
		decoder = transform.Nop
	}
	decoding := &strict{Transformer: unicode.BOMOverride(decoder), name: name}
	return &validReader{r: transform.NewReader(r, decoding), buffer: make([]byte, 4096), decoding: decoding}, nil
}

// strict spoils the U+FFFD that a decoder puts for invalid bytes, so that it
// fails as UTF-8. One that the input spells, in UTF-8 or UTF-16, stays.
type strict struct {
	transform.Transformer
	name  string
	begun bool
}

func (s *strict) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = s.Transformer.Transform(dst, src, atEOF)
	if !s.begun && read > 0 {
		if s.begun = true; bytes.HasPrefix(src, []byte{0xFF, 0xFE}) || bytes.HasPrefix(src, []byte{0xFE, 0xFF}) {
			s.name = "utf-16" // by its byte order mark
		}
	}
	replacement := []byte("\uFFFD")
	if made := bytes.Count(dst[:written], replacement); made > 0 {
		for _, spelling := range [][]byte{replacement, {0xFF, 0xFD}, {0xFD, 0xFF}} {
			made -= bytes.Count(src[:read], spelling)
		}
		if made > 0 {
			dst[bytes.Index(dst, replacement)] = 0xFF
		}
	}
	return written, read, err
}

// All is Stream for data that is at hand, and that the text may take over.
func All(data []byte, label string) ([]byte, error) {
	_, name := charset.Lookup(cmp.Or(label, "utf-8"))
	if rest, marked := bytes.CutPrefix(data, []byte("\uFEFF")); marked {
		data, label, name = rest, "utf-8", "utf-8"
	}
	if name == "utf-8" && utf8.Valid(data) {
		return data, nil
	}
	text, err := Stream(bytes.NewReader(data), label)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(text)
}

// validReader checks text as it passes, holding back a character that a read cut in two.
type validReader struct {
	r           io.Reader
	decoding    *strict
	lines       int
	buffer      []byte
	ready, rest []byte
	err         error
}

func (v *validReader) check(text []byte) error {
	if utf8.Valid(text) {
		v.lines += bytes.Count(text, []byte("\n"))
		return nil
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			break
		}
		if text = text[size:]; r == '\n' {
			v.lines++
		}
	}
	return fmt.Errorf("line %d holds bytes that are not valid %s; set `encoding` to the one it was saved in, such as \"windows-1252\", "+
		"or `compression` if it is gzip or zip", v.lines+1, v.decoding.name)
}

func (v *validReader) Read(p []byte) (int, error) {
	for len(v.ready) == 0 {
		if v.err != nil {
			return 0, v.err
		}
		v.fill()
	}
	n := copy(p, v.ready)
	v.ready = v.ready[n:]
	return n, nil
}

func (v *validReader) fill() {
	held := copy(v.buffer, v.rest)
	n, err := v.r.Read(v.buffer[held:])
	text := v.buffer[:held+n]
	whole := len(text)
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) {
				whole = i
			}
			break
		}
	}
	v.ready, v.rest, v.err = text[:whole], text[whole:], err
	if invalid := v.check(v.ready); invalid != nil {
		v.ready, v.err = nil, invalid
	} else if len(v.rest) > 0 && errors.Is(err, io.EOF) {
		v.err = fmt.Errorf("the text ends inside a character, so it is cut off or needs another `encoding`: %w", io.ErrUnexpectedEOF)
	}
}

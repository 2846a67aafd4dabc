// Package decode turns a body into UTF-8 text: out of gzip and zip, and out of
// its character encoding.
package decode

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"mime"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/decant/decant/internal/lazy"
)

// CheckEncoding refuses a name that no encoding has.
func CheckEncoding(label string) error {
	if found, name := charset.Lookup(label); found == nil || name == "replacement" {
		return fmt.Errorf("unknown encoding %q; set `encoding` to a name such as \"utf-8\", \"utf-16le\" or \"windows-1252\"", label)
	}
	return nil
}

var declaration = lazy.Regexp(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// How many bytes at the start of a text can name its encoding.
const (
	LongestMark        = 3
	LongestDeclaration = 128
)

// Encoding names the encoding of a text that begins with first: that of its
// byte order mark, else the one configured, declared in XML or in the content
// type, else UTF-8.
func Encoding(first []byte, configured, contentType string) (string, error) {
	label := cmp.Or(configured, declared(first), charsetOf(contentType), UTF8)
	mayBeMarked := len(first) > 0 && first[0] >= 0xFE // as UTF-16
	if !mayBeMarked && strings.EqualFold(label, UTF8) {
		return UTF8, nil
	}
	labelled := mime.FormatMediaType("text/plain", map[string]string{"charset": label})
	_, name, known := charset.DetermineEncoding(first, labelled)
	if !known || name == "replacement" {
		return "", CheckEncoding(label)
	}
	return name, nil
}

func declared(first []byte) string {
	if !bytes.HasPrefix(first, []byte("<?xml")) {
		return ""
	}
	found := declaration.FindSubmatch(first[:min(len(first), LongestDeclaration)])
	// A declaration that can be read as ASCII is wrong about UTF-16, as .NET's often are.
	if found == nil || bytes.HasPrefix(bytes.ToLower(found[1]), []byte("utf-16")) {
		return ""
	}
	return string(found[1])
}

// charsetOf spares the usual types the parser, which takes longer than a small document does.
func charsetOf(contentType string) string {
	_, rest, _ := strings.Cut(contentType, ";")
	if rest == "" || strings.EqualFold(strings.TrimSpace(rest), "charset="+UTF8) {
		return ""
	}
	_, parameters, _ := mime.ParseMediaType(contentType) // a malformed one names none
	return parameters["charset"]
}

// Mark is the byte order mark of UTF-8.
const Mark = "\uFEFF"

// UTF8 is the name that Encoding gives for text that needs no decoding.
const UTF8 = "utf-8"

// Stream returns first and then rest as UTF-8 without a byte order mark, given
// the name from Encoding. Bytes that are not valid in that encoding are an error.
func Stream(first []byte, rest io.Reader, name string) io.Reader {
	if name == UTF8 {
		first = bytes.TrimPrefix(first, []byte(Mark))
	}
	text := io.MultiReader(bytes.NewReader(first), rest)
	if name != UTF8 {
		found, _ := charset.Lookup(name)
		text = transform.NewReader(text, strict{unicode.BOMOverride(found.NewDecoder())})
	}
	return &validator{r: text, name: name}
}

// strict exists because x/text's decoders never fail: they put U+FFFD for bad
// bytes, which would be stored as data. It turns that into invalid UTF-8,
// unless the input is UTF-16 and holds this very character.
type strict struct{ transform.Transformer }

func (s strict) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = s.Transformer.Transform(dst, src, atEOF)
	replacement := []byte("\uFFFD")
	if bytes.Count(dst[:written], replacement) > bytes.Count(src[:read], []byte{0xFF, 0xFD})+bytes.Count(src[:read], []byte{0xFD, 0xFF}) {
		dst[bytes.Index(dst, replacement)] = 0xFF
	}
	return written, read, err
}

// validator passes on whole characters of UTF-8. Unlike x/text's, it checks them where they are read.
type validator struct {
	r     io.Reader
	name  string
	lines int
	ready []byte // checked, and too much for the latest read
	cut   []byte // the start of a character
	err   error
}

func (v *validator) Read(p []byte) (int, error) {
	for len(v.ready) == 0 && v.err == nil {
		if len(p) < utf8.UTFMax {
			v.ready = v.fill(make([]byte, utf8.UTFMax))
		} else if valid := v.fill(p); len(valid) > 0 {
			return len(valid), nil
		}
	}
	if len(v.ready) == 0 {
		return 0, v.err
	}
	n := copy(p, v.ready)
	v.ready = v.ready[n:]
	return n, nil
}

// fill reads once into buffer, and returns what is valid of it.
func (v *validator) fill(buffer []byte) (valid []byte) {
	begun := copy(buffer, v.cut)
	n, err := v.r.Read(buffer[begun:])
	text := buffer[:begun+n]
	valid = text[:validLength(text)]
	v.lines += bytes.Count(valid, []byte("\n"))
	switch rest := text[len(valid):]; {
	case utf8.FullRune(rest):
		v.err = fmt.Errorf("line %d holds bytes that are not valid %s; set `encoding` to the one it was saved in, such as \"windows-1252\", "+
			"or `compression` if it is gzip or zip", v.lines+1, v.name)
	case len(rest) > 0 && err == io.EOF: //nolint:errorlint // a reader's wrapped EOF is a failure
		v.err = fmt.Errorf("the text ends inside a character, so it is cut off or needs another `encoding`: %w", io.ErrUnexpectedEOF)
	default:
		v.cut, v.err = append(v.cut[:0], rest...), err
	}
	return valid
}

func validLength(text []byte) (length int) {
	// All before the last character is checked at once, which is many times faster.
	last := max(0, len(text)-1)
	for last > 0 && !utf8.RuneStart(text[last]) {
		last--
	}
	if utf8.Valid(text[:last]) {
		length = last
	}
	for length < len(text) {
		c, size := utf8.DecodeRune(text[length:])
		if c == utf8.RuneError && size == 1 {
			break
		}
		length += size
	}
	return length
}

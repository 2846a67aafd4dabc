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
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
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

// How many bytes at the start of a text can name its encoding.
const (
	LongestMark        = 3
	LongestDeclaration = 128
)

// Encoding names the encoding of a text that begins with first: that of its
// byte order mark, else the one configured, declared in XML or in the content
// type, else UTF-8.
func Encoding(first []byte, configured, contentType string) (string, error) {
	var declared string
	found := declaration.FindSubmatch(first[:min(len(first), LongestDeclaration)])
	// A declaration that can be read as ASCII is wrong about UTF-16, as .NET's often are.
	if found != nil && !bytes.HasPrefix(bytes.ToLower(found[1]), []byte("utf-16")) {
		declared = string(found[1])
	}
	_, parameters, _ := mime.ParseMediaType(contentType) // a malformed one names none
	label := cmp.Or(configured, declared, parameters["charset"], UTF8)
	labelled := mime.FormatMediaType("text/plain", map[string]string{"charset": label})
	_, name, known := charset.DetermineEncoding(first, labelled)
	if !known || name == "replacement" {
		return "", CheckEncoding(label)
	}
	return name, nil
}

// UTF8 is the name that Encoding gives for text that needs no decoding.
const UTF8 = "utf-8"

// Stream returns r as UTF-8 without a byte order mark, given the name from
// Encoding. Bytes that are not valid in that encoding are an error.
func Stream(r io.Reader, name string) io.Reader {
	decoder := unicode.BOMOverride(transform.Nop)
	if name != UTF8 {
		found, _ := charset.Lookup(name)
		decoder = strict{unicode.BOMOverride(found.NewDecoder())}
	}
	return transform.NewReader(transform.NewReader(r, decoder), &validator{name: name})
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

// validator is x/text's, with errors that name the line and the way out.
type validator struct {
	transform.NopResetter
	name  string
	lines int
}

func (v *validator) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	check := encoding.UTF8Validator
	if len(src) <= len(dst) && utf8.Valid(src) { // many times faster
		check = transform.Nop
	}
	written, read, err = check.Transform(dst, src, atEOF)
	v.lines += bytes.Count(dst[:written], []byte("\n"))
	switch {
	case !errors.Is(err, encoding.ErrInvalidUTF8):
	case !utf8.FullRune(src[read:]):
		err = fmt.Errorf("the text ends inside a character, so it is cut off or needs another `encoding`: %w", io.ErrUnexpectedEOF)
	default:
		err = fmt.Errorf("line %d holds bytes that are not valid %s; set `encoding` to the one it was saved in, such as \"windows-1252\", "+
			"or `compression` if it is gzip or zip", v.lines+1, v.name)
	}
	return written, read, err
}

package jsonscan

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/decant/decant/providers/schema"
)

// Text is JSON that is known to be valid.
type Text struct {
	S     string
	spans []span // by start
}

type span struct{ start, end int }

// Space returns the first position from i on that is not white space.
func Space(s string, i int) int {
	for i < len(s) && s[i] <= ' ' && (s[i] == ' ' || s[i] == '\n' || s[i] == '\t' || s[i] == '\r') {
		i++
	}
	return i
}

// plainEnd finds the next quote, backslash or control character, eight bytes at a time.
func plainEnd(s string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(s); i += 8 {
		w := binary.LittleEndian.Uint64([]byte(s[i : i+8]))
		// Subtracting sets the high bit of an ASCII byte only where it borrows.
		if found := ((w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones) | (w - ones*' ')) &^ w & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(s) && s[i] != '"' && s[i] != '\\' && s[i] >= ' ' {
		i++
	}
	return i
}

func stringEnd(s string, i int) (end int, escaped bool) {
	for i = plainEnd(s, i+1); s[i] != '"'; i = plainEnd(s, i+2) {
		escaped = true
	}
	return i + 1, escaped
}

// End returns the position after the value at i.
func (t *Text) End(i int) int {
	s := t.S
	switch s[i] {
	case '"':
		i, _ = stringEnd(s, i)
		return i
	case '{', '[':
		return t.containerEnd(i)
	}
	for i < len(s) && s[i] > ' ' && s[i] != ',' && s[i]|0x20 != '}' {
		i++
	}
	return i
}

func (t *Text) containerEnd(i int) int {
	if n, ok := slices.BinarySearchFunc(t.spans, i, func(s span, start int) int { return s.start - start }); ok {
		return t.spans[n].end
	}
	s := t.S
	for depth := 0; ; {
		switch s[i] {
		case '"':
			i, _ = stringEnd(s, i)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
		i++
	}
}

// Next moves from a container's opener, or from the end of one of its values,
// to its next member or element. After the last it returns the container's end.
func (t *Text) Next(i int, first bool) (next int, more bool) {
	s := t.S
	i = Space(s, i)
	if first || s[i] == ',' {
		i = Space(s, i+1)
	}
	if s[i]|0x20 == '}' { // or ']'
		return i + 1, false
	}
	return i, true
}

// Key returns the name of the member at i, and where its value begins.
func (t *Text) Key(i int) (name string, value int) {
	s := t.S
	end, escaped := stringEnd(s, i)
	name = s[i+1 : end-1]
	if escaped {
		name = unquote(s[i:end])
	}
	return name, Space(s, Space(s, end)+1)
}

// unquote returns the text of a JSON string. Half a surrogate pair becomes U+FFFD.
func unquote(token string) string {
	if text := token[1 : len(token)-1]; strings.IndexByte(text, '\\') < 0 {
		return text
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(token)), token) // its only complaint is the half pair
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// AppendQuoted appends text, which is UTF-8, as a JSON string.
func AppendQuoted(to []byte, text string) []byte {
	to, _ = jsontext.AppendQuote(to, text) // its only complaint is invalid UTF-8
	return to
}

// Raw returns the value of a JSON token. No token is a missing value.
func Raw(token string) schema.Raw {
	if token == "" {
		return schema.Raw{}
	}
	switch token[0] {
	case '"':
		return schema.Raw{Kind: schema.Text, Text: unquote(token)}
	case '{', '[':
		return schema.Raw{Kind: schema.Nested, Text: token}
	case 't', 'f':
		return schema.Raw{Kind: schema.Bool, Text: token}
	case 'n':
		return schema.Raw{Kind: schema.Null}
	}
	return schema.Raw{Kind: schema.Number, Text: token}
}

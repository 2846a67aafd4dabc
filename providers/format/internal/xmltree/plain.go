package xmltree

import (
	"encoding/xml"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file reads the tokens that most of a document is made of: tags with
// names in ASCII, and text without character references. It accepts or declines, and never fails.

// What a byte may be.
const (
	beginsName = 1 << iota
	inName
	isSpace
	isEscape   // & or CR
	isDoubtful // in text: ], or a part of a character beyond ASCII
	isBarred   // in text
)

var classes = func() (classes [256]uint8) {
	for c := range len(classes) {
		switch {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', c == '_':
			classes[c] = beginsName | inName
		case '0' <= c && c <= '9', c == '.', c == '-':
			classes[c] = inName
		case c == ' ', c == '\t', c == '\n':
			classes[c] = isSpace
		case c == '\r':
			classes[c] = isSpace | isEscape
		case c == '&':
			classes[c] = isEscape
		case c == ']', c >= utf8.RuneSelf:
			classes[c] = isDoubtful
		case c == '<', c < ' ':
			classes[c] = isBarred
		}
	}
	return classes
}()

// plain reads the token that text begins with, if it is plain and whole. Otherwise its length is 0.
func (s *scanner) plain(text string) (kind tokenKind, length int) {
	var ok bool
	rest := text
	switch {
	case len(text) < 2:
	case text[0] != '<':
		if end := strings.IndexByte(text, '<'); end > 0 {
			kind, rest = charData, text[end:]
			s.text, ok = plainText(text[:end])
		}
	case text[1] == '/':
		kind = endTag
		s.name, rest = plainName(text[2:])
		rest, ok = strings.CutPrefix(rest, ">")
	default:
		kind = startTag
		s.name, rest = plainName(text[1:])
		rest, ok = s.plainAttributes(rest)
	}
	if !ok {
		return otherToken, 0
	}
	return kind, len(text) - len(rest)
}

// plainAttributes reads to the end of a start tag.
func (s *scanner) plainAttributes(text string) (rest string, ok bool) {
	s.attributes = s.attributes[:0]
	for {
		text = text[span(text, isSpace):]
		if rest, ok = strings.CutPrefix(text, ">"); ok {
			return rest, true
		}
		if rest, s.isEmpty = strings.CutPrefix(text, "/>"); s.isEmpty {
			return rest, true
		}
		var a xml.Attr
		a.Name, text = plainName(text)
		if !strings.HasPrefix(text, `="`) && !strings.HasPrefix(text, "='") {
			return "", false
		}
		a.Value, text, _ = strings.Cut(text[2:], text[1:2]) // without the quote, no text is left to end the tag
		if a.Value, ok = plainText(a.Value); !ok {
			return "", false
		}
		s.attributes = append(s.attributes, a)
	}
}

// span returns how many bytes at the start of text are of a class.
func span(text string, class uint8) (n int) {
	for n < len(text) && classes[text[n]]&class != 0 {
		n++
	}
	return n
}

// plainName leaves no rest unless text begins with a name, which may have a prefix.
func plainName(text string) (name xml.Name, rest string) {
	for text != "" && classes[text[0]]&beginsName != 0 {
		end := span(text, inName)
		if end == len(text) || text[end] != ':' || name.Space != "" {
			return xml.Name{Space: name.Space, Local: text[:end]}, text[end:]
		}
		name.Space, text = text[:end], text[end+1:]
	}
	return xml.Name{}, ""
}

func plainText(text string) (string, bool) {
	var seen uint8
	for _, c := range []byte(text) {
		seen |= classes[c]
	}
	switch {
	case seen&isBarred != 0:
		return "", false
	case seen&isDoubtful != 0 && (!utf8.ValidString(text) || strings.Contains(text, "]]>") || strings.Contains(text, "\uFFFE"[:2])):
		return "", false
	case seen&isEscape != 0:
		return unescape(text)
	}
	return text, true
}

var escapes = [][2]string{{"\r\n", "\n"}, {"\r", "\n"}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", `"`}, {"&apos;", "'"}}

func unescape(text string) (string, bool) {
	var meant strings.Builder
	meant.Grow(len(text))
	for {
		at := strings.IndexAny(text, "&\r")
		if at < 0 {
			meant.WriteString(text)
			return meant.String(), true
		}
		i := slices.IndexFunc(escapes, func(escape [2]string) bool { return strings.HasPrefix(text[at:], escape[0]) })
		if i < 0 {
			return "", false
		}
		meant.WriteString(text[:at])
		meant.WriteString(escapes[i][1])
		text = text[at+len(escapes[i][0]):]
	}
}

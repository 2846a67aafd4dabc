package discover

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/decant/decant/providers/format"
)

// A step goes to a member by name, or to all that an array or object holds.
type step struct {
	name  string
	every string // "[*]" or "*", without a name
}

type path []step

var (
	everyItem   = step{every: "[*]"}
	everyMember = step{every: "*"}
	plainKey    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	plainHeader = regexp.MustCompile(`^\pL\PC*$`)
)

func (p path) then(s ...step) path { return slices.Concat(p, s) }

func (p path) names() []string {
	var names []string
	for _, s := range p {
		if s.every == "" {
			names = append(names, s.name)
		}
	}
	return names
}

// last returns the last name, if there is one.
func (p path) last() string {
	if names := p.names(); len(names) > 0 {
		return names[len(names)-1]
	}
	return ""
}

// relative spells p from a row.
func (p path) relative(f format.Name) string {
	switch {
	case f == format.XML && len(p) == 0:
		return "."
	case len(p) == 0:
		return "@"
	case f == format.XML:
		return strings.Join(p.names(), "/")
	case f == format.CSV:
		if _, position, ok := strings.Cut(p[0].name, positionMark); ok {
			return position
		}
		if plainHeader.MatchString(p[0].name) && norm.NFC.IsNormalString(p[0].name) {
			return p[0].name
		}
		return quoteKey(p[0].name)
	}
	return strings.TrimPrefix(p.absolute(f)[1:], ".")
}

// absolute spells p from the top of a document.
func (p path) absolute(f format.Name) string {
	if f == format.XML {
		return "/" + strings.Join(p.names(), "/")
	}
	text := "$"
	for _, s := range p {
		switch {
		case s == everyItem:
			text += s.every
		case s == everyMember || plainKey.MatchString(s.name):
			text += "." + s.every + s.name
		default:
			text += quoteKey(s.name)
		}
	}
	return text
}

// quoteKey also escapes what HCL would change by normalising the string.
func quoteKey(key string) string {
	var quoted strings.Builder
	normal := norm.NFC.IsNormalString(key)
	for _, r := range key {
		switch {
		case r == '\'' || r == '\\':
			quoted.WriteString(`\` + string(r))
		case r <= 0xffff && (!unicode.IsPrint(r) || !normal && r > unicode.MaxASCII):
			fmt.Fprintf(&quoted, `\u%04x`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return "['" + quoted.String() + "']"
}

// follow yields the nodes at p below n, until yield returns false.
func (p path) follow(n Node, yield func(Node) bool) bool {
	if len(p) == 0 {
		return yield(n)
	}
	for child := range n.children() {
		if (p[0].every != "" || p[0].name == child.name) && !p[1:].follow(child, yield) {
			return false
		}
	}
	return true
}

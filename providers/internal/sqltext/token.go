// Package sqltext finds the batches, statements and @parameters in users' SQL,
// without mistaking strings, quoted names or comments for any of them.
package sqltext

import (
	"strings"
	"unicode"

	"github.com/decant/decant/internal/lazy"
)

// Syntax is where a database's SQL departs from the standard's quotes, comments and statements.
type Syntax struct {
	Brackets         bool // [name]
	QuotesInBrackets bool // since "name" depends on a setting
	Backticks        bool // `name`
	// RichStrings are $tag$text$tag$, and E'text' with backslash escapes.
	RichStrings bool
	// PlainComments do not nest, and a lone carriage return does not end one.
	PlainComments bool
	// Batches are sent whole, semicolons and all. They declare @variables of their own, and # begins a name.
	Batches bool
	// ContainedBy is the operator <@.
	ContainedBy bool
}

// Kind is a class of token.
type Kind int

// The kinds. Literal covers strings, numbers and quoted names.
const (
	Symbol Kind = iota
	Word
	Variable
	Literal
)

// Token is a piece of SQL other than space or a comment.
type Token struct {
	Kind       Kind
	Text       string // a Word's is in upper case; a Variable's has no @
	Start, End int
}

// Is reports whether t is the given keyword or symbol.
func (t Token) Is(text string) bool { return t.Kind <= Word && t.Text == text }

var (
	// T-SQL needs no space after a number: 1COMMIT is two tokens, and so is 1eCOMMIT.
	number    = lazy.Regexp(`^(0[xX][0-9a-fA-F]*|[0-9]+\.?[0-9]*([eE][+-]?[0-9]*)?)`)
	dollarTag = lazy.Regexp(`^\$([\pL_][\pL\pN_]*)?\$`)
)

// Tokens splits sql. An unclosed string or comment runs to the end.
func (s Syntax) Tokens(sql string) []Token {
	var tokens []Token
	for at := 0; at < len(sql); {
		if skip := s.blank(sql[at:]); skip > 0 {
			at += skip
			continue
		}
		kind, length := s.next(sql[at:])
		text := sql[at : at+length]
		switch kind {
		case Word:
			text = strings.ToUpper(text)
		case Variable:
			text = text[1:]
		}
		tokens = append(tokens, Token{kind, text, at, at + length})
		at += length
	}
	return tokens
}

// blank is the length of the space or comment that rest begins with.
func (s Syntax) blank(rest string) int {
	switch {
	case strings.HasPrefix(rest, "--"):
		lineEnds := "\r\n"
		if s.PlainComments {
			lineEnds = "\n"
		}
		if end := strings.IndexAny(rest, lineEnds); end >= 0 {
			return end
		}
		return len(rest)
	case strings.HasPrefix(rest, "/*"):
		return s.blockComment(rest)
	}
	return len(rest) - len(strings.TrimLeftFunc(rest, unicode.IsSpace))
}

func (s Syntax) blockComment(rest string) int {
	for at, depth := 2, 1; at < len(rest); at++ {
		switch {
		case strings.HasPrefix(rest[at:], "*/"):
			at++
			depth--
			if depth == 0 {
				return at + 1
			}
		case !s.PlainComments && strings.HasPrefix(rest[at:], "/*"):
			at++
			depth++
		}
	}
	return len(rest)
}

func (s Syntax) next(rest string) (Kind, int) {
	switch first := rest[0]; {
	case first == '\'', first == '"', first == '`' && s.Backticks:
		return Literal, quoted(rest, first, false)
	case first == '[' && s.Brackets:
		return Literal, quoted(rest, ']', false)
	case s.RichStrings && (strings.HasPrefix(rest, "E'") || strings.HasPrefix(rest, "e'")):
		return Literal, 1 + quoted(rest[1:], '\'', true)
	case s.RichStrings && first == '$' && dollarTag.MatchString(rest):
		tag := dollarTag.FindString(rest)
		_, after, _ := strings.Cut(rest[len(tag):], tag)
		return Literal, len(rest) - len(after)
	case first >= '0' && first <= '9':
		return Literal, len(number.FindString(rest))
	case strings.HasPrefix(rest, "@@"):
		return Symbol, 2 + s.name(rest[2:])
	case first == '@' && s.name(rest[1:]) > 0:
		return Variable, 1 + s.name(rest[1:])
	case first != '$' && s.name(rest) > 0:
		return Word, s.name(rest)
	}
	return Symbol, 1
}

// name is the length of the unquoted name that rest begins with.
func (s Syntax) name(rest string) int {
	return len(rest) - len(strings.TrimLeftFunc(rest, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '_' || r == '$' || r == '#' && s.Batches
	}))
}

// quoted is the length of a quoted text, in which a doubled closer stands for itself.
func quoted(rest string, closer byte, backslashes bool) int {
	for at := 1; at < len(rest); at++ {
		switch {
		case backslashes && rest[at] == '\\':
			at++
		case rest[at] != closer:
		case at+1 < len(rest) && rest[at+1] == closer:
			at++
		default:
			return at + 1
		}
	}
	return len(rest)
}

// Quote writes an identifier so that any text is a name.
func (s Syntax) Quote(identifier string) string {
	if s.QuotesInBrackets {
		return "[" + strings.ReplaceAll(identifier, "]", "]]") + "]"
	}
	return `"` + strings.ReplaceAll(identifier, `"`, `""`) + `"`
}

package curl

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/decant/decant/internal/lazy"
)

var (
	errOpenQuote = errors.New("a quote in the curl command is not closed; copy the whole command")
	errCurly     = errors.New(`the curl command has typographic quotes or dashes, as a word processor makes them; type ', " and - in their place`)
	// It names no variable, as that might be the end of a password.
	errExpansion = errors.New("the curl command holds a shell variable or a command substitution, and discover expands nothing. " +
		"Write the value in its place, between single quotes. For a bearer token, you can also leave the header out and use -token-env=NAME")
)

type shell uint8

const (
	bash shell = iota
	cmd
	powerShell
)

var (
	// quotedOrTelling matches quoted text, to pass over it, and in a group what only one shell writes.
	quotedOrTelling = lazy.Regexp(`(\$'|\\ *\n)|(\^"|\^ *\n|--%)|` + "(` *\n|\"(?:[^\"\\\\`]|\\\\[^`])*\\\\?`[\"$])" + `|'[^']*'|"(?s:[^"\\]|\\.)*"`)
	doubledQuotes   = lazy.Regexp(`[{,]""\w[^"]*"":`)

	// A name in lower case is more likely OData's or GraphQL's, unless it is a header's whole value.
	dollarExpansion  = lazy.Regexp(`^\$([({]|(?i:env:)|[A-Z_][A-Z0-9_]+\b)`)
	wholeValue       = lazy.Regexp(`^\$[A-Za-z_]\w*"(\s|$)`)
	percentExpansion = lazy.Regexp(`^%[A-Z_][A-Z0-9_]{2,}%([^0-9A-Fa-f']|$)`)

	// Chrome doubles every backslash for cmd, though only those before a quote need it.
	caretBackslashes = lazy.Regexp(`(\^\\)+(\^")?`)
	ansiEscape       = lazy.Regexp(`(?s)^\\(x[0-9A-Fa-f]{1,2}|u[dD][89abAB][0-9A-Fa-f]{2}\\u[0-9A-Fa-f]{4}|u[0-9A-Fa-f]{1,4}|U[0-9A-Fa-f]{1,8}|[0-7]{1,3}|.)`)
	operator         = lazy.Regexp(`^([|;]|&&|&\s|&$|[12]?>|<<)`)
)

// shellOf goes by the first thing that only one shell writes.
func shellOf(text string) shell {
	for _, match := range quotedOrTelling.FindAllStringSubmatchIndex(text, -1) {
		for _, s := range []shell{bash, cmd, powerShell} {
			if match[2+2*s] >= 0 {
				return s
			}
		}
	}
	isWindows := strings.HasPrefix(strings.ToLower(text), "curl.exe")
	switch {
	case isWindows && strings.Contains(text, " '"):
		return powerShell
	case isWindows, doubledQuotes.MatchString(text):
		return cmd
	}
	return bash
}

// A splitter takes the quotes off a command's words. A line break is a space, as pasted commands often lack their marks.
type splitter struct {
	shell
	rest   string
	words  []string
	word   strings.Builder
	inWord bool
}

// split returns the words of the first command, and what follows it.
func split(text string) (words []string, rest string, err error) {
	s := &splitter{shell: shellOf(text), rest: text}
	if s.shell == cmd {
		s.rest, err = withoutCarets(text)
	}
	for err == nil && s.rest != "" && (s.inWord || !operator.MatchString(s.rest)) {
		err = s.next()
	}
	s.endWord()
	return s.words, s.rest, err
}

func (s *splitter) take(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *splitter) add(text string) {
	s.word.WriteString(text)
	s.inWord = true
}

// keep adds the next byte as it is.
func (s *splitter) keep() {
	s.add(s.rest[:1])
	s.rest = s.rest[1:]
}

func (s *splitter) endWord() {
	word := s.word.String()
	// Windows PowerShell hands a program its quotes only if they have backslashes.
	if s.shell == powerShell && strings.Count(word, `\"`) == strings.Count(word, `"`) {
		word = strings.ReplaceAll(word, `\"`, `"`)
	}
	if s.inWord {
		s.words = append(s.words, word)
	}
	s.word.Reset()
	s.inWord = false
}

// next reads what comes outside quotes.
func (s *splitter) next() error {
	escape := map[shell]string{bash: `\`, powerShell: "`"}[s.shell]
	switch trimmed := strings.TrimLeftFunc(s.rest, unicode.IsSpace); {
	case trimmed != s.rest:
		s.rest = trimmed
		s.endWord()
	case !s.inWord && s.rest[0] == '#':
		_, s.rest, _ = strings.Cut(s.rest, "\n")
	case !s.inWord && strings.IndexAny(s.rest[:min(len(s.rest), len("“"))], "‘’“”–—") == 0:
		return errCurly
	case s.take(`"`):
		return s.doubleQuoted()
	case s.shell == cmd && s.rest[0] == '\\':
		s.backslashes()
	case s.shell == cmd:
		s.keep()
	case s.take("'"):
		return s.singleQuoted()
	case s.shell == bash && s.take("$'"):
		return s.ansiQuoted()
	case s.take(escape):
		s.escaped()
	case s.rest[0] == ';' || s.rest[0] == '|':
		if len(s.rest) > 1 && !unicode.IsSpace(rune(s.rest[1])) && strings.Contains(s.word.String(), "?") {
			s.keep() // in a URL that lacks its quotes
		} else {
			s.endWord()
		}
	case s.expands(), s.rest[0] == '`':
		return errExpansion
	default:
		s.keep()
	}
	return nil
}

// escaped follows an escape character outside quotes. One that stands alone continued a line, before the lines were joined.
func (s *splitter) escaped() {
	switch afterSpaces := strings.TrimLeft(s.rest, " \t"); {
	case afterSpaces == "" || afterSpaces[0] == '\n':
		s.rest = strings.TrimPrefix(afterSpaces, "\n")
	case s.inWord || afterSpaces == s.rest:
		s.keep()
	}
}

func (s *splitter) expands() bool {
	if s.shell == cmd || s.rest[0] != '$' && s.rest[0] != '%' {
		return false
	}
	word := s.word.String()
	beginsValue := strings.HasSuffix(word, " ") || strings.HasSuffix(word, ":")
	return dollarExpansion.MatchString(s.rest) || percentExpansion.MatchString(s.rest) || beginsValue && wholeValue.MatchString(s.rest)
}

func (s *splitter) singleQuoted() error {
	for {
		text, rest, isClosed := strings.Cut(s.rest, "'")
		if !isClosed {
			return errOpenQuote
		}
		s.add(text)
		s.rest = rest
		if s.shell != powerShell || !s.take("'") {
			return nil
		}
		s.add("'")
	}
}

var controls = map[byte]string{'a': "\a", 'b': "\b", 'f': "\f", 'n': "\n", 'r': "\r", 't': "\t", 'v': "\v"}

func (s *splitter) doubleQuoted() error {
	s.add("")
	for s.rest != "" {
		hasNext := len(s.rest) > 1
		switch {
		case s.shell != bash && s.take(`""`):
			s.add(`"`)
		case s.take(`"`):
			return nil
		case s.shell == cmd && s.rest[0] == '\\':
			s.backslashes()
		case s.shell == bash && s.take("\\\n"):
		case s.shell == bash && hasNext && s.rest[0] == '\\' && strings.IndexByte("\"\\$`", s.rest[1]) >= 0:
			s.rest = s.rest[1:]
			s.keep()
		case s.shell == powerShell && hasNext && s.take("`"):
			if control, ok := controls[s.rest[0]]; ok {
				s.rest = control + s.rest[1:]
			}
			s.keep()
		case s.expands(), s.shell == bash && s.rest[0] == '`':
			return errExpansion
		default:
			s.keep()
		}
	}
	return errOpenQuote
}

// ansiQuoted reads bash's $'…', which browsers write for text with quotes or control characters.
func (s *splitter) ansiQuoted() error {
	s.add("")
	for s.rest != "" {
		if s.take("'") {
			return nil
		}
		if escape := ansiEscape.FindString(s.rest); escape != "" {
			s.take(escape)
			s.add(unescapeANSI(escape[1:]))
		} else {
			s.keep()
		}
	}
	return errOpenQuote
}

func unescapeANSI(escape string) string {
	number := func(digits string, base int) rune {
		n, _ := strconv.ParseInt(digits, base, 32) // ansiEscape has matched them
		return rune(n)
	}
	switch first := escape[0]; {
	case '0' <= first && first <= '7':
		return string([]byte{byte(number(escape, 8))})
	case len(escape) == 1 && strings.IndexByte(`\'"?`, first) >= 0:
		return escape
	case controls[first] != "":
		return controls[first]
	case len(escape) == 1 || first > unicode.MaxASCII:
		return `\` + escape
	case first == 'x':
		return string([]byte{byte(number(escape[1:], 16))})
	}
	if high, low, isPair := strings.Cut(escape[1:], `\u`); isPair {
		return string(utf16.DecodeRune(number(high, 16), number(low, 16)))
	}
	return string(number(escape[1:], 16))
}

// backslashes reads a run of them as a Windows program does: they are escapes only before a quote.
func (s *splitter) backslashes() {
	after := strings.TrimLeft(s.rest, `\`)
	run := s.rest[:len(s.rest)-len(after)]
	s.rest = after
	if !strings.HasPrefix(after, `"`) {
		s.add(run)
		return
	}
	s.add(run[:len(run)/2])
	if len(run)%2 == 1 {
		s.keep()
	}
}

// withoutCarets is what cmd does to a line before a program gets it.
func withoutCarets(text string) (string, error) {
	text = caretBackslashes.ReplaceAllStringFunc(text, func(run string) string {
		if strings.HasSuffix(run, `"`) {
			return run
		}
		return strings.Repeat(`^\`, (len(run)/2+1)/2)
	})
	var plain strings.Builder
	inQuotes := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '%' && percentExpansion.MatchString(text[i:]):
			return "", errExpansion
		case c == '^' && !inQuotes:
			i++
			if afterSpaces := strings.TrimLeft(text[i:], " "); strings.HasPrefix(afterSpaces, "\n") {
				i = len(text) - len(afterSpaces) + 1 // what begins the next line is escaped instead
			}
			if strings.HasPrefix(text[i:], `^`) && text[i-1] == '\n' {
				i++
			}
			plain.WriteString(text[min(i, len(text)):min(i+1, len(text))])
		default:
			inQuotes = inQuotes != (c == '"')
			plain.WriteByte(c)
		}
	}
	return plain.String(), nil
}

// Package snippet picks a line of a configuration to show, without the
// secrets written in it. It goes by the text alone, as the file may not parse.
package snippet

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/providers/secret"
)

// Line is one line of a file.
type Line struct {
	Block string // the header of the top-level block that it is in
	text  string
	hide  []bool // by byte

	private   bool            // whatever is not known to be harmless is hidden
	sensitive map[string]bool // of each argument that the top-level block may hold
}

var (
	header     = lazy.Regexp(`^\s*([\w-]+)((?:\s+"[^"]*"|\s+[\w-]+)*)\s*\{`)
	assignment = lazy.Regexp(`^\s*("[^"]*"|[\w-]+)\s*(=[^=]|:\s|")`)
	heredoc    = lazy.Regexp(`([\w-]+)"?\s*=\s*<<-?(\w+)\s*$`)

	userInfo = lazy.Regexp(`://(?:[^\s/:@"]*:([^\s"]*)|([^\s/:@"]+))@`)
	// gitPassword also finds one in a source that lacks its scheme, or has a space in it.
	gitPassword = lazy.Regexp(`(?i)git::\s*(?:\w+://)?[^\s/:"]*:([^/"][^"]*)@`)
	setting     = lazy.Regexp(`([\w.-]+)=(\{[^}]*\}|'[^']*'|[^\s&;"]+)`)
	// lookedUp begins a value that is not written in the line.
	lookedUp = lazy.Regexp(`^(\$\{|(env|file)\(")`)
)

// Pick returns the line of that number, from 1. In a file of variables every
// value may be a secret.
func Pick(lines []string, number int, ofVariables bool) Line {
	if number < 1 || number > len(lines) {
		return Line{}
	}
	line := Line{text: strings.TrimRight(lines[number-1], "\r"), private: ofVariables}
	line.hide = make([]bool, len(line.text))
	for i := number - 1; i >= 0 && !ofVariables; i-- {
		if block, header := blockAt(lines[i]); block != nil {
			line.enter(block, header, lines[i:])
			break
		}
	}

	if name, ok := heredocAround(lines, number); ok && (line.private || line.hides(name)) {
		line.mask(0, len(line.text))
	}
	line.maskValues(ofVariables)
	line.maskWithinText()
	return line
}

// enter learns what is secret in the top-level block that lines begin with.
func (l *Line) enter(block *language.Block, header string, lines []string) {
	l.Block, l.private = header, block.Private
	if block == language.Variable {
		l.private = secret.MayName(header) || isSensitive(lines)
		if !l.private {
			return
		}
	}
	l.sensitive = map[string]bool{}
	for _, topic := range language.Topics([]*language.Block{block}) {
		for _, argument := range topic.Block.Arguments {
			l.sensitive[argument.Name] = l.sensitive[argument.Name] || argument.IsSensitive()
		}
	}
}

// hides reports whether the value of an argument, or of an object's member, is hidden.
func (l Line) hides(name string) bool {
	if sensitive, declared := l.sensitive[name]; declared {
		return sensitive
	}
	return l.private || secret.MayName(name)
}

// blockAt returns the top-level block that a line begins, even if its type is misspelled.
func blockAt(line string) (block *language.Block, written string) {
	match := header.FindStringSubmatch(line)
	if match == nil {
		return nil, ""
	}
	block = language.Find(kinds.Language, suggest.Nearest(match[1], language.Names(kinds.Language)))
	// Without labels, this is more likely a nested block.
	if block == nil || match[2] == "" && (match[1] != block.Name || block.Labels != nil && !block.Private) {
		return nil, ""
	}
	return block, strings.Join(strings.Fields(match[1]+match[2]), " ")
}

// isSensitive reports whether the variable that lines begin with is, or was meant to be.
func isSensitive(lines []string) bool {
	for i, line := range lines {
		if block, _ := blockAt(line); block != nil && i > 0 {
			break
		}
		for _, name := range strings.FieldsFunc(line, func(r rune) bool { return r < 'a' || r > 'z' }) {
			if suggest.Nearest(name, []string{"sensitive"}) != "" {
				return true
			}
		}
	}
	return false
}

func heredocAround(lines []string, number int) (name string, ok bool) {
	marker := ""
	for _, line := range lines[:number-1] {
		if marker != "" && strings.TrimSpace(line) == marker {
			marker = ""
		} else if marker == "" && strings.Contains(line, "<<") {
			if match := heredoc.FindStringSubmatch(line); match != nil {
				name, marker = match[1], match[2]
			}
		}
	}
	return name, marker != ""
}

func (l Line) mask(from, to int) {
	for i := from; i < min(to, len(l.hide)); i++ {
		l.hide[i] = true
	}
}

// maskValues hides the literals that are assigned to the names that l hides, or always.
func (l Line) maskValues(always bool) {
	tokens, _ := hclsyntax.LexConfig([]byte(l.text), "", hcl.InitialPos) // a broken line still has tokens
	start := 0
	if at := header.FindStringIndex(l.text); at != nil && !always {
		start = at[1]
	}
	is := func(i int, types ...hclsyntax.TokenType) bool {
		return i >= 0 && i < len(tokens) && slices.Contains(types, tokens[i].Type)
	}
	hiding := l.private && !assignment.MatchString(l.text[start:])
	for i, token := range tokens {
		text, at := string(token.Bytes), token.Range
		isWord := is(i, hclsyntax.TokenIdent)
		switch {
		case at.Start.Byte < start:
		case isWord && !is(i-1, hclsyntax.TokenDot) && is(i+1, hclsyntax.TokenEqual, hclsyntax.TokenOQuote) && !is(i-1, hclsyntax.TokenEqual),
			is(i, hclsyntax.TokenQuotedLit) && is(i+2, hclsyntax.TokenEqual, hclsyntax.TokenColon) && !is(i-2, hclsyntax.TokenQuestion):
			hiding = always || l.hides(text)
		case is(i, hclsyntax.TokenComment):
			if l.private || hiding {
				l.mask(at.Start.Byte+len("# "), at.End.Byte)
			}
		case !hiding:
		case is(i, hclsyntax.TokenQuotedLit):
			if !is(i-2, hclsyntax.TokenOParen) || i < 3 || !slices.Contains([]string{"env", "file"}, string(tokens[i-3].Bytes)) {
				l.mask(at.Start.Byte, at.End.Byte)
			}
		case isWord && (is(i+1, hclsyntax.TokenOParen) || isReference(tokens, i)):
		case isWord || is(i, hclsyntax.TokenNumberLit, hclsyntax.TokenInvalid):
			l.mask(at.Start.Byte, at.End.Byte)
		}
	}
}

func isReference(tokens hclsyntax.Tokens, i int) bool {
	dotted := i+1 < len(tokens) && tokens[i+1].Type == hclsyntax.TokenDot
	for ; i >= 2 && tokens[i-1].Type == hclsyntax.TokenDot; i -= 2 {
		dotted = true
	}
	root := string(tokens[i].Bytes)
	return root == "null" || dotted && suggest.Nearest(root, []string{"var", "local", "each", "job", "cursor", "env", "auth"}) != ""
}

// maskWithinText hides the credentials inside URLs and connection strings.
func (l Line) maskWithinText() {
	hide := func(from, to int) {
		if from >= 0 && !lookedUp.MatchString(l.text[from:]) {
			l.mask(from, to)
		}
	}
	for _, at := range userInfo.FindAllStringSubmatchIndex(l.text, -1) {
		hide(at[2], at[3])
		hide(at[4], at[5])
	}
	for _, at := range gitPassword.FindAllStringSubmatchIndex(l.text, -1) {
		hide(at[2], at[3])
	}
	for _, at := range setting.FindAllStringSubmatchIndex(l.text, -1) {
		if name := l.text[at[2]:at[3]]; secret.MayName(name) || strings.EqualFold(name, "key") {
			hide(at[4], at[5])
		}
	}
	for _, at := range secret.MachineMade(l.text) {
		hide(at[0], at[1])
	}
}

// Split returns the line without its secrets, in three parts: before, inside
// and after a range of its bytes.
func (l Line) Split(from, to int) (before, inside, after string) {
	var parts [3]strings.Builder
	for i := 0; i < len(l.text); {
		end, text := i+1, l.text[i:i+1]
		if l.hide[i] {
			for text = secret.Mask; end < len(l.text) && l.hide[end]; {
				end++
			}
		}
		switch {
		case end <= from:
			parts[0].WriteString(text)
		case i < to:
			parts[1].WriteString(text)
		default:
			parts[2].WriteString(text)
		}
		i = end
	}
	return parts[0].String(), parts[1].String(), parts[2].String()
}

// Scrub masks, in a message about the line, the quoted texts that the line hides.
func (l Line) Scrub(message string) string {
	for from := 0; from < len(l.text); from++ {
		to := from
		for to < len(l.text) && l.hide[to] {
			to++
		}
		if hidden := l.text[from:to]; len(hidden) >= 8 {
			message = strings.ReplaceAll(message, hidden, secret.Mask)
		} else if hidden != "" {
			message = strings.ReplaceAll(message, `"`+hidden+`"`, secret.Mask)
		}
		from = to
	}
	return message
}

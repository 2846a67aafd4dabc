package jsonpath

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/limit"
)

// Path is a parsed path.
type Path struct {
	Absolute bool
	Up       int // how many ../ it begins with
	Steps    []Step
}

// parser keeps its first error, and then finds only the end of the text.
type parser struct {
	text  string
	at    int
	depth int
	err   error

	filter *Step // the one being read
}

const quoteAdvice = "write a key with other characters in brackets and quotes, like ['@odata.nextLink']"

// Parse reads a path: absolute ($.a), relative (a, @.a) or from outside (../a).
func Parse(text string) (Path, error) {
	if text == "" || !utf8.ValidString(text) {
		return Path{}, errors.New("a path cannot be empty or hold invalid text; @ is the row itself")
	}
	var path Path
	p := &parser{text: text}
	for p.take("../") || p.rest() == ".." && p.take("..") {
		path.Up++
	}
	switch {
	case path.Up == 0 && p.take("$"):
		path.Absolute = true
	case p.take("@"), p.rest() == "", p.peek() == '[':
	default:
		path.Steps = append(path.Steps, p.shorthand())
	}
	path.Steps = append(path.Steps, p.steps()...)
	if p.rest() != "" {
		p.unexpected(quoteAdvice)
	}
	return path, p.err
}

func (p *parser) rest() string { return p.text[p.at:] }

func (p *parser) peek() byte {
	if p.at == len(p.text) {
		return 0
	}
	return p.text[p.at]
}

func (p *parser) take(prefix string) bool {
	found := strings.HasPrefix(p.rest(), prefix)
	if found {
		p.at += len(prefix)
	}
	return found
}

func (p *parser) space() { p.at = jsonscan.Space(p.text, p.at) }

// takeSpaced takes a token with the white space around it, or nothing.
func (p *parser) takeSpaced(token string) bool {
	before := p.at
	p.space()
	if p.take(token) {
		p.space()
		return true
	}
	p.at = before
	return false
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.at = len(p.text)
}

func (p *parser) unexpected(advice string) {
	if p.rest() == "" {
		p.fail("the path ends too early; %s", advice)
		return
	}
	found, _ := utf8.DecodeRuneInString(p.rest())
	p.fail("unexpected %q at character %d; %s", found, utf8.RuneCountInString(p.text[:p.at])+1, advice)
}

func (p *parser) steps() (steps []Step) {
	for {
		before := p.at
		p.space()
		switch {
		case p.take(".."):
			steps = append(steps, p.search()...)
		case p.take("."):
			steps = append(steps, p.shorthand())
		case p.take("["):
			steps = append(steps, p.bracket())
		default:
			p.at = before
			return steps
		}
	}
}

func (p *parser) search() []Step {
	start := p.at
	var next Step
	if p.take("[") {
		next = p.bracket()
	} else {
		next = p.shorthand()
	}
	next.Members = next.Kind != Name
	return []Step{{Kind: Search, Name: p.text[start:p.at], next: &next}, next}
}

// shorthand also takes hyphens inside a name, which RFC 9535 leaves to quotes.
func (p *parser) shorthand() Step {
	if p.take("*") {
		return Step{Kind: Wildcard, Members: true}
	}
	start := p.at
	for c := p.peek(); isLetter(c) || p.at > start && (isDigit(c) || c == '-'); c = p.peek() {
		p.at++
	}
	if p.at == start {
		p.unexpected(quoteAdvice)
	}
	return Step{Kind: Name, Name: p.text[start:p.at]}
}

func isLetter(c byte) bool { return c == '_' || c >= utf8.RuneSelf || (c|0x20)-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }

func (p *parser) bracket() (step Step) {
	p.depth++
	if p.depth > limit.Depth {
		p.fail("the path nests too deeply")
	}
	p.space()
	switch start, c := p.at, p.peek(); {
	case c == '\'' || c == '"':
		step = Step{Kind: Name, Name: p.quoted()}
	case p.take("*"):
		step = Step{Kind: Wildcard}
	case p.takeSpaced("?"):
		around := p.filter
		step, p.filter = Step{Kind: Filter}, &step
		test := p.or()
		step.test, step.Name, p.filter = test, p.text[start:p.at], around
	case isDigit(c) || c == '-' || c == ':':
		step = p.indexOrSlice()
	default:
		p.unexpected("brackets hold a 'quoted key', an index, a slice, * or a ?filter")
	}
	p.space()
	if p.peek() == ',' {
		p.fail("several selectors in one pair of brackets are not supported; use a column for each")
	}
	if !p.take("]") {
		p.unexpected("expected ]")
	}
	p.depth--
	return step
}

func (p *parser) indexOrSlice() Step {
	from := p.integer(0)
	if !p.takeSpaced(":") {
		return Step{Kind: Index, From: from}
	}
	step := Step{Kind: Slice, From: from, To: p.integer(toTheEnd)}
	if p.takeSpaced(":") && p.integer(1) != 1 {
		p.fail("a slice with a step is not supported")
	}
	return step
}

func (p *parser) integer(absent int) int {
	start := p.at
	for p.take("-"); isDigit(p.peek()); {
		p.at++
	}
	text := p.text[start:p.at]
	if text == "" {
		return absent
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || strconv.FormatInt(n, 10) != text {
		p.fail("%s is not a usable index", text)
	}
	return int(n)
}

// quoted reads a string in either kind of quotes by rewriting it as JSON.
func (p *parser) quoted() string {
	quote := p.text[p.at : p.at+1]
	token := []byte{'"'}
	for p.at++; !p.take(quote); {
		switch {
		case p.rest() == "" || p.rest() == `\`:
			p.unexpected("close the quotes")
			return ""
		case quote == "'" && p.take(`\'`):
			token = append(token, '\'')
		case quote == "'" && p.take(`\"`):
			p.fail(`write " without a backslash inside single quotes`)
		case p.take(`"`):
			token = append(token, `\"`...)
		case p.take(`\`):
			token = append(token, '\\')
			fallthrough
		default:
			token = append(token, p.peek())
			p.at++
		}
	}
	text, err := jsontext.AppendUnquote(nil, append(token, '"'))
	if err != nil {
		p.fail("quoted text holds a control character or an invalid escape")
	}
	return string(text)
}

// Package nesting refuses text that is nested so deeply that a parser, or
// whatever walks its result, would run out of stack.
package nesting

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Limit is the most levels.
const Limit = 1000

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOParen:          hclsyntax.TokenCParen,
	hclsyntax.TokenOBrack:          hclsyntax.TokenCBrack,
	hclsyntax.TokenOBrace:          hclsyntax.TokenCBrace,
	hclsyntax.TokenOQuote:          hclsyntax.TokenCQuote,
	hclsyntax.TokenOHeredoc:        hclsyntax.TokenCHeredoc,
	hclsyntax.TokenTemplateInterp:  hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// operators each put their operands a level down.
var operators = []hclsyntax.TokenType{
	hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
	hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
	hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq, hclsyntax.TokenAnd, hclsyntax.TokenOr,
	hclsyntax.TokenBang, hclsyntax.TokenQuestion, hclsyntax.TokenDot,
}

// directiveSteps is how a directive such as %{ if } changes the depth of the text after it.
var directiveSteps = map[string]int{"if": 1, "for": 1, "endif": -1, "endfor": -1}

// level is an open bracket, quote or the like.
type level struct {
	closer     hclsyntax.TokenType
	lineEnds   bool // a line break ends an expression, as in a block
	start, now int  // the depth at the start of each expression in it, and so far
}

// Syntax is a sort of HCL text.
type Syntax int

// The syntaxes.
const (
	File Syntax = iota
	Expression
	Template
)

// CheckHCL must pass before text is parsed.
func CheckHCL(text string, syntax Syntax) error {
	if len(text) <= Limit {
		return nil
	}
	// Tokens take a hundred times the memory of their text, so look at its start first.
	for size := 64 << 10; size < len(text); size *= 4 {
		start := text[:size]
		if comment := strings.LastIndex(start, "/*"); comment > strings.LastIndex(start, "*/") {
			start = start[:comment] // cut short, it would be read as code
		}
		if err := checkTokens(start, syntax); err != nil {
			return err
		}
	}
	return checkTokens(text, syntax)
}

func checkTokens(text string, syntax Syntax) error {
	lex := hclsyntax.LexConfig
	if syntax == Template {
		lex = hclsyntax.LexTemplate
	}
	tokens, _ := lex([]byte(text), "", hcl.InitialPos) // the parser reports its mistakes
	levels := []level{{closer: hclsyntax.TokenEOF, lineEnds: syntax == File}}
	for i, token := range tokens {
		in := &levels[len(levels)-1]
		switch closer, opens := closers[token.Type]; {
		case token.Type == hclsyntax.TokenEOF:
			return nil
		case opens:
			word := firstWord(tokens[i+1:])
			if token.Type == hclsyntax.TokenTemplateControl {
				in.now = max(in.start, in.now+directiveSteps[word])
			}
			lineEnds := token.Type == hclsyntax.TokenOBrace && word != "for"
			levels = append(levels, level{closer, lineEnds, in.now + 1, in.now + 1})
		case token.Type == in.closer:
			levels = levels[:len(levels)-1]
			if token.Type == hclsyntax.TokenCBrack { // an index may follow an index
				levels[len(levels)-1].now++
			}
		case token.Type == hclsyntax.TokenComma, in.lineEnds && endsLine(token):
			in.now = in.start
		case slices.Contains(operators, token.Type):
			in.now++
		}
		if levels[len(levels)-1].now > Limit {
			return fmt.Errorf("line %d is nested more than %d levels deep, which is the limit. Each bracket, quote and operator is a level",
				token.Range.Start.Line, Limit)
		}
	}
	return nil
}

func firstWord(tokens hclsyntax.Tokens) string {
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComment {
			return string(token.Bytes)
		}
	}
	return ""
}

// endsLine is true of a # comment too, which takes in its line break.
func endsLine(token hclsyntax.Token) bool {
	return token.Type == hclsyntax.TokenNewline || token.Type == hclsyntax.TokenComment && token.Bytes[len(token.Bytes)-1] == '\n'
}

var errDeepData = fmt.Errorf("the text is nested more than %d levels deep, which is the limit", Limit)

// CheckJSON leaves other mistakes to the parser.
func CheckJSON(text string) error {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for decoder.StackDepth() <= Limit {
		if _, err := decoder.ReadToken(); err != nil {
			return nil //nolint:nilerr // the end of the text, or a mistake for the parser
		}
	}
	return errDeepData
}

// CheckYAML does not parse, so a bracket in quoted text counts too, until its
// partner closes it. Nesting by indentation needs too much text to do harm.
func CheckYAML(text string) error {
	brackets, markers := 0, 0 // markers are YAML's "- " and "? ", which nest within a line
	for i := range len(text) {
		switch c := text[i]; {
		case c == '[' || c == '{':
			brackets++
		case c == ']' || c == '}':
			brackets = max(0, brackets-1)
		case (c == '-' || c == '?' || c == ':') && i+1 < len(text) && text[i+1] == ' ':
			markers++
		case c != ' ':
			markers = 0
		}
		if brackets+markers > Limit {
			return errDeepData
		}
	}
	return nil
}

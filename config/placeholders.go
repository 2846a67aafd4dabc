package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/lazy"
)

// placeholder is a {Name} in a request or in SQL. Other tools put a control
// column there, and decant would send the braces.
type placeholder struct {
	written, name string
	inSQL         bool
	// inProse is set where the braces may be meant, as in a message's "Hello {name}" or PostgreSQL's array '{name}'.
	inProse bool
	at      hcl.Range
}

var (
	braced = lazy.Regexp(`\{(?:each\.)?([\pL_][\pL\pN_]*)\}`)
	// afterField matches what a GraphQL selection follows: a field's name or its arguments.
	afterField = lazy.Regexp(`[\pL\pN_)]\s*$`)
	// arrayLiteral matches the ' before a {name} that PostgreSQL's operators take for a path or an array.
	arrayLiteral = lazy.Regexp(`(#>>?|#-|@>|<@|&&|\?[|&])\s*'$`)
	// selectionBegun matches a brace that begins no JSON object.
	selectionBegun = lazy.Regexp(`\{\s*[\pL_][\pL\pN_]*\s*[^\pL\pN_.}]`)
)

// notePlaceholders looks through an argument of a source that has control rows.
func (s *sourceBlock) notePlaceholders(name string, a argument, at hcl.Range) {
	if s.Control == nil {
		return
	}
	declared := s.schema.Argument(name)
	isPattern := declared != nil && (declared.Type == language.Pattern || declared.Type == language.FilePattern)
	var written strings.Builder
	a.preview.Leaves(func(leaf expr.Value) { written.WriteString(leaf.Text) })
	whole, offset := written.String(), 0
	code := quotedOrRun.ReplaceAllStringFunc(whole, blankComment)
	a.preview.Leaves(func(leaf expr.Value) {
		start := offset
		offset += len(leaf.Text)
		if !leaf.Known() || leaf.Sensitive() {
			return
		}
		for _, match := range braced.FindAllStringSubmatchIndex(leaf.Text, -1) {
			p := placeholder{written: leaf.Text[match[0]:match[1]], name: leaf.Text[match[2]:match[3]], inSQL: name == "sql", at: at}
			before, after := leaf.Text[max(0, match[0]-longestField):match[0]], leaf.Text[match[1]:]
			switch {
			case p.inSQL:
				// SQL that binds the column knows how, and may be filling in a template itself.
				isBound := strings.Contains(strings.ToLower(whole), "@"+strings.ToLower(p.name))
				if isBound || code[start+match[0]] != '{' || arrayLiteral.MatchString(before) {
					continue
				}
				p.inProse = s.Database.kind().ArrayLiterals && strings.HasSuffix(before, "'") && strings.HasPrefix(after, "'")
			case slices.Contains(tableArguments, name):
				p.inProse = true
			case isPattern, name == "headers", name == "url" && !strings.Contains(whole[:start+match[0]], "?"): // no GraphQL goes here
			case afterField.MatchString(before):
				if isSelection := !strings.HasSuffix(before, " ") || selectionBegun.MatchString(whole); isSelection {
					continue
				}
				p.inProse = true
			}
			s.Control.placeholders = append(s.Control.placeholders, p)
		}
	})
}

// blankComment takes a match of quotedOrRun.
func blankComment(text string) string {
	if strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*") {
		return strings.Repeat(" ", len(text))
	}
	return text
}

// tableArguments are those of a table or column that can use a control column.
var tableArguments = []string{"schema", "name", "value", "default"}

// longestField is how far to look back from a placeholder.
const longestField = 64

func (p placeholder) advice() string {
	right := fmt.Sprintf("${each.%s}", p.name)
	if p.inSQL {
		right = fmt.Sprintf("@%[1]s, without quotes, to pass it as a parameter, or ${ident(each.%[1]s)} to use it as a name", p.name)
	}
	return fmt.Sprintf(`%s would be taken as it stands, braces and all. For the control column, write %s. If the braces are meant, write the first as ${"{"}`, p.written, right)
}

// checkPlaceholders reports those that name a column which is known before a load.
func (s *sourceBlock) checkPlaceholders() {
	for _, p := range s.requestParts {
		if p.node != nil {
			s.notePlaceholders(p.name, p.argument, p.in.at(p.name))
		}
	}
	for _, t := range s.tableBlocks {
		for _, b := range append(slices.Collect(maps.Values(t.columnBlocks)), t.block) {
			for _, name := range tableArguments {
				if a := b.evaluated[name]; a.node != nil {
					s.notePlaceholders(name, a, b.at(name))
				}
			}
		}
	}
	for _, p := range s.Control.placeholders {
		report := s.fail
		if p.inProse {
			report = s.warn
		}
		if indexFold(slices.Concat(s.eachNames, s.Control.Key), p.name) >= 0 || s.Control.selects(p.name) || strings.HasPrefix(p.written, "{each.") {
			report(p.at, "Control column in braces", "%s.", p.advice())
		}
	}
}

// selects reports whether the query seems to return a column of that name.
func (c *Control) selects(column string) bool {
	name := `["\[]?` + regexp.QuoteMeta(column) + `["\]]?`
	ending := regexp.MustCompile(`(?i)[\s.,]` + name + `\s*(,|\bfrom\b|\bunion\b)|\bas\s+` + name + `\s*;?\s*$`)
	return c.Query != nil && slices.ContainsFunc(c.Query.texts, ending.MatchString)
}

// CheckColumns refuses a {Name} that names one of the columns that the query has returned.
func (c *Control) CheckColumns(columns []string) error {
	for _, p := range c.placeholders {
		if !p.inProse && indexFold(columns, p.name) >= 0 {
			return fmt.Errorf("%s: %s", where(p.at), p.advice())
		}
	}
	return nil
}

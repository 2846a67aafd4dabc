package format

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/xmltree"
	"github.com/decant/decant/providers/schema"
)

// Notation describes the format to discover and to the configuration. It is of no use outside this module.
func (n Name) Notation() *tree.Notation {
	described := n.format().describe()
	notation := notations[described.Paths]
	notation.Enveloped, notation.Resembles = described.IsTree, described.resembles
	notation.Binary, notation.Arguments = described.isBinary, described.arguments
	return &notation
}

// notations are shared by the formats that have one syntax of paths.
var notations = map[Syntax]tree.Notation{
	JSONPath: {Parse: tree.JSON, ReadPath: readJSONPath, Relative: relativeJSONPath, Absolute: absoluteJSONPath, Pick: "%s[?@.%s=='%s'].%s"},
	XPath: {
		Elements: true, Untyped: true, Parse: xmltree.Tree, ReadPath: readXPath, Pick: "%s[%s='%s']/%s",
		Relative: func(p tree.Path) string { return cmp.Or(strings.Join(p.Names(), "/"), ".") },
		Absolute: func(p tree.Path) string { return "/" + strings.Join(p.Names(), "/") },
	},
	Headers: {Tabular: true, Untyped: true, Parse: parseLine, ReadPath: readFieldPath, Relative: fieldPath},
	NoPaths: {
		Verbatim: true, ReadPath: readJSONPath, Relative: relativeJSONPath,
		Parse: func(text string) tree.Node { return tree.Node{Value: schema.Raw{Kind: schema.Text, Text: text}} },
	},
}

var (
	plainKey          = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)
	plainHeader       = lazy.Regexp(`^\pL\PC*$`)
	predicateOrPrefix = lazy.Regexp(`\[[^\]]*\]|[\w.-]+:`)
)

func readJSONPath(text string) (tree.Path, bool) {
	parsed, err := jsonpath.Parse(text)
	if err != nil { // a column's name, which stands for one key
		return tree.Path{{Name: text}}, false
	}
	p := slices.Repeat(tree.Path{tree.Outward}, parsed.Up)
	for _, step := range parsed.Steps {
		switch {
		case step.Kind == jsonpath.Search:
		case step.Kind == jsonpath.Name:
			p = p.To(step.Name)
		case step.Kind == jsonpath.Wildcard && step.Members:
			p = p.Then(tree.EveryMember)
		case step.Kind == jsonpath.Index && !step.FromEnd():
			p = p.Then(tree.Item(step.From))
		case step.Kind == jsonpath.Slice && step.From == 1 && step.To == math.MaxInt:
			p = p.Then(tree.AfterFirst)
		default:
			p = p.Then(tree.EveryItem)
		}
	}
	return p, parsed.Absolute
}

func relativeJSONPath(p tree.Path) string {
	return cmp.Or(strings.TrimPrefix(absoluteJSONPath(p)[1:], "."), "@")
}

func absoluteJSONPath(p tree.Path) string {
	text := "$"
	for _, step := range p {
		switch {
		case step.Selector != "":
			text += step.Selector
		case plainKey.MatchString(step.Name):
			text += "." + step.Name
		default:
			text += quoteKey(step.Name)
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

func readXPath(text string) (p tree.Path, absolute bool) {
	for name := range strings.SplitSeq(predicateOrPrefix.ReplaceAllString(strings.TrimPrefix(text, "$"), ""), "/") {
		switch name {
		case "", ".", "@", "text()":
		case "*":
			p = p.Then(tree.EveryMember)
		default:
			p = p.To(name)
		}
	}
	return p, text[0] == '/' || text[0] == '$'
}

// positionMark joins a header that cannot find its field, being empty or repeated, to the field's position.
const positionMark = "\x00"

// parseLine reads a tabular record, which Record.Text gives as a JSON object.
func parseLine(text string) tree.Node {
	fields := slices.Collect(tree.JSON(text).Children())
	uses := map[string]int{}
	for _, field := range fields {
		uses[field.Name]++
	}
	for i, field := range fields {
		position := strconv.Itoa(i + 1)
		if field.Name == position {
			fields[i].Name = positionMark + position
		} else if field.Name == "" || uses[field.Name] > 1 {
			fields[i].Name += positionMark + position
		}
	}
	return tree.Node{Kind: tree.Object, Members: fields}
}

func readFieldPath(text string) (tree.Path, bool) {
	if text == "$" || text == "@" || text[0] == '[' {
		return readJSONPath(text)
	}
	return tree.Path{{Name: text}}, false
}

func fieldPath(p tree.Path) string {
	if len(p) == 0 {
		return "@"
	}
	header := p[0].Name
	if _, position, ok := strings.Cut(header, positionMark); ok {
		return position
	}
	if plainHeader.MatchString(header) && norm.NFC.IsNormalString(header) {
		return header
	}
	return quoteKey(header)
}

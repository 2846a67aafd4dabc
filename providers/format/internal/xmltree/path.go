package xmltree

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/decant/decant/internal/lazy"
)

// Path is a parsed XPath. Its leading plain steps are followed directly, and
// the rest by the XPath library.
type Path struct {
	Absolute bool
	Steps    []*Step

	namespaces map[string]string
	outline    string    // the text with its string literals blanked
	awaitsEnd  bool      // what it finds in the start of a document may not be its answer
	segments   []segment // none unless it is a location path
}

// segment is the text between two slashes.
type segment struct {
	anyDepth   bool // it follows //
	test       string
	predicates string
	flattens   bool
}

// converges reports whether s can lead from several nodes to the same one,
// which is then to be found once.
func (s segment) converges() bool { return s.test == ".." || strings.Contains(s.test, "::") }

const (
	ncName = `[\pL_][\pL\pN\pM_.-]*`
	// locationStep is a test and its predicates, with what is in their brackets blanked.
	locationStep = `(\.\.?|(@|[a-z-]+::)?(\*|` + ncName + `(:` + ncName + `)?|text\(\)|node\(\)))(\[ *\])*`
)

var (
	literals     = lazy.Regexp(`'[^']*'|"[^"]*"`)
	names        = lazy.Regexp(ncName)
	plainTest    = lazy.Regexp(`^(@?)(?:(?:(` + ncName + `):)?(` + ncName + `)|\*)$`)
	segmentParts = lazy.Regexp(`(/*)([^/\[]+)([^/]*)`)
	locationPath = lazy.Regexp(`^/{0,2}` + locationStep + `(//?` + locationStep + `)*$`)
	outward      = lazy.Regexp(`\.\.|(ancestor|parent|preceding|following)[a-z-]*::|(^|[\s(\[,|=<>])/`)
	longNumber   = lazy.Regexp(`(^|[^\pL\pN_.])(\d\.?){16}`)
)

// KeyPath is the path of the child element, or else attribute, with one name.
func KeyPath(name string) *Path {
	return &Path{outline: name, Steps: []*Step{{Text: "key " + name, Select: nameTest{local: name}.selectKey, descent: 1}}}
}

// ParsePath reads XPath 1.0. Beyond it, $ is the document, @ is the row, and
// [*] after a step marks it as one that flattens, as a final * does.
func ParsePath(text string, namespaces map[string]string) (*Path, error) {
	p := &Path{namespaces: map[string]string{"xml": xmlNamespace, "xsi": schemaInstance}}
	maps.Copy(p.namespaces, namespaces)
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return nil, errors.New("a path cannot be empty; . is the row itself")
	case text == "$" || text == "/":
		p.Absolute = true
		return p, nil
	case text == "@":
		return p, nil
	case strings.HasPrefix(text, "$/"):
		text = text[1:]
	}
	p.outline = blankLiterals(text)
	if strings.Contains(p.outline, "$") {
		return nil, errors.New("paths into XML are XPath, like /orders/order, customer/name or @id")
	}
	outermost, isBalanced := blankBrackets(p.outline)
	if !isBalanced {
		return nil, errors.New("not valid XPath: its brackets or parentheses do not pair up")
	}
	if longNumber.MatchString(p.outline) {
		return nil, errors.New("XPath rounds numbers of more than 15 digits; put the number in quotes to compare it as text")
	}
	p.segments = split(text, outermost)
	p.awaitsEnd = p.segments == nil || strings.Contains(p.outline, "last(")
	if p.segments == nil {
		step, err := p.expression(text)
		p.Steps = []*Step{step}
		return p, err
	}
	p.Absolute = text[0] == '/'
	var err error
	p.Steps, err = p.steps(p.segments)
	return p, err
}

func blankLiterals(text string) string {
	return literals.ReplaceAllStringFunc(text, func(s string) string { return "'" + strings.Repeat(" ", len(s)-2) + "'" })
}

// blankBrackets puts spaces for all that stands in brackets or parentheses.
func blankBrackets(outline string) (outermost string, isBalanced bool) {
	blanked, depth := []byte(outline), 0
	for i, c := range blanked {
		if c == ')' || c == ']' {
			depth--
		}
		if depth < 0 {
			return "", false
		}
		if depth > 0 {
			blanked[i] = ' '
		}
		if c == '(' || c == '[' {
			depth++
		}
	}
	return string(blanked), depth == 0
}

// split cuts a location path at its slashes. It returns nil for any other expression.
func split(text, outermost string) (segments []segment) {
	if !locationPath.MatchString(outermost) {
		return nil
	}
	for _, at := range segmentParts.FindAllStringSubmatchIndex(outermost, -1) {
		slashes, test, predicates := text[at[2]:at[3]], text[at[4]:at[5]], text[at[6]:at[7]]
		predicates, isMarked := strings.CutSuffix(predicates, "[*]")
		isFinalWildcard := at[1] == len(text) && predicates == "" && (test == "*" || test == "@*")
		segments = append(segments, segment{slashes == "//", test, predicates, isMarked || isFinalWildcard})
	}
	return segments
}

func (p *Path) steps(segments []segment) (steps []*Step, err error) {
	for len(segments) > 0 {
		s, taken, run := segments[0], 1, segments
		if end := slices.IndexFunc(segments, func(s segment) bool { return s.flattens }); end >= 0 {
			run = segments[:end+1]
		}
		plain := !s.anyDepth && s.predicates == ""
		var step *Step
		switch {
		case plain && s.test == ".":
			segments = segments[1:]
			continue
		case plain && s.test == "..":
			step = &Step{Text: s.test, Select: selectParent, descent: -1}
		case plain && plainTest.MatchString(s.test) && !slices.ContainsFunc(run, segment.converges):
			var test nameTest
			test, err = p.nameTest(s.test)
			step = &Step{Text: s.test, Select: test.selectChildren, descent: 1}
			if s.test[0] == '@' {
				step.Select = test.selectAttributes
			}
		default:
			taken = len(run)
			step, err = p.expression(join(run))
		}
		if err != nil {
			return nil, err
		}
		step.Flattens = segments[taken-1].flattens
		steps, segments = append(steps, step), segments[taken:]
	}
	return steps, nil
}

func join(segments []segment) string {
	text := "."
	for _, s := range segments {
		if s.anyDepth {
			text += "/"
		}
		text += "/" + s.test + s.predicates
	}
	return text
}

func (p *Path) nameTest(text string) (nameTest, error) {
	parts := plainTest.FindStringSubmatch(text)
	prefix, local := parts[2], parts[3]
	if prefix == "" {
		return nameTest{local: local}, nil
	}
	space, ok := p.namespaces[prefix]
	if !ok {
		return nameTest{}, fmt.Errorf("the prefix %s is not in `namespaces`; declare it there, or write %s alone to match any namespace", prefix, local)
	}
	return nameTest{space, local}, nil
}

func (p *Path) expression(text string) (*Step, error) {
	// Without the parentheses, the library would ignore whatever follows a valid start.
	for _, candidate := range []string{"(" + text + ")", text} {
		if _, err := xpath.CompileWithNS(candidate, p.namespaces); err != nil {
			return nil, fmt.Errorf("not valid XPath, or a prefix that is not in `namespaces`: %w", err)
		}
	}
	runnable, err := mendPositions(text)
	if err != nil {
		return nil, err
	}
	var e expression
	e.New = func() any {
		compiled, _ := xpath.CompileWithNS(runnable, p.namespaces) // checked above
		return compiled
	}
	return &Step{Text: text, Select: e.evaluate, isExpression: true}, nil
}

// Descend follows p from an element at least depth levels inside a record. It
// returns how deep p ends at least, or a negative number if it may read outside.
func (p *Path) Descend(depth int) int {
	if p.Absolute {
		return -1
	}
	for _, step := range p.Steps {
		if depth < 0 || step.isExpression && looksOutward(step.Text) {
			return -1
		}
		depth += step.descent
	}
	return depth
}

func looksOutward(text string) bool {
	return outward.MatchString(blankLiterals(text))
}

// NamesParent reports whether p names an element around its matches.
func (p *Path) NamesParent() bool { return len(p.segments) > 1 }

// needsNoParent reports whether a document without matches is an empty list, whatever else it holds.
func (p *Path) needsNoParent() bool {
	return len(p.segments) == 0 || len(p.segments) == 1 && (p.segments[0].anyDepth || p.segments[0].predicates != "")
}

// HasParent reports whether the element that p's matches would be children of
// exists in a document.
func (p *Path) HasParent(document *Node) (bool, error) {
	if len(p.segments) < 2 {
		return p.needsNoParent(), nil
	}
	steps, err := p.steps(p.segments[:len(p.segments)-1])
	if err != nil {
		return false, err
	}
	parents, err := Select(document, steps)
	return len(parents) > 0, err
}

package xmltree

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/antchfx/xpath"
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

const ncName = `[\pL_][\pL\pN\pM_.-]*`

var (
	literals     = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	names        = regexp.MustCompile(ncName)
	plainTest    = regexp.MustCompile(`^(@?)(?:(?:(` + ncName + `):)?(` + ncName + `)|\*)$`)
	locationTest = regexp.MustCompile(`^(\.\.?|(@|[a-z-]+::)?(\*|` + ncName + `(:` + ncName + `)?|text\(\)|node\(\)))$`)
	longNumber   = regexp.MustCompile(`(^|[^\pL\pN_.])(\d\.?){16}`)
)

// KeyPath is the path of the child element, or else attribute, with one name.
func KeyPath(name string) *Path {
	return &Path{outline: name, Steps: []*Step{{Text: "key " + name, kind: key, test: nameTest{local: name}}}}
}

// ParsePath reads XPath 1.0. Beyond it, $ is the document, @ is the row, and
// [*] after a step marks it as one that flattens, as a final * does.
func ParsePath(text string, namespaces map[string]string) (*Path, error) {
	p := &Path{namespaces: map[string]string{"xml": "http://www.w3.org/XML/1998/namespace", "xsi": schemaInstance}}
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
	p.outline = literals.ReplaceAllStringFunc(text, func(s string) string { return "'" + strings.Repeat(" ", len(s)-2) + "'" })
	if strings.Contains(p.outline, "$") {
		return nil, errors.New("paths into XML are XPath, like /orders/order, customer/name or @id")
	}
	if !isBalanced(p.outline) {
		return nil, errors.New("not valid XPath: its brackets or parentheses do not pair up")
	}
	if longNumber.MatchString(p.outline) {
		return nil, errors.New("XPath rounds numbers of more than 15 digits; put the number in quotes to compare it as text")
	}
	p.segments = split(text, p.outline)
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

func isBalanced(outline string) bool {
	depth := 0
	for _, c := range outline {
		switch c {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
			if depth < 0 {
				return false
			}
		}
	}
	return depth == 0
}

// split cuts a location path at its slashes. It returns nil for any other expression.
func split(text, outline string) (segments []segment) {
	start, depth, anyDepth := 0, 0, false
	for i := range len(text) + 1 {
		switch {
		case i < len(text) && outline[i] == '[':
			depth++
		case i < len(text) && outline[i] == ']':
			depth--
		case i < len(text) && (outline[i] != '/' || depth > 0):
			if depth == 0 && strings.Contains(outline[start:i], "[") {
				return nil // an operator follows the predicates
			}
		case i == start && i < len(text) && !anyDepth:
			start, anyDepth = i+1, i > 0
		default:
			s := segment{anyDepth: anyDepth}
			s.test, s.flattens = strings.CutSuffix(text[start:i], "[*]")
			if bracket := strings.IndexByte(s.test, '['); bracket >= 0 {
				s.test, s.predicates = s.test[:bracket], s.test[bracket:]
			}
			s.flattens = s.flattens || i == len(text) && s.predicates == "" && (s.test == "*" || s.test == "@*")
			if !locationTest.MatchString(s.test) {
				return nil
			}
			segments, start, anyDepth = append(segments, s), i+1, false
		}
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
			step = &Step{Text: s.test, kind: parent}
		case plain && plainTest.MatchString(s.test) && !slices.ContainsFunc(run, segment.converges):
			step = &Step{Text: s.test}
			if s.test[0] == '@' {
				step.kind = attribute
			}
			step.test, err = p.nameTest(s.test)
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
	compile := func() any {
		compiled, _ := xpath.CompileWithNS(text, p.namespaces) // checked above
		return compiled
	}
	return &Step{Text: text, kind: expression, compiled: &sync.Pool{New: compile}}, nil
}

// Descend follows p from an element at least depth levels inside a record. It
// returns how deep p ends at least, or a negative number if it may read outside.
func (p *Path) Descend(depth int) int {
	if p.Absolute {
		return -1
	}
	for _, step := range p.Steps {
		switch {
		case depth < 0, step.kind == expression && outward.MatchString(literals.ReplaceAllString(step.Text, "''")):
			return -1
		case step.kind == parent:
			depth--
		case step.kind != expression:
			depth++
		}
	}
	return depth
}

var outward = regexp.MustCompile(`\.\.|(ancestor|parent|preceding|following)[a-z-]*::|(^|[\s(\[,|=<>])/`)

// NamesParent reports whether p names an element around its matches.
func (p *Path) NamesParent() bool { return len(p.segments) > 1 }

// HasParent reports whether the element that p's matches would be children of
// exists in a document.
func (p *Path) HasParent(document *Node) (bool, error) {
	if len(p.segments) < 2 {
		return len(p.segments) == 0 || p.segments[0].anyDepth || p.segments[0].predicates != "", nil
	}
	steps, err := p.steps(p.segments[:len(p.segments)-1])
	if err != nil {
		return false, err
	}
	parents, err := Select(document, steps)
	return len(parents) > 0, err
}

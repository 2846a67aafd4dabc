package format

import (
	"errors"
	"strconv"
	"strings"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/xmltree"
)

// Path is a compiled JSONPath, XPath, or CSV header or position.
type Path struct {
	route selector.Path
	json  []jsonpath.Step // also of CSV
	xml   *xmltree.Path
}

func (p *Path) String() string { return p.route.Text }

// FromDocument reports whether the path begins at the document, rather than at a record.
func (p *Path) FromDocument() bool { return p.route.Absolute }

// IsWhole reports whether the path reads a row or document itself, as @ does,
// and so matches whatever that holds.
func (p *Path) IsWhole() bool { return len(p.route.Steps) == 0 || p.xml != nil && p.String() == "." }

// ParsePath compiles a path in the syntax of o.Format, with o.Namespaces.
// Whatever is not supported is an error.
func (o Options) ParsePath(text string) (*Path, error) {
	switch format := o.format(); {
	case format == XML:
		parsed, err := xmltree.ParsePath(text, o.Namespaces)
		if err != nil {
			return nil, err
		}
		return newXMLPath(text, parsed), nil
	case format == JSON || format == NDJSON || text == "$" || text == "@":
		parsed, err := jsonpath.Parse(text)
		if err != nil {
			return nil, err
		}
		return newJSONPath(text, parsed), nil
	case format == CSV:
		return o.parseCSVPath(text)
	}
	return nil, errors.New(`format "text" has no fields; the only paths are @ and $, the whole text`)
}

func (o Options) parseCSVPath(text string) (*Path, error) {
	if position, err := strconv.ParseUint(text, 10, 31); err == nil {
		if position == 0 {
			return nil, errors.New("CSV positions begin at 1")
		}
		return newJSONPath(text, jsonpath.Path{Steps: []jsonpath.Step{{Kind: jsonpath.Index, From: int(position) - 1}}}), nil
	}
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("a path into CSV is a header or a position from 1")
	}
	if strings.HasPrefix(text, "$[?") {
		return parseCSVFilter(text)
	}
	// Quotes let a header be digits, $ or @.
	if quoted, err := jsonpath.Parse(text); err == nil && text[0] == '[' && len(quoted.Steps) == 1 && quoted.Steps[0].Kind == jsonpath.Name {
		return newJSONPath(text, quoted), nil
	}
	return o.KeyPath(text), nil
}

func parseCSVFilter(text string) (*Path, error) {
	parsed, err := jsonpath.Parse(text)
	if err != nil {
		return nil, err
	}
	if len(parsed.Steps) != 1 || parsed.Steps[0].Typed {
		return nil, errors.New("a filter of CSV lines compares headers with text in quotes, like $[?@.type == 'V' && @.qty != '0'], and ends the path")
	}
	return newJSONPath(text, parsed), nil
}

var errCSVFilter = errors.New("in CSV a filter picks lines, so only `records` and `rows` can have one")

func (p *Path) isFilter() bool { return len(p.json) == 1 && p.json[0].Kind == jsonpath.Filter }

// KeyPath is the path of one literal key, element or header. In XML it finds
// an attribute where there is no such element, and in text the whole text.
func (o Options) KeyPath(key string) *Path {
	switch o.format() {
	case XML:
		return newXMLPath(key, xmltree.KeyPath(key))
	case Text:
		return newJSONPath(key, jsonpath.Path{})
	}
	return newJSONPath(key, jsonpath.Path{Steps: []jsonpath.Step{{Kind: jsonpath.Name, Name: key}}})
}

func newJSONPath(text string, parsed jsonpath.Path) *Path {
	p := &Path{json: parsed.Steps, route: selector.Path{Text: text, Absolute: parsed.Absolute, Up: parsed.Up}}
	for _, step := range parsed.Steps {
		p.route.Steps = append(p.route.Steps, selector.Step{JSON: step})
	}
	return p
}

func newXMLPath(text string, parsed *xmltree.Path) *Path {
	return &Path{xml: parsed, route: selector.Path{Text: text, Absolute: parsed.Absolute, Steps: xmlSteps(parsed.Steps)}}
}

func xmlSteps(steps []*xmltree.Step) (route []selector.Step) {
	for _, step := range steps {
		route = append(route, selector.Step{XML: step})
	}
	return route
}

// recordList says where in a document one pass finds its records.
type recordList struct {
	path     *Path // nil: the format's default
	optional bool
	whole    bool            // the document is the one record
	steps    []jsonpath.Step // JSON and NDJSON
	depth    int             // how many repeating levels the steps have
}

// records is the source's own list.
func (o Options) records() recordList {
	list := recordList{path: o.Records, optional: o.RecordsOptional, depth: 1}
	switch o.format() {
	case Text:
		return recordList{whole: true}
	case XML:
		if list.path == nil || len(list.path.xml.Steps) == 0 {
			list.path, _ = o.ParsePath("/*") // a valid path
		}
	case JSON, NDJSON:
		list.depth = 0
		if list.path != nil {
			for _, step := range selector.Repeating(list.path.route.Steps) {
				list.steps = append(list.steps, step.JSON)
			}
		}
		if len(list.steps) == 0 && o.format() == JSON {
			list.steps = []jsonpath.Step{{Kind: jsonpath.Items}}
		}
		for i := range list.steps {
			if list.steps[i].Many() {
				list.depth++
			}
		}
	}
	return list
}

// expected is, for each of l's steps, what s reads from the values that it selects.
func (l recordList) expected(s *selector.Selector) []jsonpath.Expected {
	all := make([]jsonpath.Expected, len(l.steps))
	level := 0
	for i := range l.steps {
		if l.steps[i].Many() {
			level++
			all[i] = s.Expected(level).Then(l.steps[i+1:])
		}
	}
	return all
}

// rowsAt is the list of a table whose rows path begins at the document.
func (o Options) rowsAt(rows *Path) recordList {
	if len(rows.route.Steps) == 0 {
		return recordList{whole: true}
	}
	o.Records, o.RecordsOptional = rows, true
	return o.records()
}

package format

import (
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/xmltree"
)

type xPaths struct{ lenient }

func (xPaths) parse(text string, namespaces map[string]string) (*Path, error) {
	parsed, err := xmltree.ParsePath(text, namespaces)
	if err != nil {
		return nil, err
	}
	return newXMLPath(text, parsed), nil
}

func (xPaths) key(name string) *Path { return newXMLPath(name, xmltree.KeyPath(name)) }

func newXMLPath(text string, parsed *xmltree.Path) *Path {
	return &Path{xml: parsed, route: selector.Path{Text: text, Absolute: parsed.Absolute, Steps: xmlSteps(parsed.Steps)}}
}

func xmlSteps(steps []*xmltree.Step) (route []selector.Step) {
	for _, step := range steps {
		route = append(route, selector.Step{XML: step})
	}
	return route
}

func (x xPaths) records(path *Path) recordList {
	if path == nil || len(path.xml.Steps) == 0 {
		path, _ = x.parse("/*", nil) // a valid path
	}
	return recordList{path: path, depth: 1}
}

func (xPaths) streamFinds(list recordList) error { return list.path.xml.CheckStreamedRecords() }

func (xPaths) streamAnswers(_ recordList, lookup *Path) bool { return lookup.xml.StreamsAsLookup() }

func (xPaths) streamServes(_ recordList, _ *selector.Table, p *Path) bool {
	return p.xml.StreamsAsField()
}

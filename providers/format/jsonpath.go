package format

import (
	"errors"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/selector"
)

type jsonPaths struct{ lenient }

func (jsonPaths) parse(text string, _ map[string]string) (*Path, error) { return parseJSONPath(text) }

func (jsonPaths) key(name string) *Path {
	return newJSONPath(name, jsonpath.Path{Steps: []jsonpath.Step{{Kind: jsonpath.Name, Name: name}}})
}

func parseJSONPath(text string) (*Path, error) {
	parsed, err := jsonpath.Parse(text)
	if err != nil {
		return nil, err
	}
	return newJSONPath(text, parsed), nil
}

func newJSONPath(text string, parsed jsonpath.Path) *Path {
	steps := each.Map(parsed.Steps, func(step jsonpath.Step) selector.Step { return selector.Step{JSON: step} })
	return &Path{json: parsed.Steps, route: selector.Path{Text: text, Absolute: parsed.Absolute, Up: parsed.Up, Steps: steps}}
}

func (jsonPaths) records(path *Path) recordList {
	if path == nil || len(path.json) == 0 {
		return recordList{path: path, steps: []jsonpath.Step{{Kind: jsonpath.Items}}, depth: 1}
	}
	list := recordList{path: path}
	for _, step := range selector.Repeating(path.route.Steps) {
		list.steps = append(list.steps, step.JSON)
		if step.Many() {
			list.depth++
		}
	}
	return list
}

// looksAhead reports whether step, at depth i on the way to the records, needs
// more of the document than a stream holds.
func (l recordList) looksAhead(step jsonpath.Step, i int) bool {
	return step.FromEnd() || step.Kind == jsonpath.Search || step.Kind == jsonpath.Filter && i < len(l.steps)-1
}

func (jsonPaths) streamFinds(list recordList) error {
	for i, step := range list.steps {
		if list.looksAhead(step, i) {
			return errors.New("a stream cannot search with .. or count from the end of an array, and can filter only the records themselves")
		}
	}
	return nil
}

func (jsonPaths) streamAnswers(list recordList, lookup *Path) bool {
	for i, step := range list.steps {
		if i == len(lookup.json) {
			return false
		}
		asked := lookup.json[i]
		if asked.Kind == jsonpath.Name && step.Kind == jsonpath.Name && asked.Name != step.Name {
			return true
		}
		isLast := asked.Kind == jsonpath.Index && asked.From == -1
		if !isLast && list.looksAhead(asked, i) {
			return false
		}
	}
	return true
}

func (jsonPaths) streamServes(list recordList, t *selector.Table, p *Path) bool {
	level, outside := t.Outside(&p.route)
	if !outside {
		return true
	}
	toRecords := list.steps
	for ; level > 0; toRecords = toRecords[1:] {
		if toRecords[0].Many() {
			level--
		}
	}
	for i, step := range p.json {
		if step.Kind != jsonpath.Name {
			return false
		}
		if toRecords[i].Kind != jsonpath.Name || toRecords[i].Name != step.Name {
			return toRecords[i].Kind == jsonpath.Name || toRecords[i].Kind == jsonpath.Items
		}
	}
	return false
}

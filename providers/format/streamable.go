package format

import (
	"errors"
	"fmt"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/xmltree"
)

func needsWhole(path string) error { return fmt.Errorf("%s: %w", path, xmltree.ErrNeedsWhole) }

// checkStream refuses the records and lookups that a stream cannot follow.
func (o Options) checkStream() error {
	list := o.records()
	if err := o.checkStreamedRecords(list); err != nil {
		return fmt.Errorf("`records` = %q cannot be streamed: %w", list.path, err)
	}
	for _, q := range o.questions() {
		if !o.streamAnswers(list, q.Path) {
			return needsWhole(q.String())
		}
	}
	return nil
}

func (o Options) checkStreamedRecords(list recordList) error {
	if o.format() == XML {
		return list.path.xml.CheckStreamedRecords()
	}
	for i, step := range list.steps {
		if o.format() == JSON && (step.FromEnd() || step.Kind == jsonpath.Search || step.Kind == jsonpath.Filter && i < len(list.steps)-1) {
			return errors.New("a stream cannot search with .. or count from the end of an array, and can filter only the records themselves")
		}
	}
	return nil
}

func (o Options) streamAnswers(list recordList, lookup *Path) bool {
	switch o.format() {
	case Text:
		return true
	case XML:
		return lookup.xml.CheckStreamedLookup() == nil
	case CSV, NDJSON:
		return len(lookup.json) > 0 && (lookup.json[0].Kind != jsonpath.Index || lookup.json[0].From >= -1)
	}
	for i, step := range list.steps {
		if i == len(lookup.json) {
			return false
		}
		asked := lookup.json[i]
		if asked.Kind == jsonpath.Name && step.Kind == jsonpath.Name && asked.Name != step.Name {
			return true
		}
		isLast := asked.Kind == jsonpath.Index && asked.From == -1
		if asked.FromEnd() && !isLast || asked.Kind == jsonpath.Search || asked.Kind == jsonpath.Filter && i < len(list.steps)-1 {
			return false
		}
	}
	return true
}

// streamServes reports whether a stream may be able to follow p from a row of
// t. What lies outside the record must also come before it, which only the
// document can tell.
func (o Options) streamServes(list recordList, t *selector.Table, p *Path) bool {
	if p.xml != nil {
		return p.xml.CheckStreamedField() == nil
	}
	level, outside := t.Outside(&p.route)
	if !outside || o.format() == NDJSON {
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

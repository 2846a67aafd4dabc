package format

import (
	"errors"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/schema"
)

// textFormat takes a whole document for one value.
type textFormat struct{}

func (textFormat) describe() description {
	return description{name: Text, Traits: Traits{Paths: NoPaths}, syntax: noPaths{}}
}

func (textFormat) contradicts(string) bool { return false }

func (textFormat) open(in content, _ Options) (reader, error) { return textReader(in.text), nil }

type textReader string

func (t textReader) walk(w *walk) error { return w.whole(string(t)) }

func (t textReader) lookup(q question) (schema.Raw, error) { return q.inText(string(t)), nil }

type noPaths struct{ lenient }

func (noPaths) parse(text string, _ map[string]string) (*Path, error) {
	if text != "$" && text != "@" {
		return nil, errors.New(`format "text" has no fields; the only paths are @ and $, the whole text`)
	}
	return parseJSONPath(text)
}

func (noPaths) key(name string) *Path    { return newJSONPath(name, jsonpath.Path{}) }
func (noPaths) records(*Path) recordList { return recordList{whole: true} }

func (noPaths) check(o Options) error {
	if o.Records != nil {
		return errors.New("`records` has no meaning for format \"text\"; remove it")
	}
	return nil
}

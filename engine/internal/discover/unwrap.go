package discover

import (
	"encoding/json"
	"strings"

	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

var markupNames = vocabularyOf("p div span ul ol table section article body")

// unwrap goes on to the document inside a string, if the first page has little else.
func (d *discovery) unwrap(first *firstPage) (err error) {
	outer := first.options.Format
	if strings.HasPrefix(first.text, `"`) && json.Valid([]byte(first.text)) { // JSON that was encoded twice
		outer = format.JSON
	}
	notation := outer.Notation()
	if !notation.Enveloped {
		return nil
	}
	around := list{notation: notation, document: notation.Parse(first.text)}
	if d.opts.Records != "" && listAt(notation, around.document, d.opts.Records).count > 0 {
		return nil
	}
	var w wrapper
	w.search(around.document, nil)
	if w.texts != 1 || w.fields > fewFields {
		return nil
	}
	around.path = w.path
	first.options.Unwrap, err = first.options.ParseForeignPath(outer, around.write(w.path))
	first.text, first.options.Format, first.around = w.text, w.format, &around
	d.Notes = append(d.Notes, "The document is the text at "+around.write(w.path)+", so the draft unwraps it.")
	return err
}

// A wrapper is what a search for a document inside a string has found.
type wrapper struct {
	texts, fields int // how many strings hold a document, and how much else there is
	path          tree.Path
	text          string
	format        format.Name
}

func (w *wrapper) search(n tree.Node, at tree.Path) {
	if inner := formatInside(n); inner != "" {
		w.texts++
		w.path, w.text, w.format = at, strings.TrimSpace(n.Value.Text), inner
		return
	}
	switch {
	case n.Kind == tree.Object && len(at) < listDepth:
		for member := range n.Children() {
			if w.texts < 2 && w.fields <= fewFields {
				w.search(member, at.To(member.Name))
			}
		}
	case n.Kind == tree.Array && isFilled(n), idWords.names(n.Name): // it has records of its own, or is one
		w.fields += 1 + fewFields
	case isOwnField(n):
		w.fields++
	}
}

// formatInside is the format of the records in a string, and empty for any other value.
func formatInside(n tree.Node) format.Name {
	const shortestTable = 3 // lines: prose may have two with a comma each
	if n.Value.Kind != schema.Text {
		return ""
	}
	text := strings.TrimSpace(n.Value.Text)
	inner, err := sniff(text, "", "")
	switch {
	case err != nil:
	case inner == format.XML:
		root := inner.Notation().Parse(text)
		if root.Kind == tree.Object && !markupNames.has(root.Name) {
			return inner
		}
	case inner == format.JSON && json.Valid([]byte(text)), inner == format.NDJSON:
		return inner
	case inner == format.CSV && !proseWords.names(n.Name) && strings.Count(text, "\n") >= shortestTable-1:
		return inner
	}
	return ""
}

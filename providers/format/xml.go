package format

import (
	"errors"
	"fmt"
	"io"

	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/xmltree"
	"github.com/decant/decant/providers/schema"
)

// xmlReader is an XML document held whole.
type xmlReader struct {
	document *xmltree.Node
	start    *excerpt
}

func newXMLReader(text string, start *excerpt) (*xmlReader, error) {
	document, err := xmltree.Parse(text)
	if err != nil {
		return nil, explainXML(err, start)
	}
	return &xmlReader{document, start}, nil
}

func explainXML(err error, start *excerpt) error {
	if errors.Is(err, xmltree.ErrInvalid) {
		return start.explain(err)
	}
	return err
}

func (r *xmlReader) lookup(p *Path) (schema.Raw, error) { return p.xml.First(r.document) }

func (r *xmlReader) walk(w *walk) error {
	w.matcher.Enter(0, selector.Position{}).XML(r.document)
	if w.list.whole {
		return w.record(Record{text: r.document.Markup()})
	}
	path := w.list.path.xml
	records, err := xmltree.Select(r.document, path.Steps)
	if err != nil {
		return fmt.Errorf("%s: %w", w.list.path, err)
	}
	indexes := map[*xmltree.Node]int{}
	for _, record := range records {
		if err := emitXML(w, record, indexes[record.Parent()]); err != nil {
			return err
		}
		indexes[record.Parent()]++
	}
	if len(records) > 0 || w.list.optional {
		return nil
	}
	hasParent, err := path.HasParent(r.document)
	if err == nil && (!hasParent || r.document.IsFault()) {
		return r.start.missing(w.list)
	}
	return err
}

func emitXML(w *walk, record *xmltree.Node, index int) error {
	spot := w.matcher.Enter(1, selector.Position{Index: index, Key: record.Name.Local, InObject: true})
	defer spot.Leave()
	spot.XML(record)
	return w.record(Record{text: record.Markup()})
}

// xmlStream is an XML document that is read one record at a time.
type xmlStream struct {
	answers
	text  io.Reader
	start *excerpt
}

func (s *xmlStream) walk(w *walk) error {
	var lookups []*xmltree.Path
	for _, p := range s.paths {
		lookups = append(lookups, p.xml)
	}
	stream, err := xmltree.NewStream(s.text, w.list.path.xml, w.outward, lookups)
	if err != nil {
		return err
	}
	hasRecords := false
	err = stream.Read(func(record *xmltree.Node, index int) error {
		if !hasRecords {
			w.matcher.Enter(0, selector.Position{}).XML(stream.Document())
		}
		hasRecords = true
		return emitXML(w, record, index)
	})
	if err != nil {
		return explainXML(err, s.start)
	}
	copy(s.values, stream.Answers)
	if !hasRecords && !w.list.optional && (!stream.SawParent || stream.Document().IsFault()) {
		return s.start.missing(w.list)
	}
	return nil
}

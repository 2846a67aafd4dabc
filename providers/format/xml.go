package format

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/xmltree"
	"github.com/decant/decant/providers/schema"
)

// xmlReader is an XML document held whole.
type xmlReader struct {
	document  *xmltree.Node
	path      string // of the source's records
	records   func() ([]*xmltree.Node, error)
	start     *excerpt
	complaint string
	bytes     int64 // about how much memory it takes
}

func newXMLReader(text string, o Options, start *excerpt) (*xmlReader, error) {
	list := o.records()
	// A lookup can unfold every record, so where a stream would do, all nodes count.
	budget := xmltree.Budget{Nodes: o.mostNodes(), Unfolded: o.readBy != nil && o.readBy.Streamable() && o.checkStream() == nil}
	whole, err := xmltree.Parse(text, list.path.xml, budget)
	if err != nil {
		return nil, explainXML(err, start)
	}
	document := whole.Document
	records := sync.OnceValues(func() ([]*xmltree.Node, error) { return xmltree.Select(document, list.path.xml.Steps) })
	return &xmlReader{document, list.path.String(), records, start, whole.Complaint, whole.Bytes}, nil
}

func explainXML(err error, start *excerpt) error {
	if errors.Is(err, xmltree.ErrInvalid) {
		return start.explain(err)
	}
	return err
}

func (r *xmlReader) lookup(q question) (schema.Raw, error) { return q.inXML().In(r.document) }

func (r *xmlReader) find(records *Path) ([]*xmltree.Node, error) {
	if records.String() == r.path {
		return r.records()
	}
	return xmltree.Select(r.document, records.xml.Steps)
}

func (r *xmlReader) walk(w *walk) error {
	w.matcher.Enter(0, selector.Position{}).XML(r.document)
	if w.list.whole {
		return w.record(Record{text: r.document.Markup()})
	}
	path := w.list.path.xml
	w.outline.complaint = r.complaint
	records, err := r.find(w.list.path)
	if err != nil {
		return fmt.Errorf("%s: %w", w.list.path, err)
	}
	indexes := map[uint32]int{}
	for _, record := range records {
		if err := emitXML(w, record, indexes[record.ParentID()]); err != nil {
			return err
		}
		indexes[record.ParentID()]++
	}
	if len(records) > 0 {
		return nil
	}
	hasParent, err := path.HasParent(r.document)
	if err != nil {
		return err
	}
	return withoutXMLRecords(w, hasParent && !r.document.IsFault(), r.start)
}

// withoutXMLRecords tells an empty list from a missing one.
func withoutXMLRecords(w *walk, hasParent bool, start *excerpt) error {
	if !hasParent && !w.list.optional {
		return start.missing(w.list)
	}
	w.found = hasParent
	w.outline.listed = hasParent && w.list.path.xml.NamesParent() && w.outline.complaint == ""
	return nil
}

func emitXML(w *walk, record *xmltree.Node, index int) error {
	spot := w.matcher.Enter(1, selector.Position{Index: index, Key: record.Name.Local, InObject: true})
	defer w.leave(spot, len(record.Markup()))
	w.outline.listed = w.outline.listed || !record.IsRoot()
	if len(record.Markup()) <= limit.RecordBytes { // else it is about to be refused
		spot.XML(record)
	}
	return w.record(Record{text: record.Markup()})
}

// xmlStream is an XML document that is read one record at a time.
type xmlStream struct {
	answers
	text      io.Reader
	mostNodes int
	start     *excerpt
}

func (s *xmlStream) walk(w *walk) error {
	var lookups []xmltree.Lookup
	for _, q := range s.questions {
		lookups = append(lookups, q.inXML())
	}
	stream, err := xmltree.NewStream(s.text, w.list.path.xml, w.outward, lookups)
	if err != nil {
		return err
	}
	stream.Bound(s.mostNodes, w.turn)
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
	w.outline.complaint = stream.Complaint()
	if hasRecords {
		return nil
	}
	return withoutXMLRecords(w, stream.SawParent && !stream.Document().IsFault(), s.start)
}

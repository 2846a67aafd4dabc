package format

import (
	"errors"
	"fmt"
	"sync"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/xmltree"
	"github.com/decant/decant/providers/schema"
)

type xmlFormat struct{}

func (xmlFormat) describe() description {
	return description{
		name: XML, resembles: looksLikeXML, syntax: xPaths{}, declaresEncoding: true, growth: 40,
		Traits: Traits{Paths: XPath, Argument: "namespaces", Streams: true, IsTree: true},
	}
}

func (xmlFormat) contradicts(head string) bool { return head[0] != '<' }

func (xmlFormat) open(in content, o Options) (reader, error) {
	if in.stream != nil {
		return &xmlStream{in, o.mostNodes()}, nil
	}
	list := o.records()
	// A lookup can unfold every record, so where a stream would do, all nodes count.
	budget := xmltree.Budget{Nodes: o.mostNodes(), Unfolded: o.readBy != nil && o.readBy.Streamable() && o.checkStream() == nil}
	whole, err := xmltree.Parse(in.text, list.path.xml, budget)
	if err != nil {
		return nil, explainXML(err, in.start)
	}
	records := sync.OnceValues(func() ([]*xmltree.Node, error) { return xmltree.Select(whole.Document, list.path.xml.Steps) })
	return &xmlReader{whole, list.path.String(), records, in.start}, nil
}

// xmlReader is an XML document held whole.
type xmlReader struct {
	xmltree.Whole
	path    string // of the source's records
	records func() ([]*xmltree.Node, error)
	start   *excerpt
}

func (r *xmlReader) memory() int64 { return r.Bytes }

func (q question) inXML() xmltree.Lookup {
	if q.condition == nil {
		return xmltree.Lookup{Path: q.xml}
	}
	return xmltree.Lookup{Path: q.xml, Accept: q.condition.Holds}
}

func explainXML(err error, start *excerpt) error {
	if errors.Is(err, xmltree.ErrInvalid) {
		return start.explain(err)
	}
	return err
}

func (r *xmlReader) lookup(q question) (schema.Raw, error) { return q.inXML().In(r.Document) }

func (r *xmlReader) find(records *Path) ([]*xmltree.Node, error) {
	if records.String() == r.path {
		return r.records()
	}
	return xmltree.Select(r.Document, records.xml.Steps)
}

func (r *xmlReader) walk(w *walk) error {
	w.matcher.Enter(0, selector.Position{}).XML(r.Document)
	if w.list.whole {
		return w.record(Record{text: r.Document.Markup()})
	}
	path := w.list.path.xml
	w.outline.complaint = r.Complaint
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
	hasParent, err := path.HasParent(r.Document)
	if err != nil {
		return err
	}
	return withoutXMLRecords(w, hasParent && !r.Document.IsFault(), r.start)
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
	content
	mostNodes int
}

func (s *xmlStream) walk(w *walk) error {
	var lookups []xmltree.Lookup
	for _, q := range s.questions {
		lookups = append(lookups, q.inXML())
	}
	stream, err := xmltree.NewStream(s.stream, w.list.path.xml, w.outward, lookups, s.mostNodes, &w.turn)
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
	w.outline.complaint = stream.Complaint()
	if hasRecords {
		return nil
	}
	return withoutXMLRecords(w, stream.SawParent && !stream.Document().IsFault(), s.start)
}

func looksLikeXML(head, _ string) bool { return head[0] == '<' }

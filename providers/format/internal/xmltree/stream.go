package xmltree

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/window"
	"github.com/decant/decant/providers/schema"
)

// partial is the state of an element outside the records that is still open,
// or some of whose content was dropped.
type partial struct {
	stream       *Stream
	open         bool
	holdsRecords bool
	keepsAll     bool       // it lies in an element that a path names
	isMentioned  bool       // a lookup names it or something in it
	asked        []nameTest // children that rows have already been made without
	latest       *Node      // the one record, or element around records, that is still held
	records      int
	dropped      []string // names of children that are no longer held
	keptBefore   int64
}

// ask notes that the children matching test are being read, now and for good.
func (p *partial) ask(test nameTest) error {
	if !p.open || len(p.dropped) > 0 && (test.local == "" || slices.Contains(p.dropped, test.local)) {
		return limit.ErrNeedsWhole
	}
	if !slices.Contains(p.asked, test) {
		p.asked = append(p.asked, test)
	}
	return nil
}

// Stream reads records one at a time. Around them it keeps only the latest
// record and the elements that some path names.
type Stream struct {
	// Answers are the values of the lookups, once Read has succeeded.
	Answers []schema.Raw
	// SawParent reports whether an element that records belong in was seen.
	SawParent bool

	*builder
	lookups   []Lookup
	settled   []bool   // by lookup
	answering bool     // what is held passes for the whole document
	lookedUp  mentions // by the lookups
	named     mentions // by any path
	pending   []*Node  // the open record, and records inside it
	kept      int64

	readsOutside bool
	beforeRecord uint32 // how many nodes were built before the open or latest record
	latestNodes  uint32 // how many of the latest record's are still held
}

// NewStream prepares to read the records at a path. Fields are the paths
// that will be followed from them to the outside. A record may have mostNodes
// nodes, unless that is 0, and a large one waits for turn.
func NewStream(r io.Reader, records *Path, fields []*Path, lookups []Lookup, mostNodes int, turn *limit.Turn) (*Stream, error) {
	pattern, err := records.pattern()
	if err != nil {
		return nil, err
	}
	s := &Stream{lookups: lookups, readsOutside: len(fields) > 0, SawParent: records.needsNoParent()}
	s.Answers, s.settled = make([]schema.Raw, len(lookups)), make([]bool, len(lookups))
	s.builder = newBuilder(window.New(r, turn))
	s.records, s.mostNodes, s.turn = pattern, mostNodes, turn
	s.document.partial = &partial{stream: s, open: true}
	// A SOAP fault is kept to tell it from a response without records.
	s.named, s.lookedUp = mentions{"Fault": true}, mentions{}
	for _, field := range fields {
		s.named.add(field)
	}
	for _, l := range lookups {
		s.named.add(l.Path)
		s.lookedUp.add(l.Path)
	}
	return s, nil
}

// Document is what has been kept.
func (s *Stream) Document() *Node { return s.document }

// Read hands over each record with its index among its parent's.
func (s *Stream) Read(record func(element *Node, index int) error) error {
	for {
		s.copies = len(s.pending) == 0
		element, started, err := s.next()
		switch {
		case err != nil:
		case element == nil:
			return s.answer(true)
		case started:
			err = s.started(element)
		default:
			err = s.ended(element, record)
		}
		if err != nil {
			return err
		}
	}
}

func (s *Stream) started(element *Node) error {
	state := s.innermost().states
	s.SawParent = s.SawParent || s.records.isParent(state)
	isRecord := s.records.isRecord(state)
	if len(s.pending) > 0 {
		if isRecord {
			s.pending = append(s.pending, element)
		}
		return nil
	}
	s.beforeRecord = element.order - 1
	s.released = s.beforeRecord - s.latestNodes
	around := element.parent.partial
	if slices.ContainsFunc(around.asked, func(t nameTest) bool { return t.matches(element) }) {
		return fmt.Errorf("a path reads <%s>, but one comes after records that were already loaded without it; remove `stream = true`", element.Name.Local)
	}
	if isRecord {
		s.pending = append(s.pending, element)
		for n := element.parent; n != nil && !n.partial.holdsRecords; n = n.parent {
			n.partial.holdsRecords, n.partial.keepsAll = true, false
		}
	} else {
		keepsAll := around.keepsAll || s.named.include(element) && !s.records.leadsOn(state)
		element.partial = &partial{stream: s, open: true, keptBefore: s.kept, keepsAll: keepsAll}
	}
	switch {
	case around.keepsAll:
	case isRecord || element.partial.keepsAll:
		s.keepFrom(s.innermost().start)
	default:
		s.keepFrom(s.offset())
	}
	return nil
}

func (s *Stream) ended(element *Node, record func(*Node, int) error) error {
	if len(s.pending) > 0 {
		if element != s.pending[0] {
			return nil
		}
		if err := s.deliver(record); err != nil {
			return err
		}
		return s.keepAsLatest(element)
	}
	state, around := element.partial, element.parent.partial
	if !around.keepsAll {
		s.keepFrom(s.offset())
	}
	state.open = false
	state.isMentioned = state.isMentioned || s.lookedUp.include(element)
	switch {
	case state.holdsRecords, around.latest != nil && around.latest.Name == element.Name:
		s.kept = state.keptBefore // it goes when the next one ends
		return s.replaceLatest(element, state.isMentioned)
	case state.keepsAll || !element.hasElements:
		element.partial = nil
	}
	if !state.keepsAll && !s.named.include(element) && !element.holds(nameTest{}.matches) {
		element.detach()
		return nil
	}
	around.isMentioned = around.isMentioned || state.isMentioned
	s.kept += nodeBytes
	if !element.hasElements {
		s.kept += int64(len(element.text))
		element.text = "" // not needed, and it would hold on to the window
	}
	if s.kept > limit.RecordBytes {
		return errors.New("the elements outside the records that paths name take more than the limit of 64 MiB")
	}
	return nil
}

// keepAsLatest keeps a record for paths that may yet read it, but of a large one
// that none can, only the element itself.
func (s *Stream) keepAsLatest(record *Node) error {
	isMentioned := s.lookedUp.includeAnyIn(record)
	s.latestNodes = s.nodes - s.beforeRecord
	if err := s.replaceLatest(record, isMentioned); err != nil {
		return err
	}
	if len(record.text) > longToken && !isMentioned && !s.readsOutside && record.parent != s.document {
		record.first, record.last, record.text, s.latestNodes = nil, nil, "", 0
	}
	return nil
}

func (s *Stream) deliver(record func(*Node, int) error) error {
	around := s.pending[0].parent.partial
	before := map[*Node]int{s.pending[0].parent: around.records} // records, by their parent
	for _, element := range s.pending {
		if s.records.filter != nil {
			passed, err := s.records.filter.Select(nil, element)
			if err != nil {
				return err
			}
			if len(passed) == 0 {
				continue
			}
		}
		if err := record(element, before[element.parent]); err != nil {
			return err
		}
		before[element.parent]++
	}
	around.records = before[s.pending[0].parent]
	s.pending = s.pending[:0]
	s.keepFrom(s.offset())
	return nil
}

// replaceLatest drops the sibling that was held before element. Lookups see
// element first, since it will be dropped in its turn.
func (s *Stream) replaceLatest(element *Node, isMentioned bool) error {
	if isMentioned {
		if err := s.answer(false); err != nil {
			return err
		}
	}
	around := element.parent.partial
	if previous := around.latest; previous != nil {
		previous.detach()
		const mostNames = 1000
		if len(around.dropped) < mostNames && !slices.Contains(around.dropped, previous.Name.Local) {
			around.dropped = append(around.dropped, previous.Name.Local)
		}
		// A path that leads outside may have found it, and rows go on reading that.
		if previous.partial == nil && !s.readsOutside {
			s.spare.put(previous)
		}
	}
	around.latest = element
	return nil
}

// answer tries the open lookups on what is held, as if that were the document.
func (s *Stream) answer(atEnd bool) error {
	s.answering = true
	defer func() { s.answering = false }()
	for i, l := range s.lookups {
		if s.settled[i] || !atEnd && l.awaitsEnd {
			continue
		}
		found, err := l.In(s.document)
		if err != nil {
			return err
		}
		s.settled[i] = found.Kind != schema.Missing
		if !s.settled[i] && asksForFirst.MatchString(l.outline) {
			// Once the first has been dropped, a later one would pass for it.
			first, _ := Lookup{Path: l.Path}.In(s.document) // it has just been followed
			s.settled[i] = first.Kind != schema.Missing
		}
		s.Answers[i] = schema.Raw{Kind: found.Kind, Text: strings.Clone(found.Text)}
	}
	return nil
}

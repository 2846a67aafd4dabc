package format

import (
	"errors"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/xmltree"
	"github.com/decant/decant/providers/schema"
)

// pass is the tables that read one list of records.
type pass struct {
	list     recordList
	rows     string // the path from the document, if these are not the source's records
	selector *selector.Selector
	outward  []*xmltree.Path // the XML paths that may leave the record

	// These are for when all paths have been added.
	expects func() []jsonpath.Expected // for each of list's steps
	plain   func() *pass               // finds the same records, and nothing in them

	spare sync.Pool // of *walk
}

func newPass(list recordList, rows string) *pass {
	p := &pass{list: list, rows: rows, selector: selector.New(list.depth)}
	p.expects = sync.OnceValue(func() []jsonpath.Expected { return list.expected(p.selector) })
	p.plain = sync.OnceValue(func() *pass { return &pass{list: list, selector: selector.New(list.depth), expects: p.expects} })
	return p
}

func (p *pass) isOwn() bool { return p.rows == "" }

// compiled returns the pass that o.readBy has over o's records, or nil.
func (o *Options) compiled() *pass {
	if o.readBy == nil {
		return nil
	}
	if by := &o.readBy.options; by.Format != o.Format || by.Records != o.Records || by.RecordsOptional != o.RecordsOptional {
		return nil
	}
	return o.readBy.find("")
}

// plainPass finds the source's records, and nothing in them.
func (o *Options) plainPass() *pass {
	if own := o.compiled(); own != nil {
		return own.plain()
	}
	p := newPass(o.records(), "")
	if o.readBy != nil && o.readBy.find("") != nil {
		shape := o.readBy.find("").selector
		p.expects = func() []jsonpath.Expected { return p.list.expected(shape) }
	}
	return p
}

// summary is what a walk of the source's records learns about a document.
type summary struct {
	outline outline
	tally
}

type tally struct {
	count   int
	largest int // the size of the largest record
	digest  uint64
	err     error
}

// visitor is whom a walk hands its records and rows. Either may be left out.
type visitor struct {
	tables    *Selector
	row       func(*Row) error
	done      func(Record) error
	isBounded bool // a row's values are limited
}

// walk is one pass over one document.
type walk struct {
	*pass
	*summary
	visitor
	expected []jsonpath.Expected // for each of list's steps
	matcher  *selector.Matcher
	turn     limit.Turn
	digests  bool
	found    bool // list is in the document
	stopped  bool // by the visitor, or by a record that it cannot be handed
}

func (p *pass) begin() *walk {
	w, isSpare := p.spare.Get().(*walk)
	if !isSpare {
		w = &walk{pass: p, expected: p.expects()}
		w.matcher = p.selector.NewMatcher(&w.turn)
	}
	w.summary = &summary{}
	return w
}

func (w *walk) end() {
	w.turn.End()
	if w.matcher.Reset() {
		*w = walk{pass: w.pass, expected: w.expected, matcher: w.matcher}
		w.spare.Put(w)
	}
}

// record counts a record that has just been matched, and hands it over.
func (w *walk) record(r Record) error {
	size := r.size()
	w.count++
	w.largest = max(w.largest, size)
	if w.digests {
		w.addToDigest(&r)
	}
	if w.done == nil && w.tables == nil {
		return nil
	}
	r.Number, r.held = w.count, max(size, w.turn.Arrived())
	r.selector, r.pass, r.matcher = w.tables, w.pass, w.matcher
	var err error
	if w.tables != nil {
		err = w.handRows(&r, size)
	}
	if err == nil {
		err = w.done(r)
	}
	w.stopped = err != nil
	return err
}

func (w *walk) handRows(r *Record, size int) error {
	if size > limit.RecordBytes && !w.list.whole {
		return fmt.Errorf("record %d: %w", r.Number, limit.ErrRecordBytes)
	}
	if r.flaw != nil {
		return nil //nolint:nilerr // the record has no rows, and takes its flaw to done
	}
	err := w.matcher.Rows(w.handRow)
	if err != nil && (errors.Is(err, limit.ErrRows) || errors.Is(err, limit.ErrRowBytes)) {
		return fmt.Errorf("record %d: %w", r.Number, err)
	}
	return err
}

func (w *walk) handRow(r *selector.Row) error {
	size := 0
	for i := range r.Values {
		size += len(r.Values[i].Text)
	}
	if size > limit.RecordBytes && w.isBounded {
		return limit.ErrRowBytes
	}
	return w.row((*Row)(r))
}

var digestSeed = maphash.MakeSeed()

func (w *walk) addToDigest(r *Record) {
	add := func(text string) {
		const odd = 0x9e3779b97f4a7c15 // so that the order of the records counts, and none is forgotten
		w.digest = (w.digest^w.digest>>32)*odd + maphash.String(digestSeed, text)
	}
	add(r.text)
	if r.text == "" {
		for _, field := range r.fields {
			add(field)
		}
	}
}

// A record of more bytes than this is let go before the next is read.
const largeRecord = 256 << 10

// leave ends a record.
func (w *walk) leave(record selector.Spot, size int) {
	record.Leave()
	if size > largeRecord {
		w.matcher.Forget()
	}
}

// whole makes a document's text its one record.
func (w *walk) whole(text string) error {
	w.matcher.Enter(0, selector.Position{}).Set(schema.Raw{Kind: schema.Text, Text: text})
	return w.record(Record{text: text})
}

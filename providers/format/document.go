package format

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/decant/decant/providers/schema"
)

// Document is one parsed input.
type Document struct {
	Entry    string // its name in an archive
	Streamed bool

	options *Options
	reader  reader
	scrub   func(string) string
	// envelope has what the text around an unwrapped document says.
	envelope *surroundings

	summarised atomic.Pointer[summary] // by a walk of the source's records; for a stream, as it begins

	mu    sync.Mutex
	lists []*pass // those that begin at the document and found their list
}

// reader is a document in one format.
type reader interface {
	// walk matches each record of w.list, and calls w.record after each.
	walk(w *walk) error
	lookup(q question) (schema.Raw, error)
}

// Select hands row the rows of each record, each before its children, and then
// hands done the record. A Row is valid during its call, its texts for good.
// Tables whose rows begin at the document have those as their records.
func (d *Document) Select(s *Selector, row func(*Row) error, done func(Record) error) error {
	for _, p := range s.passes {
		if d.Streamed && !p.isOwn() {
			return needsWhole(p.rows)
		}
		if err := d.read(p, visitor{tables: s, row: row, done: done, isBounded: d.options.isBounded()}); err != nil {
			return err
		}
	}
	return nil
}

// HadList reports, after Select, whether the document had the list of a
// projection whose Rows begin at the document, even empty or null.
func (d *Document) HadList(s *Selector, projection int) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return s.tables[projection].isRoot && slices.Contains(d.lists, s.tables[projection].pass)
}

// Records yields the text of each record, as Record.Text gives it.
func (d *Document) Records() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		err := d.read(d.options.plainPass(), visitor{done: func(r Record) error {
			if !yield(r.Text(), nil) {
				return errAbandoned
			}
			return nil
		}})
		if err != nil && !errors.Is(err, errAbandoned) {
			yield("", err)
		}
	}
}

var (
	errAbandoned = errors.New("the rest of the document was not read")
	errReadOnce  = errors.New("a streamed document can be read only once")
)

// read hands v the records of p, and keeps what that teaches about the document.
func (d *Document) read(p *pass, v visitor) error {
	w := p.begin()
	defer w.end()
	w.visitor, w.turn.Streamed = v, d.Streamed
	earlier := d.summarised.Load()
	w.digests = p.isOwn() && earlier == nil
	if d.Streamed && !d.summarised.CompareAndSwap(nil, w.summary) {
		return errReadOnce
	}
	err := d.reader.walk(w)
	switch {
	case !p.isOwn():
		d.noteList(p, err == nil && w.found)
	case d.Streamed && w.stopped:
		w.err = errAbandoned // the caller's own error is no fault of the document
	case d.Streamed:
		w.err = err
	case w.stopped, err != nil && v.tables != nil: // the fault may be that of a table's paths
	case earlier != nil:
		w.tally = earlier.tally
		d.summarised.Store(w.summary)
	default:
		w.err = err
		d.summarised.Store(w.summary)
	}
	return err
}

func (d *Document) noteList(p *pass, found bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if found && !slices.Contains(d.lists, p) {
		d.lists = append(d.lists, p)
	}
}

// readAll passes over the records, unless they have been read.
func (d *Document) readAll() *summary {
	if d.summarised.Load() == nil {
		_ = d.read(d.options.plainPass(), visitor{}) // kept in the summary
	}
	return d.summarised.Load()
}

// summary is that of the whole document, or of as much of a stream as has been read.
func (d *Document) summary() *summary {
	if d.Streamed && d.summarised.Load() == nil {
		return &summary{}
	}
	return d.readAll()
}

// Count is the number of records; of a streamed document, those read so far.
// A missing record list is reported here and by extraction, not by Open, so
// that conditions can be tested on an error sent with status 200.
func (d *Document) Count() (int, error) {
	read := d.summary()
	return read.count, read.err
}

// Digest identifies the records read, to tell a repeated page from a new one.
// It differs from one run of the program to the next.
func (d *Document) Digest() uint64 { return d.summary().digest }

// Lookup returns the first value at p, from the document's root. A streamed
// document answers for Options.Lookups, and first reads past any records left.
func (d *Document) Lookup(p *Path) (schema.Raw, error) { return d.ask(question{Path: p}) }

// Find returns the first of all the values at c's path that satisfies c, or a
// missing one. A streamed document answers for Options.Conditions.
func (d *Document) Find(c Condition) (schema.Raw, error) { return d.ask(question{c.Path, &c}) }

func (d *Document) ask(q question) (found schema.Raw, err error) {
	if q.foreign == "" || q.foreign == d.options.about().name {
		found, err = d.askOwn(q)
	}
	if err == nil && found.Kind == schema.Missing && d.envelope != nil {
		found, _ = d.envelope.lookup(q) // what it was not asked is missing
	}
	return found, err
}

func (d *Document) askOwn(q question) (schema.Raw, error) {
	if d.Streamed {
		if err := unlessMissing(d.readAll().err); err != nil {
			return schema.Raw{}, err
		}
	}
	found, err := d.reader.lookup(q)
	found.Text = strings.Clone(found.Text) // a token kept for later must not hold on to its page
	return found, err
}

// missingError is a document that was read to its end, and had no record list.
type missingError struct{ error }

func unlessMissing(err error) error {
	if _, ok := errors.AsType[*missingError](err); ok {
		return nil
	}
	return err
}

type emptyReader struct{}

func (emptyReader) walk(*walk) error                    { return nil }
func (emptyReader) lookup(question) (schema.Raw, error) { return schema.Raw{}, nil }

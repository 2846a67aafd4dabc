package format

import (
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/table"
	"github.com/decant/decant/providers/format/internal/xmltree"
	"github.com/decant/decant/providers/schema"
)

// Document is one parsed input.
type Document struct {
	Entry    string // its name in an archive
	Streamed bool

	options Options
	reader  reader
	scrub   func(string) string
	// envelope has what the text around an unwrapped document says.
	envelope surroundings

	outlined atomic.Pointer[outline] // set by any walk of the source's records

	lists sync.Map // the set of each *pass that begins at the document and found its list

	tallied sync.Once // guards what follows, which the first walk of the records sets
	count   int
	largest int // the size of the largest record
	digest  maphash.Hash
	err     error
}

// reader is a document in one format.
type reader interface {
	// walk matches each record of w.list, and calls w.record after each.
	walk(w *walk) error
	lookup(q question) (schema.Raw, error)
}

type walk struct {
	list     recordList
	expected []jsonpath.Expected // for each of list's steps
	paths    *selector.Selector
	matcher  *selector.Matcher
	outward  []*xmltree.Path // the XML paths that may leave the record
	record   func(Record) error
	ownList  bool // list is the source's records
	outline  outline
	found    bool // list is in the document
	turn     *limit.Turn
}

func newWalk(list recordList, paths, shape *selector.Selector) *walk {
	turn := new(limit.Turn)
	return &walk{list: list, expected: list.expected(shape), paths: paths, matcher: paths.NewMatcher(turn), turn: turn}
}

// leave ends a record. A large one is let go before the next is read.
func (w *walk) leave(record selector.Spot, size int) {
	const large = 256 << 10
	record.Leave()
	if size > large {
		w.matcher.Forget()
	}
}

// whole makes a document's text its one record.
func (w *walk) whole(text string) error {
	w.matcher.Enter(0, selector.Position{}).Set(schema.Raw{Kind: schema.Text, Text: text})
	return w.record(Record{text: text})
}

// Record is a record that has just been read.
type Record struct {
	Number int // from 1, within its document

	text   string
	fields []string
	table  *table.Table
	flaw   error

	selector *Selector
	pass     *pass
	matcher  *selector.Matcher
}

// IsOwn reports whether the record is one of the source's own list, rather than
// of a table whose rows begin at the document.
func (r Record) IsOwn() bool { return r.pass == nil || r.pass.rows == "" }

// Flaw is why a record gave no rows: it is a line that Options.KeepsRagged let through.
func (r Record) Flaw() error { return r.flaw }

var totalLabel = regexp.MustCompile(`(?i)^\s*((grand |sub-?)?totals?|sum|summe|gesamt(summe)?|totale|totaal|copyright|©|\(c\))($|[\s:])`)

// FooterAdvice names skip_footer if the record is a row that begins as footers do, and is otherwise empty.
func (r Record) FooterAdvice() string {
	first := slices.IndexFunc(r.fields, func(field string) bool { return field != "" })
	if first < 0 || !totalLabel.MatchString(r.fields[first]) {
		return ""
	}
	return table.FooterAdvice
}

// RowsPath reports whether a projection takes its rows from the record, and if
// so whether its Rows path was present there, even as an empty list or null, and
// whether it led to null. It answers only while Select hands the record over.
func (r Record) RowsPath(projection int) (serves, present, null bool) {
	serves = r.selector.tables[projection].pass == r.pass
	return serves, serves && r.matcher.Present[projection], serves && r.matcher.Null[projection]
}

// Complaint is Document.Complaint for the members or fields of a record in JSON or CSV.
func (r Record) Complaint(scrub func(string) string) string {
	var found outline
	if r.table != nil {
		found.complaint = tableComplaint(r.table.Header, r.fields)
	} else if r.selector.options.about().Paths == JSONPath && r.text != "" {
		found.noteObject(&jsonscan.Text{S: r.text}, 0, &jsonpath.Step{Kind: jsonpath.Items})
	}
	return (&excerpt{text: found.complaint, scrub: scrub}).String()
}

// HadList reports, after Select, whether the document had the list of a
// projection whose Rows begin at the document, even empty or null.
func (d *Document) HadList(s *Selector, projection int) bool {
	_, had := d.lists.Load(s.tables[projection].pass)
	return had && s.tables[projection].isRoot
}

// Replay hands row the record's rows again. It too works only while Select
// hands the record over.
func (r Record) Replay(row func(*Row) error) error {
	return r.matcher.Rows(func(found *selector.Row) error { return row((*Row)(found)) })
}

// Text is the record as it was written. A line of CSV is given as a JSON
// object, keyed by the header.
func (r Record) Text() string {
	if r.table != nil {
		return r.table.Object(r.fields)
	}
	return r.text
}

// Size is about how many bytes the record takes.
func (r Record) Size() int {
	size := len(r.text)
	for _, field := range r.fields {
		size += len(field)
	}
	return size
}

// Row is one row of a Projection, before conversion.
type Row struct {
	Table int        // the index of its Projection
	Index int        // its place in its array or object, from 0
	Key   schema.Raw // its name in its object
	// OuterKey is the Key of the repeating level around the row's own.
	OuterKey schema.Raw
	Values   []schema.Raw // one for each Field
	// Ambiguous lists the fields that match several different values with no
	// wildcard. Their value is an array of them.
	Ambiguous []int
	// Lacks lists the children of a Partial Projection whose Rows the record does not mention.
	Lacks []int
}

// Select hands row the rows of each record, each before its children, and then
// hands done the record. A Row is valid during its call, its texts for good.
// Tables whose rows begin at the document have those as their records.
func (d *Document) Select(s *Selector, row func(*Row) error, done func(Record) error) error {
	emit := func(r *selector.Row) error {
		size := 0
		for i := range r.Values {
			size += len(r.Values[i].Text)
		}
		if size > limit.RecordBytes && d.options.isBounded() {
			return limit.ErrRowBytes
		}
		return row((*Row)(r))
	}
	for _, p := range s.passes {
		if d.Streamed && p.rows != "" {
			return needsWhole(p.rows)
		}
		w := newWalk(p.list, p.selector, p.selector)
		w.outward, w.ownList = p.outward, p.rows == ""
		number := 0
		w.record = func(r Record) error {
			number++
			r.Number = number
			if r.Size() > limit.RecordBytes && !p.list.whole {
				return fmt.Errorf("record %d: %w", number, limit.ErrRecordBytes)
			}
			r.selector, r.pass, r.matcher = s, p, w.matcher
			if r.flaw != nil {
				return done(r)
			}
			if err := w.matcher.Rows(emit); errors.Is(err, limit.ErrRows) || errors.Is(err, limit.ErrRowBytes) {
				return fmt.Errorf("record %d: %w", number, err)
			} else if err != nil {
				return err
			}
			return done(r)
		}
		if err := d.walk(w); err != nil {
			return err
		}
		if w.found && !w.ownList {
			d.lists.Store(p, true)
		}
	}
	return nil
}

// Use runs do, during which a large document stays in memory. Texts that Select
// gives hold on to all of it, so they are best let go before do returns. It
// must not read another document.
func (d *Document) Use(do func() error) error {
	if large, ok := d.reader.(*largeReader); ok && !large.asStream && !large.streamsRecords {
		return large.use(func(reader) error { return do() })
	}
	return do()
}

// Records yields the text of each record, as Record.Text gives it.
func (d *Document) Records() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		err := d.walk(d.options.plainWalk(func(r Record) error {
			if !yield(r.Text(), nil) {
				return errAbandoned
			}
			return nil
		}))
		if err != nil && !errors.Is(err, errAbandoned) {
			yield("", err)
		}
	}
}

func (o Options) plainWalk(record func(Record) error) *walk {
	list := o.records()
	pathless := selector.New(list.depth)
	shape := pathless
	if o.readBy != nil && o.readBy.find("") != nil {
		shape = o.readBy.find("").selector
	}
	w := newWalk(list, pathless, shape)
	w.record, w.ownList = record, true
	return w
}

func (d *Document) walk(w *walk) error {
	if !d.Streamed {
		return d.read(w)
	}
	return d.tally(w)
}

func (d *Document) read(w *walk) error {
	w.turn.Streamed = d.Streamed
	defer w.turn.End()
	err := d.reader.walk(w)
	if w.ownList {
		d.outlined.Store(new(w.outline)) // a copy, since w holds on to the text
	}
	return err
}

var errAbandoned = errors.New("the rest of the document was not read")

var digestSeed = maphash.MakeSeed()

// tally counts and digests the records during w, unless that has been done.
func (d *Document) tally(w *walk) error {
	err := errors.New("a streamed document can be read only once")
	d.tallied.Do(func() {
		var stopped error
		d.digest.SetSeed(digestSeed)
		record := w.record
		w.record = func(r Record) error {
			d.count++
			d.largest = max(d.largest, r.Size())
			d.addToDigest(r.text)
			for _, field := range r.fields {
				d.addToDigest(field)
			}
			stopped = record(r)
			return stopped
		}
		err = d.read(w)
		d.err = err
		if stopped != nil {
			d.err = errAbandoned // the caller's own error is no fault of the document
		}
	})
	return err
}

func (d *Document) addToDigest(text string) {
	_, _ = d.digest.WriteString(text) // a hash never fails
	_ = d.digest.WriteByte(0)
}

func (d *Document) readAll() {
	_ = d.tally(d.options.plainWalk(func(Record) error { return nil })) // kept in d.err
}

// Count is the number of records; of a streamed document, those read so far.
// A missing record list is reported here and by extraction, not by Open, so
// that conditions can be tested on an error sent with status 200.
func (d *Document) Count() (int, error) {
	if !d.Streamed {
		d.readAll()
	}
	return d.count, d.err
}

// Digest identifies the records read, to tell a repeated page from a new one.
// It differs from one run of the program to the next.
func (d *Document) Digest() uint64 {
	if !d.Streamed {
		d.readAll()
	}
	return d.digest.Sum64()
}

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
	if err == nil && found.Kind == schema.Missing {
		found, _ = d.envelope.lookup(q) // what it was not asked is missing
	}
	return found, err
}

func (d *Document) askOwn(q question) (schema.Raw, error) {
	if d.Streamed {
		d.readAll()
		if err := unlessMissing(d.err); err != nil {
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

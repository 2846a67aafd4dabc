package format

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/internal/hold"
	"github.com/decant/decant/providers/schema"
)

// largeReader is a whole document that is in memory only while there is room
// for it, and is otherwise parsed again from its body when it is needed.
type largeReader struct {
	body    hold.Body // UTF-8
	options *Options
	scrub   func(string) string
	place   *limit.Place

	mu     sync.Mutex
	parsed reader

	// asStream says to read the body one record at a time, which needs no room.
	asStream bool
	// streamsRecords says the same of the source's records, where their paths allow it.
	streamsRecords bool
	answered       atomic.Pointer[answers] // the lookups, once a stream has passed them
}

// isLarge reports whether a document could take more memory than each of many may.
func (o Options) isLarge(body hold.Body) bool {
	return !body.IsAtHand() || body.Size*o.about().growth > 2*hold.InMemory
}

func newLargeReader(body hold.Body, o *Options, scrub func(string) string) *largeReader {
	r := &largeReader{body: body, options: o, scrub: scrub}
	// The room must not keep a document that nobody else does.
	self := weak.Make(r)
	r.place = limit.NewPlace(body.Size*max(1, o.about().growth), func() {
		if r := self.Value(); r != nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.parsed = nil
		}
	})
	return r
}

// isTable reports whether the records are rows, which are always read one at a time.
func (r *largeReader) isTable() bool { return r.options.about().Paths == Headers }

// check parses the document for the first time.
func (r *largeReader) check(doc *Document) error {
	if r.isTable() {
		r.asStream = true
		_, err := r.options.streamed(r.body.Reader(), r.scrub)
		return err
	}
	err := r.use(func(reader) error { return nil })
	if err == nil {
		r.streamsRecords = r.isCrowded(doc)
	}
	if !errors.Is(err, limit.ErrNodes) {
		return err
	}
	if cause := r.options.checkStream(); cause != nil {
		return tooLargeForATree(cause)
	}
	r.asStream = true
	return unlessMissing(doc.readAll().err)
}

// isCrowded reports whether the document leaves too little memory for the
// copies that are made of its largest record on the way to a database.
func (r *largeReader) isCrowded(doc *Document) bool {
	const copies = 4
	o := r.options
	if r.body.Size*(1+copies) < limit.RoomBytes || !o.about().Streams || o.about().streamFinds(o.records()) != nil {
		return false
	}
	read := doc.readAll()
	return read.err == nil && read.largest > limit.LargeRecord && read.largest <= limit.RecordBytes &&
		r.body.Size+copies*int64(read.largest) > limit.RoomBytes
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

func (r *largeReader) use(do func(reader) error) error {
	r.place.Enter()
	defer r.place.Leave()
	parsed, err := r.parse()
	if err != nil {
		return err
	}
	return do(parsed)
}

func (r *largeReader) parse() (reader, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.parsed != nil {
		return r.parsed, nil
	}
	parsed, err := r.options.wholeReader(r.body, r.scrub)
	if err != nil {
		return nil, err
	}
	if tree, isTree := parsed.(interface{ memory() int64 }); isTree {
		r.place.Shrink(tree.memory())
	}
	r.parsed = parsed
	return parsed, nil
}

func (r *largeReader) walk(w *walk) error {
	if r.streamsRecords && w.isOwn() && !w.selector.ReadsOutside() && len(w.outward) == 0 {
		return r.stream(w, answers{})
	}
	if !r.asStream || r.isTable() && (w.list.whole || w.selector.ReadsOutside()) {
		return r.use(func(parsed reader) error { return parsed.walk(w) })
	}
	if w.list.whole {
		return tooLargeForATree(needsWhole("$"))
	}
	if err := r.options.about().streamFinds(w.list); err != nil {
		return tooLargeForATree(err)
	}
	var questions []question
	if w.isOwn() && r.answered.Load() == nil {
		questions = r.options.questions()
	}
	asked := newAnswers(questions)
	err := r.stream(w, asked)
	if questions != nil && unlessMissing(err) == nil {
		r.answered.Store(&asked)
	}
	return err
}

func (r *largeReader) stream(w *walk, asked answers) error {
	in, err := r.options.streamed(r.body.Reader(), r.scrub)
	if err != nil {
		return err
	}
	in.answers, w.turn.Streamed = asked, true
	stream, err := r.options.Format.format().open(in, *r.options)
	if err == nil {
		err = stream.walk(w)
	}
	if errors.Is(err, limit.ErrNeedsWhole) {
		return tooLargeForATree(err)
	}
	return err
}

func (r *largeReader) lookup(q question) (found schema.Raw, err error) {
	if !r.asStream || r.isTable() && len(q.json) == 0 {
		err = r.use(func(parsed reader) error {
			found, err = parsed.lookup(q)
			return err
		})
		return found, err
	}
	if known := r.answered.Load(); known != nil && slices.ContainsFunc(known.questions, q.same) {
		return known.lookup(q)
	}
	if !r.options.about().streamAnswers(r.options.records(), q.Path) {
		return found, tooLargeForATree(needsWhole(q.String()))
	}
	asked, w := newAnswers([]question{q}), r.options.plainPass().begin()
	defer w.end()
	err = r.stream(w, asked)
	return asked.values[0], unlessMissing(err)
}

// tooLargeForATree explains why a stream's rules hold for a source that did not ask for one.
func tooLargeForATree(cause error) error {
	return fmt.Errorf("the XML passes the limit of 2,000,000 nodes held at once, so it can only be read as a stream is; "+
		"a `max_response_size` above 256 MiB lifts that limit. As a stream: %w", cause)
}

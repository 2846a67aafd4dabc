// Package extract turns records into typed rows of several tables, in one pass.
package extract

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/internal/serialdate"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// Output receives what an Extractor finds. An error from it ends the extraction.
type Output struct {
	// Rows is handed batches for source.Tables[table], valid until it returns.
	Rows func(table int, rows []providers.Row) error
	// Cursor, when set, is handed each record's cursor value. Tables without a key
	// take the record only if it is due. An error is dropped if the record is rejected.
	Cursor func(schema.Raw) (cursor.Standing, error)
	// Record, when set, is handed each of the source's own records, before the
	// cursor or a bad value can leave it out.
	Record func(format.Record)
	// Scan, when set, is handed every record, also those of tables whose rows begin at the document.
	Scan func(format.Record)
	// Bad, when set, is handed each value that does not fit before on_bad_row
	// applies. Returning nil there leaves the record out of a table that would fail.
	Bad func(*BadValue) error
	// Unloaded, when set, is handed the rows that a rejected record would have given a table
	// with on_missing. Only their keys are sure. rows is nil if a key cannot be read.
	Unloaded func(table int, rows []providers.Row) error
}

// Extractor extracts the documents of one control row, on one goroutine.
type Extractor struct {
	// Masked counts the values in which a credential was masked.
	Masked int64

	program *Program
	scope   providers.Scope
	out     Output
	nextID  int64
	matches []match    // by column.number
	statics []constant // by expression.number

	// These last for one document.
	origin    string
	scrub     func(string) string
	batches   *batches
	seen      []Seen // by table.index
	blanks    int64
	complaint string
	from1904  bool // it is a workbook in that date system

	// These last for one record.
	bad        []*BadValue
	standing   cursor.Standing
	badCursor  error
	recognised bool // a column matched in it
	outgrown   bool // its rows were too many to keep
	replaying  bool // those rows are being made a second time
}

// Start begins a control row. Row IDs rise from firstID.
func (p *Program) Start(scope providers.Scope, firstID int64, out Output) *Extractor {
	return &Extractor{
		program: p, scope: scope, out: out, nextID: firstID,
		matches: make([]match, p.columns), statics: make([]constant, p.expressions),
	}
}

// Extract has handed over all of doc's rows when it returns nil. After an
// error it can be called again; the caller discards what it was handed.
func (e *Extractor) Extract(doc providers.Document) error {
	return doc.Use(func() error { return e.extract(doc) })
}

func (e *Extractor) extract(doc providers.Document) error {
	e.scope.Response, e.origin, e.bad = doc.Response, doc.Origin, nil
	e.from1904 = doc.CountsFrom1904()
	e.standing, e.badCursor = 0, nil
	e.outgrown, e.recognised, e.blanks, e.complaint = false, false, 0, ""
	e.seen = make([]Seen, len(e.program.tables)) // the last document's may have been handed out
	for i := range e.matches {
		e.matches[i].inDocument = false
	}
	e.scrub = e.program.secrets.DataScrubber()
	for i := range e.statics {
		e.statics[i].known = e.statics[i].known && !e.statics[i].perDocument
	}
	e.batches = e.program.spare.Get().(*batches)
	defer func() {
		e.batches.reset()
		e.batches.forget()
		e.batches.fields.Values, e.batches.absent = nil, e.batches.absent[:0]
		e.program.spare.Put(e.batches)
		e.batches = nil
	}()
	if err := doc.Select(e.program.selector, e.row, e.endRecord); err != nil {
		return err
	}
	for _, t := range e.program.projected {
		if doc.HadList(e.program.selector, t.projection) {
			e.seen[t.index].HasRowsPath = true
		}
	}
	return e.flush()
}

func (e *Extractor) row(found *format.Row) error {
	switch {
	case found.Table < len(e.program.projected):
		return e.addRow(e.program.projected[found.Table], found)
	case e.out.Cursor == nil:
		return nil
	case len(found.Ambiguous) > 0:
		return fmt.Errorf("the cursor's path matches several values in one record: %s", e.shown(found.Values[0].Text))
	}
	raw := e.program.nullIf.Apply(found.Values[0])
	if e.from1904 && e.program.cursorCountsDays {
		raw.Text = serialdate.From1904(raw.Text)
	}
	standing, err := e.out.Cursor(raw)
	e.standing, e.badCursor = max(e.standing, standing), cmp.Or(e.badCursor, err)
	return nil
}

func (e *Extractor) endRecord(record format.Record) error {
	if record.Flaw() != nil {
		return e.endRagged(record)
	}
	e.noteRecord(&record)
	if e.out.Record != nil && record.IsOwn() {
		e.out.Record(record)
	}
	if e.out.Scan != nil {
		e.out.Scan(record)
	}
	if e.badCursor != nil && len(e.bad) == 0 {
		return e.badCursor
	}
	if e.outgrown {
		e.batches.discardRecord()
	}
	e.noteBlank(&record)
	if e.standing == cursor.Loaded || e.standing == cursor.Early {
		// Tables without a key would hold the record twice.
		e.dropRecord(func(t *table) bool { return IsKeyless(t.Table) })
		e.bad = slices.DeleteFunc(e.bad, func(bad *BadValue) bool { return IsKeyless(bad.Table) })
	}
	e.standing, e.badCursor = 0, nil
	if len(e.bad) > 0 {
		if err := e.setAside(record); err != nil {
			return err
		}
	}
	if e.outgrown {
		if err := e.replay(record); err != nil {
			return err
		}
	}
	return e.settle(record)
}

// Unmatched lists the columns, and the Fields, whose path no record so far has had.
func (e *Extractor) Unmatched() map[*config.Table][]*config.Column {
	unmatched := map[*config.Table][]*config.Column{}
	for _, t := range e.program.tables {
		for _, c := range slices.Concat(t.columns, t.fields) {
			if c.field >= 0 && !e.matches[c.number].ever {
				unmatched[t.Table] = append(unmatched[t.Table], c.Column)
			}
		}
	}
	return unmatched
}

// IsKeyless reports whether table would hold a record twice if it came twice.
func IsKeyless(table *config.Table) bool {
	return table.Parent == nil && !table.IsRejects && len(table.Key) == 0
}

// Package extract turns records into typed rows of several tables, in one pass.
package extract

import (
	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// Program is the compiled paths of a source's tables, shared by its workers.
type Program struct{}

// Compile merges the paths of source's tables, and of its cursor unless that
// is a token. Secrets are masked in messages before values are cut short.
func Compile(source *config.Source, secrets *secret.Set) (*Program, error) { panic("unbuilt") }

// Output receives what an Extractor finds. An error from it ends the extraction.
type Output struct {
	// Rows is handed batches for source.Tables[table], valid until it returns.
	Rows func(table int, rows []providers.Row) error
	// Cursor, when set, is handed each record's cursor value.
	Cursor func(schema.Raw) error
	// Bad, when set, is handed each value that does not fit before on_bad_row
	// applies. Returning nil there leaves the record out of a table that would fail.
	Bad func(*BadValue) error
}

// BadValue is a value that does not fit its column.
type BadValue struct {
	Table  *config.Table
	Column string
	Record int    // from 1, within its document
	Origin string // the document's
	Value  string // without secrets, cut short
	Reason error
}

func (b *BadValue) Error() string { panic("unbuilt") }

// Extractor extracts the documents of one control row, on one goroutine.
type Extractor struct{}

// Start begins a control row. Row IDs rise from firstID.
func (p *Program) Start(scope providers.Scope, firstID int64, out Output) *Extractor {
	panic("unbuilt")
}

// Extract has handed over all of doc's rows when it returns nil. After an
// error it can be called again; the caller discards what it was handed.
func (e *Extractor) Extract(doc providers.Document) error { panic("unbuilt") }

// Unmatched lists the columns whose path no record so far has had.
func (e *Extractor) Unmatched() map[*config.Table][]*config.Column { panic("unbuilt") }

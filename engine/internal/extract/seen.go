package extract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// Seen is what documents held for one table. That of a rejects table is zero.
type Seen struct {
	// Records counts where rows were looked for: records or, for a child, its
	// parent's rows other than deletions and those left out.
	Records int64
	// Rows counts what was found, before any was rejected or left out by a cursor.
	Rows      int64
	Deletions int64 // those of Rows for which delete_when held
	// LeftOut counts those of Rows that did not pass where, and Undecided those that lacked what it reads, with absent = "keep".
	LeftOut, Undecided int64
	Skipped            int64 // records all of whose rows were left out
	Failures           []Failure
	// Rejected counts the records that a bad value took out of this table and
	// its descendants. It is kept for a table without a parent.
	Rejected int64
	// HasRowsPath is whether any record had the rows path, even empty or null. For
	// rows that begin at the document, it is whether the document had it.
	HasRowsPath bool
	NullLists   int64 // records in which it was null
	// Declared are the columns that read a field, and Matched those of them
	// that some row had. A path like @, which always matches, is in neither. They are not to be changed.
	Declared, Matched []*config.Column
}

// Seen describes the latest document, for each of the source's tables in order.
func (e *Extractor) Seen() []Seen {
	all := e.seen
	if all == nil {
		all = make([]Seen, len(e.program.tables))
	}
	for _, t := range e.program.tables {
		seen := &all[t.index]
		if t.parent != nil {
			parent := all[t.parent.index]
			seen.Records = parent.Rows - parent.Deletions - parent.LeftOut
		}
		seen.Declared, seen.Matched = slices.Clip(t.declared), e.matchedOf(t)
	}
	return all
}

func (e *Extractor) matchedOf(t *table) (matched []*config.Column) {
	if !slices.ContainsFunc(t.named, func(c *column) bool { return !e.matches[c.number].inDocument }) {
		return slices.Clip(t.declared)
	}
	for _, c := range t.named {
		if e.matches[c.number].inDocument {
			matched = append(matched, c.Column)
		}
	}
	return matched
}

// match says where a column's path has had a value.
type match struct{ ever, inDocument bool }

func (e *Extractor) noteMatches(columns []column, found *format.Row) {
	for i := range columns {
		if c := &columns[i]; c.field >= 0 && found.Values[c.field].Kind != schema.Missing {
			e.noteMatch(c)
			e.batches.texts += len(found.Values[c.field].Text)
		}
	}
}

func (e *Extractor) noteMatch(c *column) {
	e.matches[c.number] = match{true, true}
	e.recognised = e.recognised || c.readsRecord
}

func (e *Extractor) noteRow(t *table, deletes bool) {
	if e.replaying {
		return
	}
	e.seen[t.index].Rows++
	if deletes {
		e.seen[t.index].Deletions++
	}
}

func (e *Extractor) noteRecord(record *format.Record) {
	for _, t := range e.program.projected {
		if serves, present, null := record.RowsPath(t.projection); serves {
			seen := &e.seen[t.index]
			seen.Records++
			if batch := &e.batches.tables[t.index]; batch.leftRow && !batch.keptRow {
				seen.Skipped++
			}
			if null {
				seen.NullLists++
			}
			seen.HasRowsPath = seen.HasRowsPath || present
		}
	}
}

// Plus is what s and other, of the same table, saw together.
func (s Seen) Plus(other Seen) Seen {
	s.Records += other.Records
	s.Rows += other.Rows
	s.Deletions += other.Deletions
	s.LeftOut += other.LeftOut
	s.Undecided += other.Undecided
	s.Skipped += other.Skipped
	s.Failures = addFailures(s.Failures, other.Failures)
	s.NullLists += other.NullLists
	s.Rejected += other.Rejected
	s.HasRowsPath = s.HasRowsPath || other.HasRowsPath
	if s.Declared == nil {
		s.Declared = other.Declared
	}
	for _, c := range other.Matched {
		if !slices.Contains(s.Matched, c) {
			s.Matched = append(slices.Clip(s.Matched), c)
		}
	}
	return s
}

// AllRejected reports whether there were records that where let through, and each was rejected.
func (s Seen) AllRejected() bool { return s.Rejected > 0 && s.Rejected+s.Skipped >= s.Records }

// RowsWarning says that no record had table's rows path, or is "".
func (s Seen) RowsWarning(table *config.Table) string {
	if s.Records == 0 || s.HasRowsPath || table.Rows == nil {
		return ""
	}
	return fmt.Sprintf("%s: no record had a value at the path of rows = %q, so none gave it a row. "+
		"decant plan -sample suggests the nearest paths", table.Address(), table.Rows)
}

// Blanks counts the latest document's own records that had no declared path of
// any table, and gives the error that the first such record to have one reports.
// A record like that gives no rows, unless it has a bad value and fails or is rejected.
func (e *Extractor) Blanks() (count int64, complaint string) { return e.blanks, e.complaint }

// readsRecord reports whether a match at path says something about the record.
func (p *Program) readsRecord(path *format.Path) bool {
	outside := path.FromDocument() && !p.traits.RootIsLine || strings.HasPrefix(path.String(), "..")
	return !outside && !path.IsWhole()
}

func (e *Extractor) noteBlank(record *format.Record) {
	recognised := e.recognised
	e.recognised = false
	if recognised || !record.IsOwn() || !e.lacksDeclaredPaths(record) {
		return
	}
	e.blanks++
	complaint := record.Complaint(e.program.secrets.Scrub)
	if e.complaint == "" {
		e.complaint = complaint
	}
	if complaint != "" && len(e.bad) == 0 {
		e.dropRecord(func(*table) bool { return true })
	}
}

// lacksDeclaredPaths is for a record in which no column matched.
func (e *Extractor) lacksDeclaredPaths(record *format.Record) bool {
	declared := false
	for _, t := range e.program.projected {
		serves, present, _ := record.RowsPath(t.projection)
		if serves && present && t.Rows != nil && !t.Rows.IsWhole() {
			return false
		}
		declared = declared || serves && t.declaresPath
	}
	return declared
}

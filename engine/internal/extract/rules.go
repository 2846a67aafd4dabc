package extract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// This file applies what a table says of whole rows: where, checks and absent.

// verdict is what where says of a row.
type verdict uint8

const (
	kept verdict = iota
	leftOut
	// undecided is for a partial record that lacks what where reads. It may update a stored row.
	undecided
)

// readFields hands the row to the table's expressions.
func (e *Extractor) readFields(t *table, found *format.Row) {
	e.batches.fields.Values, e.batches.fields.Ambiguous = found.Values, found.Ambiguous
	e.noteMatches(t.fields, found)
}

// sift tests where.
func (e *Extractor) sift(t *table, found *format.Row) verdict {
	e.batches.fields.ReadAbsent, e.batches.fields.NearMiss = false, ""
	result, err := t.Where.EvalRow(&e.scope, &e.batches.fields)
	if e.batches.fields.NearMiss != "" && result.Text != "true" {
		e.noteFailure(t, nil, fmt.Errorf("%q", e.shown(e.batches.fields.NearMiss)))
	}
	batch := &e.batches.tables[t.index]
	switch {
	case err != nil:
		e.noteBroken(t, "", "where", err) // the row is made all the same, for its key
	case result.Text == "true":
	case t.KeepAbsent && e.batches.fields.ReadAbsent:
		batch.keptRow = true
		e.noteLeftOut(t, false)
		return undecided
	default:
		e.noteMatches(t.columns, found) // or the record would seem to have none of them
		e.noteLeftOut(t, true)
		return leftOut
	}
	batch.keptRow = true
	return kept
}

func (e *Extractor) noteLeftOut(t *table, surely bool) {
	switch {
	case e.replaying:
	case surely:
		e.seen[t.index].LeftOut++
		e.batches.tables[t.index].leftRow = true
	default:
		e.seen[t.index].Undecided++
	}
}

// lacksKey reports whether a part of row's key could not be read.
func (t *table) lacksKey(row providers.Row) bool {
	for i := range t.columns {
		if t.columns[i].inKey && !row.Values[i].Valid {
			return true
		}
	}
	return false
}

// hasPicked reports whether where has just kept another row with row's key, which both take from
// around them, as a customer's addresses do. They are then no versions of each other, and the kept one stays.
func (t *table) hasPicked(b *batch, row providers.Row) bool {
	if t.rowHasKey || !b.keptRow || b.latest.Delete || b.latest.Values == nil {
		return false
	}
	for i := range t.columns {
		if t.columns[i].inKey && row.Values[i] != b.latest.Values[i] {
			return false
		}
	}
	return true
}

func (e *Extractor) testChecks(t *table) {
	for _, check := range t.checks {
		result, err := check.Condition.EvalRow(&e.scope, &e.batches.fields)
		if err == nil && result.Text != "false" {
			continue
		}
		if err == nil {
			err = errors.New(cmp.Or(check.Message, "its condition is false"))
		}
		if check.Warns {
			e.noteFailure(t, check, err)
		} else {
			e.noteBroken(t, "", fmt.Sprintf("check %q", check.Name), err)
		}
	}
}

// Failure is the rows that did not pass a check whose severity is "warning".
type Failure struct {
	// Check is nil for the rows that missed where by letter case or spaces alone. The Reason is then such a text.
	Check *config.Check
	Rows  int64
	// These are of the first.
	Record         int64
	Origin, Reason string
}

// Rule is what the rows failed, as messages name it, and why.
func (f Failure) Rule() (rule, reason string) {
	if f.Check == nil {
		return "where", f.Reason + " differs from the written text only in letter case or spaces. To ignore those, compare lower(trimspace(field(...)))"
	}
	return fmt.Sprintf("check %q", f.Check.Name), f.Reason
}

func (e *Extractor) noteFailure(t *table, check *config.Check, reason error) {
	if e.replaying {
		return
	}
	seen := &e.seen[t.index]
	i := slices.IndexFunc(seen.Failures, func(f Failure) bool { return f.Check == check })
	if i < 0 {
		i = len(seen.Failures)
		seen.Failures = append(seen.Failures, Failure{Check: check, Record: e.seen[t.family.index].Records + 1, Origin: e.origin, Reason: e.told(reason)})
	}
	seen.Failures[i].Rows++
}

// addFailures changes neither of its arguments.
func addFailures(earlier, later []Failure) []Failure {
	all := slices.Clone(earlier)
	for _, failure := range later {
		if i := slices.IndexFunc(all, func(f Failure) bool { return f.Check == failure.Check }); i >= 0 {
			all[i].Rows += failure.Rows
		} else {
			all = append(all, failure)
		}
	}
	return all
}

// noteAbsent marks a column, or after those a child, in the row's Absent.
func (e *Extractor) noteAbsent(t *table, place int) {
	for len(e.batches.absent) < len(t.columns)+len(t.children) {
		e.batches.absent = append(e.batches.absent, '0')
	}
	e.batches.absent[place] = '1'
}

// takeAbsent returns the Absent of the row just filled.
func (e *Extractor) takeAbsent(t *table, found *format.Row) string {
	for i, child := range t.children {
		if slices.Contains(found.Lacks, child.projection) {
			e.noteAbsent(t, len(t.columns)+i)
		}
	}
	absent := e.batches.fields.Keep(e.batches.absent)
	e.batches.absent = e.batches.absent[:0]
	return absent
}

// AbsentAt is the place of a child's list in the Absent of its parent's rows.
func AbsentAt(child *config.Table) int {
	place := len(child.Parent.Columns)
	for _, earlier := range child.Source.Tables[:slices.Index(child.Source.Tables, child)] {
		if earlier.Parent == child.Parent {
			place++
		}
	}
	return place
}

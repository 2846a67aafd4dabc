package extract

import (
	"strings"

	"github.com/decant/decant/providers/format"
)

// Blanks counts the latest document's own records that had no declared path of
// any table, and gives the error that the first such record to have one reports.
// A record like that gives no rows, unless it has a bad value and fails or is rejected.
func (e *Extractor) Blanks() (count int64, complaint string) { return e.blanks, e.complaint }

// readsRecord reports whether a match at path says something about the record.
func (p *Program) readsRecord(path *format.Path) bool {
	outside := path.FromDocument() && !p.traits.RootIsLine || strings.HasPrefix(path.String(), "..")
	return !outside && !path.IsWhole()
}

func (e *Extractor) noteBlank(record format.Record) {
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
		for i := range e.batches.tables {
			e.batches.tables[i].dropRecord()
		}
	}
}

// lacksDeclaredPaths is for a record in which no column matched.
func (e *Extractor) lacksDeclaredPaths(record format.Record) bool {
	declared := false
	for _, t := range e.program.projected {
		serves, present := record.RowsPath(t.projection)
		if serves && present && t.Rows != nil && !t.Rows.IsWhole() {
			return false
		}
		declared = declared || serves && t.declaresPath
	}
	return declared
}

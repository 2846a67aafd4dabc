package load

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/providers"
)

// contents is what a listing's documents have held so far. A copy of it is a
// snapshot to go back to.
type contents struct {
	seen    []extract.Seen           // for each table block; nil before the first document
	origin  string                   // of the first document
	rejects map[*config.Table]string // describes one row of each table of rejects

	failure         string // describes the first error that stood in place of records
	notReady        string // the origin of the first 202 without usable records
	acceptedRecords bool   // some 202 had records
	aside           string // describes the first error that stood beside a list
	hasGaps         bool   // beside such an error, a record or one of its lists was null
}

// noteReject makes a new map, as a snapshot may have the old one.
func (c *contents) noteReject(table *config.Table, example string) {
	rejects := map[*config.Table]string{}
	maps.Copy(rejects, c.rejects)
	rejects[table] = example
	c.rejects = rejects
}

// noteDocument adds the document just extracted to the listing's contents. It
// takes back the rows of one that holds no data, such as an error object.
func (f *fetcher) noteDocument(doc providers.Document, records int) {
	seen := f.extractor.Seen()
	fit := shapeOf(f.Source.Tables, seen)
	notReady, failure := "", ""
	switch {
	case f.isNotReady(doc, records, fit):
		notReady = doc.Origin
	case f.isError(doc, fit):
		failure = fmt.Sprintf("%s has an error in place of records: %s", doc.Origin, doc.Complaint())
	case f.isStray(doc, fit):
		failure = doc.Origin + " has none of the declared paths, so it is not taken for records. decant preview shows what the source answers"
	case f.isMessage(doc, fit):
		failure = fmt.Sprintf("%s has a message in place of records: %s", doc.Origin, doc.Message())
	default:
		f.contents.add(doc, records, seen)
		f.noteErrorsAmongRecords(doc, fit)
		return
	}
	if !fit.isOnlyKeptWhole() {
		f.rewind()
		if f.cursor != nil {
			f.tracker.BeginPage(doc.Response) // its word on the API's clock still counts
		}
	}
	f.contents.notReady = cmp.Or(f.contents.notReady, notReady)
	f.contents.failure = cmp.Or(f.contents.failure, failure)
}

// isNotReady reports whether doc is a 202 that has something other than records.
func (f *fetcher) isNotReady(doc providers.Document, records int, fit shape) bool {
	if doc.Response.Status != http.StatusAccepted || records == 0 {
		return false
	}
	if doc.Listed() {
		return fit.matchesNothing()
	}
	// A job's receipt may have an id and a status, as the records do.
	lacksAField := fit.mostRows <= 1 && fit.columnsFound < fit.columns
	return fit.fitsPoorly() || lacksAField && !f.mayBeDetail()
}

// isError reports whether doc has an error where its list should be.
func (f *fetcher) isError(doc providers.Document, fit shape) bool {
	if doc.Listed() || doc.Complaint() == "" || fit.readsError && (f.mayBeDetail() || fit.columns == 0) {
		return false
	}
	if fit.mostRows == 0 {
		hasEmptyList := fit.listsFound > 0 && fit.nullLists == 0
		return !hasEmptyList
	}
	return fit.fitsPoorly()
}

// isStray reports whether doc would give nothing but blank rows.
func (f *fetcher) isStray(doc providers.Document, fit shape) bool {
	if !fit.matchesNothing() || fit.columns == 0 {
		return false
	}
	// Real records may all lack one optional field.
	if doc.Listed() {
		return fit.columns > 1 && !fit.keepsWhole
	}
	return !f.mayBeDetail() && (fit.columns > 1 || !fit.keepsWhole)
}

// isMessage reports whether doc has a message and nothing that is asked for. It would
// otherwise pass for a record that is kept whole, or for an answer that leaves its empty list out.
func (f *fetcher) isMessage(doc providers.Document, fit shape) bool {
	hasData := fit.columnsFound+fit.listsFound > 0 || fit.deletions > 0 || fit.readsError || f.tracker.Values > f.before.tracker.Values
	if hasData || doc.Listed() || doc.Message() == "" || f.mayBeDetail() {
		return false
	}
	listsInDocument := func(table *config.Table) bool { return namesList(table) && table.Rows.FromDocument() }
	return fit.lists > 0 || slices.ContainsFunc(f.Source.Tables, listsInDocument) || f.cursor != nil && fit.mostRows > 0
}

// mayBeDetail reports whether a lone object is what the source expects, so that
// one without any declared path may be a record whose fields are all absent.
func (f *fetcher) mayBeDetail() bool {
	return f.Source.Control != nil && f.cursor == nil && f.pagination() == nil
}

// noteErrorsAmongRecords looks at a document whose rows are kept.
func (f *fetcher) noteErrorsAmongRecords(doc providers.Document, fit shape) {
	c := &f.contents
	blanks, inRecord := f.extractor.Blanks()
	if inRecord != "" {
		c.failure = cmp.Or(c.failure, fmt.Sprintf("%s has an error in place of a record: %s", doc.Origin, inRecord))
		return
	}
	// In a lone record, an error member is one of its fields.
	hasList := doc.Listed() || fit.listsFound > 0
	if !hasList || fit.readsError || doc.Complaint() == "" {
		return
	}
	c.aside = cmp.Or(c.aside, fmt.Sprintf("%s reports an error beside its records: %s", doc.Origin, doc.Complaint()))
	c.hasGaps = c.hasGaps || blanks > 0 || fit.nullLists > 0
}

func (c *contents) add(doc providers.Document, records int, seen []extract.Seen) {
	c.origin = cmp.Or(c.origin, doc.Origin)
	for block := range c.seen {
		seen[block] = c.seen[block].Plus(seen[block])
	}
	c.seen = seen
	if doc.Response.Status != http.StatusAccepted {
		return
	}
	// An API that always answers 202 ends its pages with an empty list.
	endsPages := c.acceptedRecords && doc.Listed()
	if records == 0 && !endsPages {
		c.notReady = cmp.Or(c.notReady, doc.Origin)
	}
	c.acceptedRecords = c.acceptedRecords || records > 0
}

// isBlank reports whether the listing had records, and none had any path of
// the table at block or of its children.
func (c *contents) isBlank(tables []*config.Table, block int) bool {
	if c.seen[block].Rows == 0 {
		// Some APIs leave an empty list out, so other tables must have found nothing either.
		all := shapeOf(tables, c.seen)
		return c.seen[block].Records > 0 && all.matchesNothing() && !all.keepsWhole
	}
	family := make([]extract.Seen, len(tables))
	for i, table := range tables {
		if table == tables[block] || table.Parent == tables[block] {
			family[i] = c.seen[i]
		}
	}
	fit := shapeOf(tables, family)
	if namesList(tables[block]) {
		fit.lists, fit.listsFound = fit.lists-1, fit.listsFound-1 // rows found the list, but that is no value
	}
	return fit.matchesNothing() && !fit.keepsWhole
}

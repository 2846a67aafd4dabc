package load

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/providers"
)

// contents is what a listing's documents have held so far. A copy of it is a
// snapshot to go back to.
type contents struct {
	seen        []extract.Seen // for each table block; nil before the first document
	origin      string         // of the first document
	firstReject string

	failure         string // describes the first error that stood in place of records
	notReady        string // the origin of the first 202 without usable records
	acceptedRecords bool   // some 202 had records
}

// shape is how well one document fits the declared tables.
type shape struct {
	declared, matched int // paths
	rows, deletions   int64
	keepsWhole        bool // a column takes the record as it is, so any record fits
	readsError        bool // a column takes the member that looks like a complaint
}

var errorMember = regexp.MustCompile(`(?i)\berrors?\b`)

func shapeOf(tables []*config.Table, all []extract.Seen) shape {
	var s shape
	for block, seen := range all {
		table := tables[block]
		if table.Parent == nil {
			s.rows += seen.Rows
			s.deletions += seen.Deletions
		}
		if table.Rows != nil && seen.Records > 0 {
			s.declared++
		}
		if table.Rows != nil && seen.HasRowsPath {
			s.matched++
			s.readsError = s.readsError || errorMember.MatchString(table.Rows.String())
		}
		if seen.Rows == 0 {
			continue
		}
		s.declared += len(seen.Declared)
		s.matched += len(seen.Matched)
		s.keepsWhole = s.keepsWhole || keepsWhole(table)
		for _, column := range seen.Matched {
			s.readsError = s.readsError || errorMember.MatchString(column.Path.String())
		}
	}
	return s
}

func keepsWhole(table *config.Table) bool {
	return slices.ContainsFunc(table.Columns, func(c *config.Column) bool { return c.Path != nil && c.Value == nil && c.Path.IsWhole() })
}

func (s shape) matchesNothing() bool {
	return s.declared > 0 && s.matched == 0 && s.deletions == 0 && !s.keepsWhole
}

// noteDocument adds the document just extracted to the listing's contents. It
// takes back the rows of one that holds no data, such as an error object.
func (f *fetcher) noteDocument(doc providers.Document, records int) {
	seen := f.extractor.Seen()
	fit := shapeOf(f.Source.Tables, seen)
	isAccepted := doc.Response.Status == http.StatusAccepted
	complaint := f.complaintOf(doc, records, fit)
	isStrayObject := !doc.Listed() && records > 0 && fit.matchesNothing() && (isAccepted || !f.mayBeDetail())

	switch {
	case isAccepted && (complaint != "" || fit.matchesNothing()):
		f.takeBackDocument(doc)
		f.contents.notReady = cmp.Or(f.contents.notReady, doc.Origin)
	case complaint != "":
		f.takeBackDocument(doc)
		f.contents.failure = cmp.Or(f.contents.failure, fmt.Sprintf("%s has an error in place of records: %s", doc.Origin, complaint))
	case isStrayObject:
		f.takeBackDocument(doc)
		f.contents.failure = cmp.Or(f.contents.failure, doc.Origin+" has one object in place of records, with none of the declared paths. "+
			"decant preview shows what the source answers")
	default:
		f.contents.add(doc, records, seen)
	}
}

// complaintOf is the error that doc reports, unless it also has real records.
func (f *fetcher) complaintOf(doc providers.Document, records int, fit shape) string {
	if fit.readsError || fit.deletions > 0 || records > 1 && fit.rows > 0 && !fit.matchesNothing() {
		return ""
	}
	// An error object may share a field or two with the records, such as an id or a code.
	fitsPoorly := 2*fit.matched < fit.declared && !fit.keepsWhole
	lacksList := !doc.Listed() && f.Source.Format.Records != nil && fit.matched == 0
	isOneOfList := doc.Listed() && fit.matched > 0
	if fit.rows == 0 || lacksList || fitsPoorly && !isOneOfList {
		return doc.Complaint()
	}
	return ""
}

// mayBeDetail reports whether a lone object is what the source expects, so that
// one without any declared path may be a record whose fields are all absent.
func (f *fetcher) mayBeDetail() bool {
	return f.Source.Control != nil && f.pagination() == nil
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
	if records == 0 && !(c.acceptedRecords && doc.Listed()) {
		c.notReady = cmp.Or(c.notReady, doc.Origin)
	}
	c.acceptedRecords = c.acceptedRecords || records > 0
}

func describeReject(rejects *config.Table, row providers.Row) string {
	text := func(name string) string {
		return row.Values[slices.IndexFunc(rejects.Columns, func(c *config.Column) bool { return c.Name == name })].Text
	}
	return fmt.Sprintf("from %s, has in column %q: %s", text("request"), text("column_name"), text("reason"))
}

// isBlank reports whether the listing had records, and none had any path of
// the table at block or of its children.
func (c *contents) isBlank(tables []*config.Table, block int) bool {
	if c.seen[block].Rows == 0 {
		// Some APIs leave an empty list out, so other tables must have found nothing either.
		return c.seen[block].Records > 0 && shapeOf(tables, c.seen).matchesNothing()
	}
	family := make([]extract.Seen, len(tables))
	for i, table := range tables {
		if table == tables[block] || table.Parent == tables[block] {
			family[i] = c.seen[i]
		}
	}
	fit := shapeOf(tables, family)
	if tables[block].Rows != nil {
		fit.declared, fit.matched = fit.declared-1, fit.matched-1 // rows found the list, but that is no value
	}
	return fit.matchesNothing()
}

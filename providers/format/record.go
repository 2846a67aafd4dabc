package format

import (
	"slices"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/table"
	"github.com/decant/decant/providers/schema"
)

// Record is a record that has just been read.
type Record struct {
	Number int // from 1, within its document

	text   string
	fields []string
	table  *table.Table
	flaw   error

	held     int // bytes that its values may keep in memory
	selector *Selector
	pass     *pass
	matcher  *selector.Matcher
}

// IsOwn reports whether the record is one of the source's own list, rather than
// of a table whose rows begin at the document.
func (r Record) IsOwn() bool { return r.pass == nil || r.pass.isOwn() }

// Flaw is why a record gave no rows: it is a line that Options.KeepsRagged let through.
func (r Record) Flaw() error { return r.flaw }

var totalLabel = lazy.Regexp(`(?i)^\s*((grand |sub-?)?totals?|sum|summe|gesamt(summe)?|totale|totaal|copyright|©|\(c\))($|[\s:])`)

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
	return quote(found.complaint, scrub)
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

// Size is about how many bytes the record takes. In a stream that includes
// what was passed over before it, which its texts may hold on to.
func (r Record) Size() int { return r.held }

func (r *Record) size() int {
	size := len(r.text)
	if size == 0 { // a row of a sheet
		for _, field := range r.fields {
			size += len(field)
		}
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

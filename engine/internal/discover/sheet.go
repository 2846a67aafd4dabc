package discover

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

const (
	topLines      = 200
	longestFooter = 20
	// mostLines bounds the time spent on the way to a footer.
	mostLines = 5 * peek.MostRecords
)

// A line is the fields of a row of a table, each named by its header.
type line = []tree.Node

// A sheet is the two ends of a table.
type sheet struct {
	top    []line
	end    []endLine // empty unless the whole table was read
	count  int
	sums   []float64 // of each column so far
	quoted bool      // some field is wrapped in quotes that were not taken off
}

type endLine struct {
	line
	hasSum bool // a field is the sum of those above it
}

// readSheet reads up to most records. It returns what came before an error, too.
func (f *firstPage) readSheet(ctx context.Context, o format.Options, most int) (*sheet, error) {
	s := &sheet{}
	o.KeepsRagged, o.SkipFooter = true, cmp.Or(o.SkipFooter, new(0)) // or a workbook would refuse its total
	err := f.reread(ctx, o, func(record string) bool {
		s.add(slices.Collect(tree.JSON(record).Children()))
		return s.count < most
	})
	if s.count == most || err != nil {
		s.end = nil
	}
	return s, err
}

func (s *sheet) add(fields line) {
	last := endLine{line: fields}
	for i, field := range fields {
		if i == len(s.sums) {
			s.sums = append(s.sums, 0)
		}
		text := field.Value.Text
		if n, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
			last.hasSum = last.hasSum || n != 0 && math.Abs(n-s.sums[i]) < 1e-9*math.Abs(n)
			s.sums[i] += n
		}
		s.quoted = s.quoted || len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"'
	}
	s.count++
	if len(s.top) < topLines {
		s.top = append(s.top, fields)
	}
	s.end = append(s.end[max(0, len(s.end)-longestFooter):], last)
}

// studyTable finds how a table is quoted, and where its records begin and end.
func (d *discovery) studyTable(ctx context.Context, first *firstPage) {
	s, err := first.readSheet(ctx, first.options, mostLines)
	if err != nil && d.Format == format.CSV { // any other error comes up again when the records are sampled
		s = d.mendQuotes(ctx, first)
	} else {
		notes := d.Notes
		d.draftFooter(first, s)
		if err == nil && d.Format == format.XLSX && first.refusesTotal(ctx) {
			first.options.SkipFooter, d.Notes = new(0), notes
			d.noteInDraft("The sheet has totals among its rows, and the draft loads them all as records. Leave them out with a filter in records.")
		}
	}
	if s.count == mostLines {
		d.noteInDraft("The table is too long for its end to be looked at. If that has a total or a notice, set skip_footer.")
	}
	if len(s.top) == 0 {
		return
	}
	asRecord := first.headerAsLine(ctx, s.top[0])
	rows := lowerHeaders(asRecord, s.top)
	verdict := judgeFirstLine(append([]line{asRecord}, s.top[rows:]...))
	switch {
	case d.opts.NoHeader || verdict == isRecord && rows == 0:
		first.options.Header = new(false)
		first.skipTo(ctx, asRecord)
		d.Notes = append(d.Notes, "The first line is taken for a record, not a header, so fields go by position.")
	case rows > 0:
		first.options.Header = new(true)
		if !first.skipTo(ctx, s.top[rows]) { // a row with one unit passes for a title
			first.options.Header = new(false)
			first.skipTo(ctx, s.top[rows])
		}
		d.setting.header.names = joinHeaders(asRecord, s.top[rows-1])
		d.noteInDraft(fmt.Sprintf("The header has %d rows, and the draft reads the last of them.", rows+1))
	case verdict == mayBeEither:
		d.noteInDraft(eitherNote)
	}
}

// refusesTotal reports whether a sheet that can be read with its totals cannot be as drafted.
func (f *firstPage) refusesTotal(ctx context.Context) bool {
	count := 0
	return f.reread(ctx, f.options, func(string) bool {
		count++
		return count < mostLines
	}) != nil
}

// mendQuotes reads a file whose quotes may be ordinary text: in its footer, or else throughout.
func (d *discovery) mendQuotes(ctx context.Context, first *firstPage) *sheet {
	unquoted := first.options
	unquoted.Quote = new(rune(0))
	plain, plainErr := first.readSheet(ctx, unquoted, mostLines)
	d.draftFooter(first, plain)
	s, err := first.readSheet(ctx, first.options, mostLines)
	if err == nil || plainErr != nil || plain.quoted {
		return s
	}
	first.options.Quote = unquoted.Quote
	d.Notes = append(d.Notes, "Its quotation marks are ordinary text, so the draft turns quoting off.")
	return plain
}

// headerAsLine gives the header that names a record's fields as it was written. The name of
// an empty one is its position, which may also be what a first record holds.
func (f *firstPage) headerAsLine(ctx context.Context, record line) line {
	var named line
	isPlain := true
	for i, field := range record {
		named = append(named, tree.Node{Value: schema.Raw{Kind: schema.Text, Text: field.Name}})
		isPlain = isPlain && field.Name != strconv.Itoa(i+1)
	}
	if isPlain {
		return named
	}
	o := f.options
	o.Header = new(false)
	s, _ := f.readSheet(ctx, o, topLines)
	for _, written := range s.top {
		isName := func(a, b tree.Node) bool {
			text := strings.TrimSpace(a.Value.Text)
			return text == b.Name || text == "" && countDigits(b.Name) == len(b.Name)
		}
		if len(written) >= len(record) && slices.EqualFunc(written[:len(record)], record, isName) {
			return written
		}
	}
	return named
}

func (f *firstPage) firstLine(ctx context.Context, skipRows int) line {
	o := f.options
	o.SkipRows = skipRows
	if s, _ := f.readSheet(ctx, o, 1); len(s.top) > 0 {
		return s.top[0]
	}
	return line{}
}

// skipTo skips as few rows as make record the first, and reports whether any number does.
func (f *firstPage) skipTo(ctx context.Context, record line) bool {
	const mostSkipped = 30
	for rows := range mostSkipped {
		if slices.Equal(textsOf(f.firstLine(ctx, rows)), textsOf(record)) {
			f.options.SkipRows = rows
			return true
		}
	}
	return false
}

// textsOf leaves out the empty fields at the end.
func textsOf(fields line) []string {
	texts := each.Map(fields, func(field tree.Node) string { return strings.TrimSpace(field.Value.Text) })
	for len(texts) > 0 && texts[len(texts)-1] == "" {
		texts = texts[:len(texts)-1]
	}
	return texts
}

// noValueWords stand in a record for a number that is not known.
var noValueWords = vocabularyOf("na nan n nil null none unknown missing pending tbd tba x")

// lowerHeaders counts the first records that are really further rows of the header.
func lowerHeaders(upper line, records []line) int {
	const most = 2
	for rows := min(most, len(records)-1); rows > 0; rows-- {
		isNot := func(lower line) bool { return !continuesHeader(upper, lower, records[rows:]) }
		if !slices.ContainsFunc(records[:rows], isNot) {
			return rows
		}
	}
	return 0
}

// continuesHeader reports whether lower has words, or nothing, above every column of numbers
// or dates. One such word alone may be a record's, unless the row above it groups columns.
func continuesHeader(upper, lower line, records []line) bool {
	named, columnNames, grouped := map[string]bool{}, 0, false
	above := each.Map(upper, func(field tree.Node) string { return field.Value.Text })
	for i, field := range lower[:min(len(lower), len(above))] {
		text, below := strings.TrimSpace(field.Value.Text), columnOf(records, i)
		grouped = grouped || i > 0 && (above[i] == "" || above[i] == above[i-1]) || text == "" && len(below) == len(records)
		isYear := year.MatchString(text) && !slices.ContainsFunc(below, year.MatchString)
		switch {
		case strings.Trim(text, "-.*?") == "":
		case !isTyped(below):
			if columnWords.names(text) && !slices.Contains(below, text) {
				columnNames++
			}
		case isYear && grouped:
			named[text] = true
		case isYear:
		case isTyped(append(below, text)), noValueWords.names(text), strings.ContainsAny(text, "<>"):
			return false
		default:
			named[text] = true
		}
	}
	return len(named) > 1 || len(named)+columnNames > 0 && grouped
}

// joinHeaders names the columns. The upper header is added where the lower is empty, repeated, or a unit or year.
func joinHeaders(upper, lower line) []string {
	names, below, group := make([]string, len(lower)), textsOf(lower), ""
	for i, field := range lower[:min(len(lower), len(upper))] {
		group = cmp.Or(upper[i].Value.Text, group)
		text := strings.TrimSpace(field.Value.Text)
		isRepeated := slices.Index(below, text) != i || slices.Contains(below[i+1:], text)
		names[i] = text
		if isRepeated || strings.IndexFunc(text, unicode.IsLetter) != 0 {
			names[i] = group + " " + text
		}
	}
	return names
}

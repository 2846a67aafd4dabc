package format

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/format/internal/complaint"
	"github.com/decant/decant/providers/format/internal/csvfile"
	"github.com/decant/decant/providers/format/internal/decode"
	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/table"
	"github.com/decant/decant/providers/format/internal/window"
	"github.com/decant/decant/providers/schema"
)

// tableReader reads any format that is rows of fields. A lookup reads the first
// record, and a condition all of them.
type tableReader struct {
	content
	read func(turn *limit.Turn) (*table.Table, error)

	keepsRagged bool
}

// next returns the next row, or nil at the end. A flaw is why that row has no values.
func (r *tableReader) next(file *table.Table) (fields []string, flaw, err error) {
	fields, err = file.Next()
	switch {
	case err == nil:
		return fields, nil, nil
	case fields != nil && r.keepsRagged && !errors.Is(err, csvfile.ErrMixedLineEnds):
		return fields, err, nil
	}
	return nil, nil, err
}

func (o Options) tableSettings() table.Settings {
	s := table.Settings{Header: o.Header, SkipRows: o.SkipRows, SkipFooter: o.SkipFooter, Names: headersOf(slices.Concat(o.Fields, testedBy(o.Records)))}
	for _, p := range o.Fields {
		if len(p.json) > 0 && p.json[0].Kind == jsonpath.Index {
			s.Positions = append(s.Positions, p.json[0].From)
		}
	}
	return s
}

// testedBy returns the fields that the filter at records reads, if there is one.
func testedBy(records *Path) (fields []*Path) {
	if records != nil && records.isFilter() {
		for _, field := range records.json[0].Tested {
			fields = append(fields, &Path{json: field})
		}
	}
	return fields
}

// lineFilter returns the test that a line of file must pass to be one of the records.
func lineFilter(file *table.Table, records *Path) (func(fields []string) bool, error) {
	if records == nil || !records.isFilter() {
		return func([]string) bool { return true }, nil
	}
	names := headersOf(testedBy(records))
	var places []int
	for _, name := range names {
		place, err := file.Locate(name)
		if err != nil {
			return nil, err
		}
		places = append(places, place)
	}
	var object []byte
	return func(fields []string) bool {
		object = append(object[:0], '{')
		for i, name := range names {
			if i > 0 {
				object = append(object, ',')
			}
			object = append(jsonscan.AppendQuoted(object, name), ':')
			object = jsonscan.AppendQuoted(object, fields[places[i]])
		}
		object = append(object, '}')
		return records.json[0].Passes(asText(object))
	}, nil
}

func headersOf(paths []*Path) (names []string) {
	for _, p := range paths {
		if len(p.json) > 0 && p.json[0].Kind == jsonpath.Name && !slices.Contains(names, p.json[0].Name) {
			names = append(names, p.json[0].Name)
		}
	}
	return names
}

func (r *tableReader) open(turn *limit.Turn) (*table.Table, error) {
	file, err := r.read(turn)
	return file, r.explain(err)
}

// lines shows the content with LF at the end of each line.
func (c content) lines(quoting decode.Quoting, turn *limit.Turn) *window.Window {
	switch {
	case c.stream != nil:
		return window.New(quoting.Lines(c.stream), turn)
	case quoting.HasCRLines(c.text):
		return window.New(quoting.Lines(strings.NewReader(c.text)), turn)
	}
	return window.Of(c.text)
}

func (r *tableReader) explain(err error) error {
	lacking, lacks := errors.AsType[*table.HeaderError](err)
	switch {
	case lacks && r.file == nil:
		return r.start.explain(err)
	case lacks && lacking.Nearest != "":
		return fmt.Errorf("%w. The nearest row is: %s", err, quote(lacking.Nearest, r.start.scrub))
	}
	return err
}

func locate(file *table.Table, step *jsonpath.Step) (int, error) {
	switch {
	case step.Kind == jsonpath.Name:
		return file.Locate(step.Name)
	case step.From >= len(file.Header):
		return 0, fmt.Errorf("%s has %d fields, so there is none at position %d; check the `csv` block's `delimiter` and `skip_rows`", file.Title(), len(file.Header), step.From+1)
	}
	return step.From, nil
}

func (r *tableReader) walk(w *walk) error {
	if w.list.whole {
		return w.whole(r.text)
	}
	file, err := r.open(&w.turn)
	if err != nil {
		return err
	}
	w.matcher.Enter(0, selector.Position{}).Set(schema.Raw{Kind: schema.Text, Text: r.text})
	spot, err := w.matcher.EnterLines(func(step *jsonpath.Step) (int, error) { return locate(file, step) })
	if err != nil {
		return r.explain(err)
	}
	passes, err := lineFilter(file, w.list.path)
	if err != nil {
		return r.explain(err)
	}
	w.found, w.outline.listed = true, true
	asked := each.Map(r.questions, func(q question) int { return placeOf(file, q) })
	for index := 0; ; index++ {
		fields, flaw, err := r.next(file)
		if fields == nil {
			return err
		}
		if flaw != nil {
			if err := w.record(Record{text: file.Written(), fields: fields, table: file, flaw: flaw}); err != nil {
				return err
			}
			continue
		}
		for i, place := range asked {
			if place >= 0 && r.values[i].Kind == schema.Missing {
				r.values[i] = r.questions[i].inText(fields[place])
			}
		}
		if index == 0 {
			w.outline.complaint = tableComplaint(file.Header, fields)
		}
		if !passes(fields) {
			continue
		}
		spot.Line(index, fields, file.Kinds())
		if spot.Wanted() {
			spot.Set(schema.Raw{Kind: schema.Nested, Text: file.Object(fields)})
		}
		record := Record{text: file.Written(), fields: fields, table: file}
		if err := w.record(record); err != nil {
			return err
		}
		if record.size() > largeRecord {
			spot.Set(schema.Raw{})
			w.matcher.Forget()
			clear(fields) // the parser would hold on to them while it reads the next line
		}
	}
}

func tableComplaint(header, fields []string) string {
	for i, name := range header[:min(len(header), len(fields))] {
		if complaint.IsName(name) && complaint.IsValue(fields[i]) {
			return name + ": " + fields[i][:min(len(fields[i]), maskedBytes)]
		}
	}
	return ""
}

// placeOf returns the field that q reads, or -1.
func placeOf(file *table.Table, q question) int {
	if len(q.json) > 0 {
		if i, err := locate(file, &q.json[0]); err == nil {
			return i
		}
	}
	return -1
}

func (r *tableReader) lookup(q question) (schema.Raw, error) {
	switch {
	case r.stream != nil:
		return r.answers.lookup(q)
	case len(q.json) == 0:
		return q.inText(r.text), nil
	}
	file, err := r.open(nil)
	if err != nil {
		return schema.Raw{}, err
	}
	place := placeOf(file, q)
	for {
		fields, flaw, err := r.next(file)
		if fields == nil || place < 0 {
			return schema.Raw{}, err
		}
		if flaw != nil {
			continue
		}
		if found := q.inText(fields[place]); found.Kind != schema.Missing {
			return found, nil
		}
	}
}

package format_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// fataler is a test, or one run of a property.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// query is a source with one table. A column that begins with + collects, and
// one that begins with = is a literal key.
type query struct {
	format.Options
	records, rows string
	columns       []string
	lookups       []string
	// conditions are a path each, then perhaps " is " and what it equals.
	conditions []string
}

func columns(paths ...string) []string { return paths }

func (q query) path(t fataler, text string) *format.Path {
	t.Helper()
	if text == "" {
		return nil
	}
	if key, isKey := strings.CutPrefix(text, "="); isKey {
		return q.KeyPath(key)
	}
	p, err := q.ParsePath(text)
	if err != nil {
		t.Fatalf("ParsePath(%q): %v", text, err)
	}
	return p
}

func (q query) streamed() query {
	q.Stream = true
	return q
}

func (q query) compile(t fataler) (format.Options, *format.Selector, error) {
	t.Helper()
	o := q.Options
	o.Records = q.path(t, q.records)
	table := format.Projection{Parent: -1, Rows: q.path(t, q.rows)}
	for _, text := range q.columns {
		text, collect := strings.CutPrefix(text, "+")
		p := q.path(t, text)
		o.Fields, table.Fields = append(o.Fields, p), append(table.Fields, format.Field{Path: p, Collect: collect})
	}
	for _, text := range q.lookups {
		o.Lookups = append(o.Lookups, q.path(t, text))
	}
	for _, text := range q.conditions {
		path, equals, _ := strings.Cut(text, " is ")
		o.Conditions = append(o.Conditions, format.Condition{Path: q.path(t, path), Equals: strings.Fields(equals)})
	}
	if err := o.Check(); err != nil {
		return o, nil, err
	}
	selector, err := o.NewSelector([]format.Projection{table})
	return o.ReadBy(selector), selector, err
}

// read returns a line for each row, with its values between bars, and then one for each lookup.
func (q query) read(t fataler, body string) (string, error) {
	t.Helper()
	return q.readInput(t, format.Input{Body: strings.NewReader(body)})
}

func (q query) readInput(t fataler, in format.Input) (string, error) {
	t.Helper()
	var lines []string
	err := q.each(t, in, func(row *format.Row) {
		var values []string
		for _, value := range row.Values {
			values = append(values, show(value))
		}
		for _, i := range row.Ambiguous {
			values[i] = "ambiguous" + values[i]
		}
		lines = append(lines, strings.Join(values, "|"))
	}, func(p *format.Path, found schema.Raw) { lines = append(lines, fmt.Sprintf("%s=%s", p, show(found))) })
	return strings.Join(lines, "\n"), err
}

func (q query) each(t fataler, in format.Input, row func(*format.Row), lookup func(*format.Path, schema.Raw)) error {
	t.Helper()
	o, selector, err := q.compile(t)
	if err != nil {
		return err
	}
	for doc, err := range format.Open(in, o) {
		if err != nil {
			return err
		}
		if err := doc.Select(selector, func(r *format.Row) error { row(r); return nil }, func(format.Record) error { return nil }); err != nil {
			return err
		}
		for _, p := range o.Lookups {
			found, err := doc.Lookup(p)
			if err != nil {
				return err
			}
			lookup(p, found)
		}
		for _, c := range o.Conditions {
			found, err := doc.Find(c)
			if err != nil {
				return err
			}
			lookup(c.Path, found)
		}
	}
	return nil
}

func show(value schema.Raw) string {
	switch value.Kind {
	case schema.Missing:
		return "-"
	case schema.Null:
		return "null"
	}
	return value.Text
}

// example is a body and the rows it gives, or a part of the error it gives.
type example struct {
	name  string
	query query
	body  string
	want  string
	fails string
	// unstreamable is a part of the error that a stream gives instead.
	unstreamable string
}

func (e example) run(t *testing.T, name format.Name) {
	t.Helper()
	t.Run(e.name, func(t *testing.T) {
		e.query.Format = name
		e.check(t, e.query, e.fails)
		if e.unstreamable != "" {
			e.fails = e.unstreamable
		}
		e.check(t, e.query.streamed(), e.fails)
	})
}

func (e example) check(t *testing.T, q query, fails string) {
	t.Helper()
	got, err := q.read(t, e.body)
	switch {
	case fails != "" && (err == nil || !strings.Contains(err.Error(), fails)):
		t.Errorf("stream=%v: got %q and the error %v; want an error with %q", q.Stream, got, err, fails)
	case fails == "" && (err != nil || got != e.want):
		t.Errorf("stream=%v: error %v, rows\n%s\nwant\n%s", q.Stream, err, got, e.want)
	}
}

func openOne(t fataler, body io.Reader, o format.Options) *format.Document {
	t.Helper()
	for doc, err := range format.Open(format.Input{Body: body}, o) {
		if err != nil {
			t.Fatalf("Open: %v", err)
		}
		return doc
	}
	t.Fatalf("Open yielded nothing")
	return nil
}

// repeated is a body that is never held whole.
func repeated(start, middle string, times int, end string) io.Reader {
	const perPiece = 64 << 10
	group := max(1, min(times, perPiece/len(middle)))
	piece := strings.Repeat(middle, group)
	parts := []io.Reader{strings.NewReader(start), strings.NewReader(strings.Repeat(middle, times%group))}
	for range times / group {
		parts = append(parts, strings.NewReader(piece))
	}
	return io.MultiReader(append(parts, strings.NewReader(end))...)
}

package format

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/decant/decant/providers/format/internal/complaint"
	"github.com/decant/decant/providers/format/internal/csvfile"
	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/schema"
)

// csvReader is CSV, held as text or arriving as a stream. A lookup reads the first record.
type csvReader struct {
	text     string
	stream   io.Reader
	answers  answers
	settings csvfile.Settings
	start    *excerpt
}

func (o Options) csvSettings() csvfile.Settings {
	return csvfile.Settings{
		Delimiter: o.Delimiter, Header: o.Header, SkipRows: o.SkipRows, Names: csvNames(o.Fields),
		ByPosition: slices.ContainsFunc(o.Fields, func(p *Path) bool { return len(p.json) > 0 && p.json[0].Kind == jsonpath.Index }),
	}
}

func csvNames(paths []*Path) (names []string) {
	for _, p := range paths {
		if len(p.json) > 0 && p.json[0].Kind == jsonpath.Name && !slices.Contains(names, p.json[0].Name) {
			names = append(names, p.json[0].Name)
		}
	}
	return names
}

func (r *csvReader) open() (*csvfile.Reader, error) {
	text := r.stream
	if text == nil {
		text = strings.NewReader(r.text)
	}
	file, err := csvfile.Open(text, r.settings)
	return file, r.explain(err)
}

func (r *csvReader) explain(err error) error {
	if header := (*csvfile.HeaderError)(nil); errors.As(err, &header) {
		return r.start.explain(err)
	}
	return err
}

func locate(file *csvfile.Reader, step *jsonpath.Step) (int, error) {
	switch {
	case step.Kind == jsonpath.Name:
		return file.Locate(step.Name)
	case step.From >= file.Width():
		return 0, fmt.Errorf("the CSV has %d fields, so there is none at position %d; check the `csv` block's `delimiter` and `skip_rows`", file.Width(), step.From+1)
	}
	return step.From, nil
}

func (r *csvReader) walk(w *walk) error {
	if w.list.whole {
		return w.whole(r.text)
	}
	file, err := r.open()
	if err != nil {
		return err
	}
	columns, err := w.matcher.Columns(func(step *jsonpath.Step) (int, error) { return locate(file, step) })
	if err != nil {
		return r.explain(err)
	}
	w.matcher.Enter(0, selector.Position{}).Set(schema.Raw{Kind: schema.Text, Text: r.text})
	w.outline.listed = true
	for index := 0; ; index++ {
		fields, err := file.Next()
		if fields == nil {
			return err
		}
		for i := 0; index == 0 && i < len(r.answers.paths); i++ {
			r.answers.values[i] = lookInFields(file, fields, r.answers.paths[i])
		}
		if index == 0 {
			w.outline.complaint = csvComplaint(file.Header(), fields)
		}
		spot := w.matcher.Enter(1, selector.Position{Index: index})
		if spot.CSV(columns, fields); spot.Wanted() {
			spot.Set(schema.Raw{Kind: schema.Nested, Text: file.Object(fields)})
		}
		if err := w.record(Record{fields: fields, csv: file}); err != nil {
			return err
		}
		spot.Leave()
	}
}

func csvComplaint(header, fields []string) string {
	for i, name := range header {
		if complaint.IsName(name) && complaint.IsValue(fields[i]) {
			return name + ": " + fields[i][:min(len(fields[i]), maskedBytes)]
		}
	}
	return ""
}

func lookInFields(file *csvfile.Reader, fields []string, p *Path) schema.Raw {
	if len(p.json) > 0 {
		if i, err := locate(file, &p.json[0]); err == nil {
			return schema.Raw{Kind: schema.Text, Text: fields[i]}
		}
	}
	return schema.Raw{}
}

func (r *csvReader) lookup(p *Path) (schema.Raw, error) {
	switch {
	case r.stream != nil:
		return r.answers.lookup(p)
	case len(p.json) == 0:
		return schema.Raw{Kind: schema.Text, Text: r.text}, nil
	}
	file, err := r.open()
	if err != nil {
		return schema.Raw{}, err
	}
	fields, err := file.Next()
	if fields == nil {
		return schema.Raw{}, err
	}
	return lookInFields(file, fields, p), nil
}

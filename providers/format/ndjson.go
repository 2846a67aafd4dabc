package format

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/decant/decant/providers/format/internal/decode"
	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/schema"
)

// ndjsonFormat is one JSON value on each line.
type ndjsonFormat struct{ jsonFormat }

func (ndjsonFormat) describe() description {
	return description{
		name: NDJSON, resembles: looksLikeNDJSON, syntax: linePaths{},
		Traits: Traits{Paths: JSONPath, Streams: true, RootIsLine: true, MayBeEmpty: true},
	}
}

// linePaths are JSONPath from a line, which a stream holds whole.
type linePaths struct{ jsonPaths }

func (p linePaths) records(path *Path) recordList {
	if path == nil || len(path.json) == 0 {
		return recordList{path: path}
	}
	return p.jsonPaths.records(path)
}

func (linePaths) streamFinds(recordList) error                         { return nil }
func (linePaths) streamServes(recordList, *selector.Table, *Path) bool { return true }

func (linePaths) streamAnswers(_ recordList, lookup *Path) bool {
	return len(lookup.json) > 0 && (lookup.json[0].Kind != jsonpath.Index || lookup.json[0].From >= -1)
}

type ndjsonReader struct {
	content
	checked bool
}

// open checks a text at once, and a stream as it is read.
func (ndjsonFormat) open(in content, _ Options) (reader, error) {
	r := &ndjsonReader{content: in}
	if in.stream != nil {
		return r, nil
	}
	err := r.values(nil, func(string, int) error { return nil })
	r.checked = true
	return r, err
}

func (r *ndjsonReader) check(line string, number int) error {
	if r.checked {
		return nil
	}
	_, err := jsonscan.Validate(strings.TrimRight(line, "\r\n"), -1)
	switch syntax, _ := errors.AsType[*jsonscan.SyntaxError](err); {
	case syntax != nil:
		syntax.Line = number
		return r.start.explain(fmt.Errorf("invalid NDJSON: %w", err))
	case !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case strings.HasSuffix(line, "\n"):
		return r.start.explain(fmt.Errorf("invalid NDJSON: line %d is not a whole value; for one value over many lines, set `format = \"json\"`", number))
	}
	return fmt.Errorf("the NDJSON is cut off in line %d: %w", number, io.ErrUnexpectedEOF)
}

// values visits the value on each line that has one.
func (r *ndjsonReader) values(turn *limit.Turn, visit func(value string, index int) error) error {
	in, index := r.lines(decode.Quoting{}, turn), 0
	for number, atEnd := 1, false; !atEnd; number++ {
		end, err := in.LineEnd(0)
		atEnd = err == io.EOF //nolint:errorlint // a reader's wrapped EOF is a failure
		if err != nil && !atEnd {
			return err
		}
		line := in.Text[:end]
		in.Drop(end)
		if value := strings.Trim(line, " \t\r\n"); value != "" {
			if err := r.check(line, number); err != nil {
				return err
			}
			if err := visit(value, index); err != nil {
				return err
			}
			index++
		}
	}
	return nil
}

func (r *ndjsonReader) walk(w *walk) error {
	if w.list.whole {
		return w.whole(r.text)
	}
	j := jsonWalk{pass: w, quiet: true}
	listless := false
	var line jsonscan.Text
	err := r.values(&w.turn, func(value string, index int) error {
		line.S = value
		for i, q := range r.questions {
			lookInLine(&r.answers.values[i], q, &line, index)
		}
		if index == 0 {
			noteLine(w, &line)
		}
		w.outline.listed = w.outline.listed || index > 0 && (len(w.list.steps) == 0 || w.list.steps[0].Many())
		spot := w.matcher.Enter(0, selector.Position{Index: index})
		defer w.leave(spot, len(value))
		if len(value) > limit.LargeRecord {
			defer func() { line.S = "" }() // no complaint is that long
		}
		spot.JSON(&line, 0)
		switch {
		case len(w.list.steps) > 0:
		case value[0] == '[' && spot.WantsMembers():
			return fmt.Errorf("record %d is an array, which has no named fields; set `format = \"json\"`, or `records = \"$[*]\"`", index+1)
		default:
			return w.record(Record{text: value})
		}
		j.found, j.line = false, index
		j.descend(&line, 0, w.list.steps, 1)
		listless = listless || !j.found
		return j.err
	})
	if line.S != "" {
		noteLine(w, &line)
	}
	if err == nil && listless && !w.list.optional {
		return r.start.missing(w.list)
	}
	return err
}

// noteLine looks for a complaint on the way to a line's records. An error is
// the whole answer or breaks it off, so the first and last lines are enough.
func noteLine(w *walk, line *jsonscan.Text) {
	at := 0
	for _, step := range w.list.steps {
		w.outline.noteObject(line, at, &step)
		if step.Many() || step.Each(line, at, func(c jsonpath.Child) bool { at = c.Start; return false }) {
			return
		}
	}
	w.outline.noteObject(line, at, &jsonpath.Step{Kind: jsonpath.Items})
}

// lookInLine keeps the first answer to q. An index at the start of its path picks the line.
func lookInLine(found *schema.Raw, q question, line *jsonscan.Text, index int) {
	steps := q.json
	if len(steps) > 0 && steps[0].Kind == jsonpath.Index {
		if steps[0].From == -1 || steps[0].From == index {
			*found = q.inJSON(line, 0, steps[1:])
		}
	} else if found.Kind == schema.Missing {
		*found = q.inJSON(line, 0, steps)
	}
}

func (r *ndjsonReader) lookup(q question) (found schema.Raw, err error) {
	switch {
	case r.stream != nil:
		return r.answers.lookup(q)
	case len(q.json) == 0:
		return q.inText(r.text), nil
	case q.json[0].Kind == jsonpath.Index && q.json[0].From < -1:
		return found, fmt.Errorf("%s: of NDJSON lines counted from the end, only the last can be read", q)
	}
	var line jsonscan.Text
	err = r.values(nil, func(value string, index int) error {
		line.S = value
		lookInLine(&found, q, &line, index)
		return nil
	})
	return found, err
}

func looksLikeNDJSON(head, label string) bool {
	line, rest, _ := strings.Cut(head, "\n")
	_, err := jsonscan.Validate(line, -1)
	hasLines := rest != "" || strings.Contains(label, "ndjson") || strings.Contains(label, ".jsonl")
	return beginsAsJSON(head, label) && hasLines && err == nil
}

package format

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/schema"
)

type jsonFormat struct{}

func (jsonFormat) describe() description {
	return description{name: JSON, resembles: looksLikeJSON, Traits: Traits{Paths: JSONPath, Streams: true, IsTree: true}, syntax: jsonPaths{}}
}

func (jsonFormat) contradicts(head string) bool { return head[0] == '<' }

// jsonReader is a JSON document held whole.
type jsonReader struct {
	text  jsonscan.Text
	root  int
	start *excerpt
}

func (jsonFormat) open(in content, o Options) (reader, error) {
	if in.stream != nil {
		return &jsonStream{content: in}, nil
	}
	valid, err := jsonscan.Validate(in.text, len(o.records().steps))
	switch syntax, _ := errors.AsType[*jsonscan.SyntaxError](err); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, jsonscan.CutError(len(in.text))
	case syntax != nil && syntax.Column == 1 && syntax.Line > 1 && syntax.Found == '{':
		return nil, in.start.explain(fmt.Errorf("invalid JSON: %w; %s", err, ndjsonAdvice))
	case syntax != nil:
		return nil, explainInvalidJSON(in.start, fmt.Errorf("invalid JSON: %w", err))
	case err != nil:
		return nil, err
	}
	return &jsonReader{text: valid, root: jsonscan.Space(in.text, 0), start: in.start}, nil
}

// explainInvalidJSON blames the format if the document does not even begin as records in JSON would.
func explainInvalidJSON(start *excerpt, err error) error {
	if head := strings.TrimSpace(start.text); head != "" && !beginsAsJSON(head, "") {
		err = fmt.Errorf("%w; if the document is in another format, such as CSV, name that in `format`", err)
	}
	return start.explain(err)
}

const ndjsonAdvice = "for one value on each line, set `format = \"ndjson\"`"

func (r *jsonReader) lookup(q question) (schema.Raw, error) {
	if len(q.json) == 0 {
		return q.keeps(r.whole()), nil
	}
	return q.inJSON(&r.text, r.root, q.json), nil
}

// whole keeps the white space around an object or array.
func (r *jsonReader) whole() schema.Raw {
	if opener := r.text.S[r.root]; opener == '{' || opener == '[' {
		return schema.Raw{Kind: schema.Nested, Text: r.text.S}
	}
	return jsonscan.Raw(r.text.S[r.root:r.text.End(r.root)])
}

func (r *jsonReader) walk(w *walk) error {
	document := w.matcher.Enter(0, selector.Position{})
	document.JSON(&r.text, r.root)
	if w.list.whole {
		document.Set(schema.Raw{Kind: schema.Text, Text: r.text.S})
		return w.record(Record{text: r.text.S})
	}
	document.Set(r.whole())
	j := jsonWalk{pass: w}
	j.descend(&r.text, r.root, w.list.steps, 1)
	if j.err == nil && !j.found && !w.list.optional {
		return r.start.missing(w.list)
	}
	return j.err
}

// jsonWalk follows the steps to the records through JSON that is held whole:
// a document, a line of NDJSON, or one value of a stream.
type jsonWalk struct {
	pass    *walk
	current jsonscan.Text // the record
	found   bool          // the first repeating step met a list
	quiet   bool          // complaints are not looked for
	line    int           // of NDJSON, from 0
	emitted int
	err     error
}

// noteList notes whether step is about to repeat over a real list.
func (j *jsonWalk) noteList(step *jsonpath.Step, opener byte) {
	keyed := opener == '{' && step.Kind != jsonpath.Items && j.pass.outline.complaint == ""
	if step.Many() && step.Kind != jsonpath.Search && (opener == '[' || keyed) {
		j.pass.outline.listed = true
	}
}

func (j *jsonWalk) descend(t *jsonscan.Text, at int, steps []jsonpath.Step, level int) bool {
	step := &steps[0]
	if level == 1 && !j.quiet {
		j.pass.outline.noteObject(t, at, step)
	}
	lone := step.Many() && step.IsLone(t, at, j.pass.expected[len(j.pass.list.steps)-len(steps)])
	if !lone {
		j.noteList(step, t.S[at])
	}
	if step.Many() && step.Kind != jsonpath.Search {
		j.found = j.found || lone || isList(step, t.S[at], j.pass.list)
		if !j.found {
			return true
		}
		j.pass.found = true
	}
	visit := func(c jsonpath.Child) bool {
		switch {
		case !step.Many():
			return j.descend(t, c.Start, steps[1:], level)
		case len(steps) == 1:
			j.err = j.emit(t.S[c.Start:c.End], level, c)
			return j.err == nil
		}
		around := j.pass.matcher.Enter(level, c)
		defer around.Leave()
		around.JSON(t, c.Start)
		return j.descend(t, c.Start, steps[1:], level+1)
	}
	if !lone {
		return step.Each(t, at, visit)
	}
	only := jsonpath.Child{Start: at, End: t.End(at)}
	if len(steps) == len(j.pass.list.steps) {
		only.Index = j.line
	}
	return !step.Passes(t.S[only.Start:only.End]) || visit(only)
}

// isList reports whether a repeating step can apply to the value that begins
// with opener. Null is a list without records.
func isList(step *jsonpath.Step, opener byte, list recordList) bool {
	return step.Many() && (opener == '[' || opener == 'n' || opener == '{' && step.Kind != jsonpath.Slice || list.path == nil)
}

func (j *jsonWalk) emit(record string, level int, at jsonpath.Child) error {
	j.emitted++
	j.current.S = record
	spot := j.pass.matcher.Enter(level, at)
	spot.JSON(&j.current, 0)
	err := j.pass.record(Record{text: record})
	j.current.S = ""
	j.pass.leave(spot, len(record))
	return err
}

func looksLikeJSON(head, label string) bool {
	return beginsAsJSON(head, label) && !looksLikeNDJSON(head, label)
}

func beginsAsJSON(head, label string) bool {
	return head[0] == '{' || head[0] == '[' && !strings.Contains(label, "csv")
}

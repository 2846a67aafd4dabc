package rest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// answer is a response as conditions see it.
type answer struct {
	header   http.Header
	document *format.Document // nil when the body is empty or was not parsed
	// in, when set, gives fail_when, retry_when and ignore_when the body in the format of their path, or nil.
	in func(format.Name) *format.Document
}

func (a answer) value(path *format.Path, header string) (schema.Raw, error) {
	if path != nil && a.document != nil {
		return a.document.Lookup(path)
	}
	if values := a.header.Values(header); path == nil && len(values) > 0 {
		return schema.Raw{Kind: schema.Text, Text: values[0]}, nil
	}
	return schema.Raw{}, nil
}

func (a answer) test(c format.Condition) (found schema.Raw, holds bool, err error) {
	found, err = a.value(c.Path, c.Header)
	return found, err == nil && found.Kind != schema.Missing && c.Holds(found), err
}

// find returns whichever of the path's matches or the header's values satisfies c, if any does.
func (a answer) find(c format.Condition) (schema.Raw, error) {
	if c.Path != nil && a.document != nil {
		return a.document.Find(c)
	}
	for _, value := range a.header.Values(c.Header) {
		if found := (schema.Raw{Kind: schema.Text, Text: value}); c.Path == nil && c.Holds(found) {
			return found, nil
		}
	}
	return schema.Raw{}, nil
}

// errIgnored is wrapped by the verdict on an answer for which ignore_when holds.
var errIgnored = errors.New("ignore_when holds")

// judge applies retry_when, ignore_when and fail_when. Only an answer that
// is final can mean no records: one that is waited on has none yet either.
func (r *reading) judge(a answer, isFinal bool) error {
	if err := r.judgeBy(a, r.spec.RetryWhen, askAgain); err != nil {
		return err
	}
	if isFinal {
		if err := r.judgeBy(a, r.spec.IgnoreWhen, ignore); err != nil {
			return err
		}
	}
	return r.judgeBy(a, r.spec.FailWhen, fail)
}

// judgeRefusal applies to a 4xx the conditions that have equals. Any error would satisfy the others.
func (r *reading) judgeRefusal(reply *reply, isFinal bool) error {
	a := r.strayAnswer(reply)
	specific := func(all []format.Condition) []format.Condition {
		return slices.DeleteFunc(slices.Clone(all), func(c format.Condition) bool { return len(c.Equals) == 0 })
	}
	if err := r.judgeBy(a, specific(r.spec.RetryWhen), askAgain); err != nil || !isFinal {
		return err
	}
	// An error of any kind may have "data": null.
	conditions := slices.Clone(r.spec.IgnoreWhen)
	for i, c := range conditions {
		conditions[i].Equals = slices.DeleteFunc(slices.Clone(c.Equals), func(value string) bool { return value == "null" })
	}
	return r.judgeBy(a, specific(conditions), ignore)
}

func askAgain(found string) error {
	return &failure{cause: errors.New("retry_when holds: " + found), remedy: throttled}
}

func ignore(found string) error { return fmt.Errorf("%w: %s", errIgnored, found) }

func fail(found string) error { return &failure{cause: errors.New("fail_when holds: " + found)} }

// judgeBy returns the verdict on the first of conditions that holds, if any does.
func (r *reading) judgeBy(a answer, conditions []format.Condition, verdict func(found string) error) error {
	for _, c := range conditions {
		if c.Path != nil && a.in != nil {
			a.document = a.in(cmp.Or(c.Path.Foreign(), r.options.Format, format.JSON))
		}
		found, err := a.find(c)
		if err != nil {
			return err
		}
		if found.Kind != schema.Missing {
			return verdict(r.state(c, found))
		}
	}
	return nil
}

// strayAnswer is a reply that is none of the source's documents, such as an error.
func (r *reading) strayAnswer(reply *reply) answer {
	return answer{header: reply.Header, in: func(name format.Name) *format.Document {
		if name.Traits().RootIsLine {
			name = format.JSON // an error is one value, on however many lines
		}
		if !reply.whole || name.Traits().Paths == format.Headers {
			return nil
		}
		in := format.Input{Body: bytes.NewReader(reply.start), ContentType: reply.Header.Get("Content-Type")}
		for document, err := range format.Open(in, format.Options{Format: name, Encoding: r.options.Encoding}) {
			if err != nil { // it is not in that format
				return nil
			}
			return document
		}
		return nil
	}}
}

// state says what a condition found: `$.status is "FAILED"`.
func (r *reading) state(c format.Condition, found schema.Raw) string {
	value := r.sender.Excerpt([]byte(found.Text))
	switch found.Kind {
	case schema.Missing:
		value = "absent"
	case schema.Null:
		value = "null"
	case schema.Text:
		value = `"` + value + `"`
	}
	return place(c) + " is " + value
}

func place(c format.Condition) string {
	if c.Path != nil {
		return c.Path.String()
	}
	return "the header " + c.Header
}

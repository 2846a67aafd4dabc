package rest

import (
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

// judge applies retry_when and fail_when.
func (r *reading) judge(a answer) error {
	for i, c := range slices.Concat(r.spec.RetryWhen, r.spec.FailWhen) {
		found, err := a.find(c)
		switch {
		case err != nil:
			return err
		case found.Kind != schema.Missing && i < len(r.spec.RetryWhen):
			return &failure{cause: fmt.Errorf("retry_when holds: %s", r.state(c, found)), remedy: throttled}
		case found.Kind != schema.Missing:
			return &failure{cause: fmt.Errorf("fail_when holds: %s", r.state(c, found))}
		}
	}
	return nil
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

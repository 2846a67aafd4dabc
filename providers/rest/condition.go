package rest

import (
	"fmt"
	"net/http"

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

// testAll is test, but any of the path's matches or the header's values can satisfy c.
func (a answer) testAll(c format.Condition) (found schema.Raw, holds bool, err error) {
	if c.Path != nil && a.document != nil {
		found, err = a.document.Find(c)
		return found, err == nil && found.Kind != schema.Missing, err
	}
	for _, value := range a.header.Values(c.Header) {
		if found := (schema.Raw{Kind: schema.Text, Text: value}); c.Path == nil && c.Holds(found) {
			return found, true, nil
		}
	}
	return schema.Raw{}, false, nil
}

// judge applies retry_when and fail_when.
func (r *reading) judge(a answer) error {
	for _, rule := range []struct {
		name       string
		conditions []format.Condition
		remedy     remedy
	}{{"retry_when", r.spec.RetryWhen, throttled}, {"fail_when", r.spec.FailWhen, hopeless}} {
		for _, c := range rule.conditions {
			found, holds, err := a.testAll(c)
			if err != nil {
				return err
			}
			if holds {
				return &failure{cause: fmt.Errorf("%s holds: %s", rule.name, r.state(c, found)), remedy: rule.remedy}
			}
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

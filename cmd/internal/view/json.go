package view

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// formatVersion rises in its second part when fields are added, and in its
// first when one changes its meaning or goes.
const formatVersion word = "1.0"

// word is a string of decant's own. Only the type string itself is masked, and
// no named type such as this, so a password that happens to be "error" cannot hide an error.
type word string

// object is a JSON object whose members keep their order.
type object []member

// member writes one name and its value. A nil member is left out.
type member func(*jsontext.Encoder) error

// jsonValue has no struct of another package, so that a change to one cannot change the output.
type jsonValue interface {
	~string | bool | int | int64 | *int | time.Time | []string | object | []object
}

func field[T jsonValue](name string, value T) member {
	return func(encoder *jsontext.Encoder) error {
		if err := encoder.WriteToken(jsontext.String(name)); err != nil {
			return err
		}
		return json.MarshalEncode(encoder, value)
	}
}

// optional is a field that is left out when it is empty or 0.
func optional[T string | int | int64](name string, value T) member {
	var zero T
	if value == zero {
		return nil
	}
	return field(name, value)
}

func optionalList[T []string | []object](name string, list T) member {
	if len(list) == 0 {
		return nil
	}
	return field(name, list)
}

func optionalTime(name string, at time.Time) member {
	if at.IsZero() {
		return nil
	}
	return field(name, at.UTC().Truncate(time.Millisecond))
}

// MarshalJSONTo implements json.MarshalerTo.
func (o object) MarshalJSONTo(encoder *jsontext.Encoder) error {
	err := encoder.WriteToken(jsontext.BeginObject)
	for _, write := range o {
		if write != nil {
			err = errors.Join(err, write(encoder))
		}
	}
	return errors.Join(err, encoder.WriteToken(jsontext.EndObject))
}

// printDocument prints a command's one result, with the diagnostics that have waited for it.
func (c *Console) printDocument(kind word, members ...member) {
	c.mu.Lock()
	diagnostics := field("diagnostics", c.pending)
	c.pending, c.document = nil, true
	c.mu.Unlock()
	c.printJSON(kind, append(object{diagnostics}, members...), jsontext.WithIndent("  "))
}

// printEvent prints one line of JSONLines.
func (c *Console) printEvent(kind word, members ...member) {
	now := field("time", time.Now().UTC().Truncate(time.Millisecond))
	c.printJSON(kind, append(object{now}, members...))
}

// printJSON masks each string before it is encoded, so the result stays JSON.
func (c *Console) printJSON(kind word, members object, options ...json.Options) {
	scrub := json.MarshalToFunc(func(encoder *jsontext.Encoder, text string) error {
		return encoder.WriteToken(jsontext.String(c.Secrets.Scrub(text)))
	})
	members = append(object{field("format_version", formatVersion), field("type", kind)}, members...)
	encoded, err := json.Marshal(members, append(options, json.WithMarshalers(scrub), jsontext.AllowInvalidUTF8(true))...)
	if err != nil {
		panic(err) // only a bug, such as a name used twice, can cause it
	}
	c.write(&c.Out, escapeInJSON(string(encoded))+"\n")
}

// escapeInJSON escapes the control characters that JSON allows in a string.
func escapeInJSON(encoded string) string {
	return escape(encoded, func(r rune) bool { return r != '\n' && isControl(r) }, func(r rune) string { return fmt.Sprintf(`\u%04x`, r) })
}

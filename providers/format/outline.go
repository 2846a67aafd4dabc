package format

import (
	"strings"

	"github.com/decant/decant/providers/format/internal/complaint"
	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
)

// outline is what a walk learns about the surroundings of the records.
type outline struct {
	listed    bool
	complaint string
	message   string
}

// Listed reports whether the records came from a real list, even an empty one,
// rather than from a null, a missing list or a lone object. A streamed document
// answers once its records have been read.
func (d *Document) Listed() bool { return d.summary().outline.listed }

// Complaint is a short excerpt of an error that the document reports in place
// of its records or beside them, without secrets; or "". That is a member,
// element or field named error or errors which is not empty, nor a word like OK.
// A streamed document answers once its records have been read.
func (d *Document) Complaint() string {
	found := d.summary().outline.complaint
	if found == "" && d.envelope != nil {
		found = d.envelope.complaint
	}
	return quote(found, d.scrub)
}

// Message is like Complaint, for a text in a JSON member named message. Records
// have those too, so it means something only in a document that has nothing else of use.
func (d *Document) Message() string {
	return quote(d.summary().outline.message, d.scrub)
}

// noteMember keeps the first member of an object that is a complaint, and the first that is a message.
func (o *outline) noteMember(name, value string) {
	if o.message == "" && strings.EqualFold(name, "message") && value[0] == '"' && complains(value) {
		o.message = `"` + name + `": ` + value[:min(len(value), maskedBytes)]
	}
	if o.complaint == "" && complaint.IsName(name) && complains(value) {
		o.complaint = `"` + name + `": ` + value[:min(len(value), maskedBytes)]
	}
}

// complains reports whether the JSON of an error member says that something
// went wrong. In an object, a code that says otherwise has the last word.
func complains(value string) bool {
	if value[0] != '{' && value[0] != '[' {
		return complaint.IsValue(jsonscan.Raw(value).Text)
	}
	found := false
	jsonpath.Members(&jsonscan.Text{S: value}, 0, func(c jsonpath.Child) bool {
		member := value[c.Start:c.End]
		if strings.EqualFold(c.Key, "code") && !jsonpath.IsNothing(member) && !complains(member) {
			found = false
			return false
		}
		found = found || complains(member)
		return true
	})
	return found
}

// noteObject looks for a complaint in the value at i, if that is an object.
// A member that next leads through holds the records, whatever it is called.
func (o *outline) noteObject(t *jsonscan.Text, i int, next *jsonpath.Step) {
	if o.complaint != "" || t.S[i] != '{' {
		return
	}
	jsonpath.Members(t, i, func(c jsonpath.Child) bool {
		if next.Kind != jsonpath.Name || next.Name != c.Key {
			o.noteMember(c.Key, t.S[c.Start:c.End])
		}
		return o.complaint == ""
	})
}

package format

import (
	"github.com/decant/decant/providers/format/internal/complaint"
	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
)

// outline is what a walk learns about the surroundings of the records.
type outline struct {
	listed    bool
	complaint string
}

// Listed reports whether the records came from a real list, even an empty one,
// rather than from a null, a missing list or a lone object. A streamed document
// answers once its records have been read.
func (d *Document) Listed() bool { return d.outline().listed }

// Complaint is a short excerpt of an error that the document reports in place
// of its records or beside them, without secrets; or "". That is a member,
// element or field named error or errors which is not null, false, 0 or empty.
// A streamed document answers once its records have been read.
func (d *Document) Complaint() string {
	return (&excerpt{text: d.outline().complaint, scrub: d.scrub}).String()
}

func (d *Document) outline() outline {
	if !d.Streamed && d.outlined.Load() == nil {
		d.readAll()
	}
	if found := d.outlined.Load(); found != nil {
		return *found
	}
	return outline{}
}

// noteMember keeps the first member of an object that is a complaint.
func (o *outline) noteMember(name, value string) {
	if o.complaint != "" || !complaint.IsName(name) {
		return
	}
	if found := jsonscan.Raw(value); complaint.IsValue(found.Text) && (value[0] == '"' || !isHollowJSON(value)) {
		o.complaint = `"` + name + `": ` + value[:min(len(value), maskedBytes)]
	}
}

func isHollowJSON(value string) bool { return (value[0] == '[' || value[0] == '{') && isHollow(value) }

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

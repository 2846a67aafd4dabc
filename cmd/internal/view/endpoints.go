package view

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/apidoc"
	"github.com/decant/decant/internal/words"
)

// Endpoints lists some or all of what a document describes.
func (c *Console) Endpoints(doc *apidoc.Document, choices []apidoc.Choice) {
	noun, list := "GET endpoint", Table{Header: []string{"ENDPOINT", "GIVES", "SUMMARY"}}
	if doc.OData > 0 {
		noun, list.Header = "entity set", []string{"ENTITY SET", "GIVES", "KEY"}
	}
	for _, choice := range choices {
		list.Rows = append(list.Rows, []string{choice.Name, gives(choice), about(choice)})
	}
	p := c.page(&c.Out)
	p.table(list)
	p.gap()
	p.printf("The %s document has %s.\n", doc.Standard, words.Count(len(doc.Endpoints), noun))
	p.flush()
}

func gives(choice apidoc.Choice) string {
	what := "record"
	if choice.IsList {
		what = "list"
	} else if choice.Record.Kind == apidoc.Unknown {
		what = "not stated"
	}
	if fields := len(choice.Record.Properties()); fields > 0 {
		what += ", " + words.Count(fields, "field")
	}
	return what
}

func about(choice apidoc.Choice) string {
	return strings.TrimSpace(strings.Join(choice.Key, " + ") + "  " + choice.Summary)
}

// PickEndpoints shows the choices as a checklist on the terminal, and returns those that get ticked.
func (c *Console) PickEndpoints(ctx context.Context, keys io.Reader, choices []apidoc.Choice) ([]apidoc.Choice, error) {
	ticked, err := listOf(c, choices, items[apidoc.Choice]{
		noun: "endpoint", promise: "The lists that they need are added.",
		name:    func(choice apidoc.Choice) string { return choice.Name },
		details: func(choice apidoc.Choice) string { return gives(choice) + "  " + c.Cut(about(choice), widestCell) },
		matches: func(choice apidoc.Choice, text string) bool {
			return strings.Contains(strings.ToLower(choice.Name+"\n"+choice.Summary), strings.ToLower(text))
		},
	}).run(ctx, keys)
	return slices.DeleteFunc(slices.Clone(choices), func(choice apidoc.Choice) bool { return !ticked[choice] }), err
}

// Surveyed prints what was found at each endpoint. A note that is indented belongs to the one before.
func (c *Console) Surveyed(d *engine.Discovery) {
	p := c.page(&c.Out)
	for _, note := range d.Notes {
		if detail, isDetail := strings.CutPrefix(note, "  "); isDetail {
			p.line(plain, "  "+c.Inline(detail))
		} else {
			p.heading(bold, c.Inline(note))
		}
	}
	p.flush()
}

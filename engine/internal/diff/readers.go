package diff

import (
	"slices"
	"strings"

	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file is about the views, triggers and routines that read a table.

// mostReaders are named in one hazard.
const mostReaders = 10

// breaks is the hazard of taking away the name of a table's column or, without one, of the table.
func (p *planner) breaks(table *providers.LiveTable, column string) schema.Hazard {
	name := column
	if column == "" {
		name = table.Name.String()
	}
	hazard := schema.Hazard{Risk: schema.BreaksReaders, Detail: "queries that name " + name + " will fail"}
	readers := p.readersOf(table, column)
	readers = words.Abridge(readers, mostReaders, "%d more")
	if len(readers) > 0 {
		hazard.Detail += "; it is used by " + suggest.List(readers, "and")
	}
	return hazard
}

// readersOf asks once for each table. A table's own triggers go where it goes.
func (p *planner) readersOf(table *providers.LiveTable, column string) (titles []string) {
	if _, asked := p.readers[table]; !asked {
		p.readers[table] = p.db.Readers(table)
	}
	for _, reader := range p.readers[table] {
		isOwn := slices.ContainsFunc(table.Dependents, func(d providers.Dependent) bool {
			return d.Kind == reader.Kind && strings.HasSuffix("."+reader.Name, "."+d.Name)
		})
		if column == "" && !isOwn || p.has(reader.Columns, column) {
			titles = append(titles, title(reader))
		}
	}
	return titles
}

// restoreView plans to drop and restore d, with the views that rest on it, and shows that in entry.
// When d is no view that allows it, the result is what stands in the way.
func (p *planner) restoreView(d providers.Dependent, entry *schema.TableChange) (obstacle string) {
	var views []providers.Dependent
	if d.Kind == providers.View {
		views = p.db.Views(d)
	}
	switch at := slices.IndexFunc(views, func(v providers.Dependent) bool { return v.Definition == "" }); {
	case len(views) == 0:
		return title(d)
	case at > 0:
		return title(views[at]) + ", through " + title(d) + ","
	case at == 0:
		return title(views[at])
	}
	for _, view := range views {
		// All that rests on it is in views too, so moving it to the end keeps the order.
		p.Migration.Views = append(slices.DeleteFunc(p.Migration.Views, func(v providers.Dependent) bool { return v.Name == view.Name }), view)
		if !slices.ContainsFunc(entry.Changes, func(c schema.Change) bool { return c.Object == "view" && c.Name == view.Name }) {
			entry.Changes = append(entry.Changes, schema.Change{Action: schema.Replace, Object: "view", Name: view.Name})
		}
	}
	return ""
}

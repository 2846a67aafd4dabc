package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/charmbracelet/x/ansi"
	"github.com/go-json-experiment/json"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/handover"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

type stateDatabaseJSON struct {
	Label    string           `json:"label"`
	Identity string           `json:"identity"`
	Tables   []stateTableJSON `json:"tables"`
	Cursors  []cursorJSON     `json:"cursors"`
}

type stateTableJSON struct {
	nameJSON
	Columns        []columnJSON `json:"columns"`
	Key            []string     `json:"key"`
	Indexes        []indexJSON  `json:"indexes"`
	PreventDestroy bool         `json:"prevent_destroy"`
}

type columnJSON struct {
	Name      string `json:"name"`
	Type      word   `json:"type"`
	Nullable  bool   `json:"nullable"`
	Collation string `json:"collation,omitzero"`
}

type indexJSON struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Unique  bool     `json:"unique"`
}

type cursorJSON struct {
	Source string `json:"source"`
	For    string `json:"for,omitzero"`
	Type   word   `json:"type"`
	Value  string `json:"value"`
}

// State prints the tables and cursors that a state remembers.
func (c *Console) State(s state.State) {
	if c.Mode == JSONDocument {
		c.printDocument(struct {
			envelope
			Lineage   string              `json:"lineage"`
			Serial    int64               `json:"serial"`
			Databases []stateDatabaseJSON `json:"databases"`
		}{c.envelope("state"), s.Lineage, s.Serial, each.Map(s.Databases, newStateDatabaseJSON)})
		return
	}
	p := c.page(&c.Out)
	for _, db := range s.Databases {
		where := address.Database.Named(db.Label).String()
		if len(s.Databases) > 1 {
			where += " (" + db.Identity + ")"
		}
		for _, table := range db.Tables {
			p.rememberedTable(table, where)
		}
		source := ""
		for _, cursor := range cursors(db) {
			if cursor.Source != source {
				source = cursor.Source
				p.gap()
				p.line(bold, fmt.Sprintf("# %s, in %s, has reached:", source, where))
			}
			if cursor.For != "" {
				cursor.Value += " for " + cursor.For
			}
			p.line(plain, "  "+c.Inline(cursor.Value))
		}
	}
	if p.text.Len() == 0 {
		p.line(plain, "The state is empty: decant manages no tables here yet.")
	}
	p.flush()
}

func (p *page) rememberedTable(table state.Table, where string) {
	definition := table.Definition
	var parts [][2]string
	for _, column := range definition.Columns {
		parts = append(parts, [2]string{"column " + strconv.Quote(column.Name), words.Column(column)})
	}
	if len(definition.Key) > 0 {
		parts = append(parts, [2]string{"key", words.List(definition.Key)})
	}
	for _, index := range definition.Indexes {
		parts = append(parts, [2]string{"index " + strconv.Quote(index.Name), words.Index(index.Columns, index.Unique)})
	}
	if table.PreventDestroy {
		parts = append(parts, [2]string{"prevent_destroy", "true"})
	}

	width := 0
	for _, part := range parts {
		width = max(width, ansi.StringWidth(part[0]))
	}
	p.gap()
	p.line(bold, fmt.Sprintf("# %s, in %s:", table.Address, where))
	p.printf("table %q {\n", definition.Name)
	for _, part := range parts {
		p.printf("  %s%s %s\n", part[0], padding(part[0], width), p.console.Inline(part[1]))
	}
	p.line(plain, "}")
}

func cursors(db *state.Database) []cursorJSON {
	var all []cursorJSON
	for id, values := range db.Cursors {
		checkpoints, _ := handover.Split(values)
		for _, stored := range checkpoints {
			// The engine stores these same fields. Anything else is shown as it is.
			var cursor cursorJSON
			if err := json.Unmarshal([]byte(stored), &cursor); err != nil {
				cursor = cursorJSON{Value: stored}
			}
			cursor.Source = address.Source.Named(id.Source).String()
			all = append(all, cursor)
		}
	}
	slices.SortFunc(all, func(a, b cursorJSON) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.For, b.For), cmp.Compare(a.Value, b.Value))
	})
	return all
}

func newStateDatabaseJSON(db *state.Database) stateDatabaseJSON {
	return stateDatabaseJSON{db.Label, db.Identity, each.Map(db.Tables, newStateTableJSON), cursors(db)}
}

func newStateTableJSON(table state.Table) stateTableJSON {
	return stateTableJSON{
		nameJSON: newNameJSON(table.Address, table.Definition.Name),
		Columns: each.Map(table.Definition.Columns, func(c schema.Column) columnJSON {
			return columnJSON{c.Name, word(c.Type.String()), c.Nullable, c.Collation}
		}),
		Key: table.Definition.Key,
		Indexes: each.Map(table.Definition.Indexes, func(i schema.Index) indexJSON {
			return indexJSON{i.Name, i.Columns, i.Unique}
		}),
		PreventDestroy: table.PreventDestroy,
	}
}

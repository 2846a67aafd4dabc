package load

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/notes"
	"github.com/decant/decant/internal/packed"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// Layout says which physical tables each control row loads.
type Layout struct {
	Tables []*Table // parents before their children

	source  *config.Source
	control *Control
	secrets *secret.Set
	units   []*unit
	rows    []ControlRow // for each of units
	byName  map[schema.Name]*Table
	isRetry bool // -retry-failed leaves some of units out
}

// Table is a physical table. A block whose name uses each stands for several.
type Table struct {
	Declared   *config.Table
	Definition schema.Table // with its name resolved
	History    *Table       // nil without one

	stored  *providers.LiveTable // nil for a new table
	parent  *Table
	aligned int64        // the versions that its history got before the load
	rejects knownRejects // of a table of rejects; the publisher alone touches it
}

// unit is one control row. There may be very many, so it holds nothing that only a few need.
type unit struct {
	number int      // from 1
	tables []*Table // for each of the source's table blocks
	key    string   // of its checkpoints
	sweep  *sweep   // nil unless it sweeps
	// version is what to remember it with, under changed; unchanged is set when it is not requested.
	version string
	// halted is set once a window was not published: a later one would skip it.
	halted    atomic.Bool
	unchanged bool
	// The publisher alone touches these.
	isDone   bool // a retry need not request it
	evidence evidence
}

func (l *Layout) rowOf(u *unit) ControlRow { return l.rows[u.number-1] }

// Folded is name as SQL Server compares it.
func Folded(name schema.Name) schema.Name {
	return schema.Name{Schema: strings.ToLower(name.Schema), Table: strings.ToLower(name.Table)}
}

// NewLayout names the tables. With a nil control it has only those whose names are fixed.
func NewLayout(source *config.Source, control *Control, dialect providers.Dialect, secrets *secret.Set) (*Layout, error) {
	l := &Layout{source: source, control: control, secrets: secrets, byName: map[schema.Name]*Table{}}
	fixed := make([]*Table, len(source.Tables))
	if err := l.name(fixed, nil, dialect, false); err != nil || control == nil {
		return l, err
	}
	// A marked row is there only to remove its details. Under a cursor they could not come back with it.
	if !slices.ContainsFunc(source.Tables, hasScopes) || source.Cursor != nil || source.OnlyNew {
		control.Rows = slices.DeleteFunc(slices.Clone(control.Rows), func(row ControlRow) bool { return source.Control.IsMarked(row.Fields()) })
	}
	units := make([]unit, len(control.Rows))
	l.units, l.rows = make([]*unit, 0, len(units)), control.Rows
	var keys packed.Texts
	for i, row := range control.Rows {
		u := &units[i]
		u.number, u.tables = i+1, fixed
		if slices.Contains(fixed, nil) {
			u.tables = slices.Clone(fixed)
			if err := l.name(u.tables, row.Fields(), dialect, true); err != nil {
				return nil, l.inRow(u, err)
			}
		}
		u.key = keys.Copy(l.keyOf(u))
		l.units = append(l.units, u)
	}
	return l, l.checkOwnKeys()
}

// name fills in those of tables whose names use each, or those whose names do not.
func (l *Layout) name(tables []*Table, each []providers.Field, dialect providers.Dialect, usingEach bool) error {
	for i, declared := range l.source.Tables {
		if declared.NameUsesEach != usingEach {
			continue
		}
		definition, err := declared.Definition(each)
		if err != nil {
			return err
		}
		definition.Name = dialect.Resolve(definition.Name)
		table := &Table{Declared: declared, Definition: definition}
		if err := table.nameHistory(each, dialect); err != nil {
			return err
		}
		if declared.Parent != nil {
			table.parent = tables[slices.Index(l.source.Tables, declared.Parent)]
		}
		switch known := l.byName[Folded(definition.Name)]; {
		case declared.Parent != nil && table.parent == nil, known != nil && known.Declared == declared && known.parent != table.parent:
			return fmt.Errorf("%s would be the child of several tables: use the same each values in its name as in that of %s",
				declared.Address(), declared.Parent.Address())
		case known == nil:
			l.byName[Folded(definition.Name)] = table
			l.Tables = append(l.Tables, table)
		case known.Declared != declared:
			return fmt.Errorf("%s and %s would both be the table %s", known.Declared.Address(), declared.Address(), definition.Name)
		case known.Definition.Name != definition.Name:
			return fmt.Errorf("%s would be the tables %s and %s, which differ only by letter case: apply lower() to its name",
				declared.Address(), known.Definition.Name, definition.Name)
		default:
			table = known
		}
		tables[i] = table
	}
	return nil
}

// NoteLive takes what a load must know from those of the tables that exist.
func (l *Layout) NoteLive(tables map[schema.Name]*providers.LiveTable) {
	for _, table := range l.Tables {
		if live := tables[table.Definition.Name]; live != nil {
			table.stored = live
		}
	}
}

// inRow says which control row err belongs to, where there are any.
func (l *Layout) inRow(u *unit, err error) error {
	if l.source.Control == nil {
		return err
	}
	return fmt.Errorf("control row %d (%s): %w", u.number, l.describe(u), err)
}

// Advanced returns the tables that a control row with a checkpoint loads.
func (l *Layout) Advanced(checkpoints map[string]string) map[*Table]bool {
	advanced := map[*Table]bool{}
	if notes.Only(checkpoints) {
		return advanced
	}
	for _, table := range l.Tables {
		if !table.Declared.NameUsesEach {
			advanced[table] = true
		}
	}
	if len(advanced) == len(l.Tables) {
		return advanced
	}
	keys := advancedRows(checkpoints)
	for _, u := range l.units {
		if keys[u.key] {
			for _, table := range u.tables {
				advanced[table] = true
			}
		}
	}
	return advanced
}

// InPlace reports whether a table's replace keeps the rows that come again.
func InPlace(table *config.Table, fullRefresh bool) bool {
	return fullRefresh && !table.IsRejects && (len(table.Key) > 0 || table.Parent != nil)
}

// Mode is how a table is loaded.
func Mode(table *config.Table, fullRefresh bool) providers.Mode {
	if fullRefresh && !table.IsRejects {
		return providers.Replace
	}
	return table.Mode
}

func columnIndex(table *config.Table, name string) int {
	return slices.IndexFunc(table.Columns, func(c *config.Column) bool { return c.Name == name })
}

package discover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/drafting"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// An existing table is one of the source's database that gets a block.
type existing struct {
	*providers.LiveTable
	name   schema.Name // as the block will have it
	source *config.Source
	db     providers.Database
}

const namePart = `(?:\[((?:[^\]]|\]\])+)\]|"((?:[^"]|"")+)"|([^.\["]+))`

var tableName = lazy.Regexp(`^(?:` + namePart + `\.)?` + namePart + `$`)

func parseTableName(text string) (schema.Name, error) {
	parts := tableName.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return schema.Name{}, fmt.Errorf("-table takes NAME or SCHEMA.NAME, with brackets around a part that holds a dot, and not %q", text)
	}
	plain := func(p []string) string {
		return strings.ReplaceAll(p[0], "]]", "]") + strings.ReplaceAll(p[1], `""`, `"`) + p[2]
	}
	return schema.Name{Schema: plain(parts[1:]), Table: plain(parts[4:])}, nil
}

// inspect finds the table before anything is asked of the API.
func (d *discovery) inspect(ctx context.Context) (*existing, error) {
	name, err := parseTableName(d.opts.Table)
	if err != nil {
		return nil, err
	}
	e := &existing{name: name}
	if e.source, err = d.project.Source(d.opts.Source); err != nil {
		return nil, err
	}
	if e.db, err = d.project.Database(ctx, e.source.Database, true); err != nil {
		return nil, err
	}
	// PostgreSQL folds a name that was created without quotes.
	folded := schema.Name{Schema: strings.ToLower(name.Schema), Table: strings.ToLower(name.Table)}
	snapshot, err := e.db.Inspect(ctx, slices.Compact([]schema.Name{e.db.Resolve(name), e.db.Resolve(folded)}))
	if err != nil {
		return nil, err
	}
	e.LiveTable = cmp.Or(snapshot.Tables[e.db.Resolve(name)], snapshot.Tables[e.db.Resolve(folded)])
	switch {
	case e.LiveTable == nil:
		return nil, fmt.Errorf("%s has no table %s, or this login cannot see it", address.Database.Named(e.source.Database.Label), e.db.Resolve(name))
	case e.Instead != "":
		return nil, fmt.Errorf("%s is a %s, and decant loads only ordinary tables", e.Name, e.Instead)
	case e.Name.Schema != "" || name.Schema == "": // in SQLite a schema is a part of the name
		e.name = e.Name
	}
	for _, source := range d.project.Config.Sources {
		for _, table := range source.Tables {
			declared, err := table.Definition(nil)
			if err != nil || source.Database != e.source.Database {
				continue
			}
			if resolved := e.db.Resolve(declared.Name); resolved == e.Name || !snapshot.ExactNames && strings.EqualFold(resolved.String(), e.Name.String()) {
				return nil, fmt.Errorf("%s is the block of %s already; decant discover -update %s adds columns to it", table.Address(), e.Name, address.Argument(source.Address()))
			}
		}
	}
	return e, nil
}

// declarable returns the type that a block gives a live column, and whether adopting the column leaves it as it is.
func (e *existing) declarable(live providers.LiveColumn) (t schema.Type, isExact bool) {
	if live.Type.Kind != schema.Other {
		isExact, _ = e.db.Matches(live, schema.Column{Name: live.Name, Type: live.Type})
		return live.Type, isExact
	}
	if live.Loose && live.Like.Kind == schema.Other {
		return anyText, false
	}
	return live.Like, false
}

// draftExisting replaces the drafted tables by the block of e.
func (d *discovery) draftExisting(e *existing) error {
	m := d.bestMatch(e)
	if len(m.read) == 0 {
		return fmt.Errorf("no column of %s is named like a field of the records; decant discover %s lists those", e.Name, address.Argument(d.opts.Source))
	}
	table := &config.DraftTable{
		Label: newLabel(cmp.Or(d.opts.Name, e.name.Table), d.declared["table"]), Rows: m.rows, Checks: m.checks,
		Existing: drafting.Existing{Schema: e.name.Schema, Name: e.name.Table},
	}
	d.Draft.Tables, d.Fields = []*config.DraftTable{table}, nil
	var inexact []string
	for _, live := range e.Columns {
		c := m.read[live.Name]
		t, isExact := e.declarable(live)
		switch {
		case live.Generated != "":
			d.noteInDraft(fmt.Sprintf("The column %s is left out, as the database fills it (%s).", live.Name, live.Generated))
		case c == nil:
			d.warnOfUnmatched(live, m)
		case t.Kind == schema.Other:
			d.warnInDraft(fmt.Sprintf("the column %s is %s, which decant cannot load, so it is left out", live.Name, live.Type), nil)
		default:
			table.Columns = append(table.Columns, c.as(live, t))
			field := c.field
			if !c.isOwn && c.column.Value[0] == "" {
				field.Path = c.path
			}
			field.Table, field.Column, field.Type, field.Key = table.Label, live.Name, t, false
			d.Fields = append(d.Fields, field)
			if !isExact {
				inexact = append(inexact, live.Name+" is "+live.Type.String())
			}
		}
	}
	if len(table.Columns) == 0 {
		return fmt.Errorf("decant can load none of the columns of %s that are named like a field", e.Name)
	}
	inexact = append(inexact, d.draftKey(e, table, m)...)
	if len(inexact) > 0 {
		table.Existing.IsUnmanaged = true
		table.Comment = "It has managed = false, so that decant alters nothing: " + strings.Join(inexact, ", ") + "."
	}
	if unused := m.unused(); len(unused) > 0 {
		d.Notes = append(d.Notes, "No column is named like these fields: "+d.project.Secrets.Scrub(strings.Join(unused, ", "))+".")
	}
	d.Notes = append(d.Notes, "decant plan -sample shows whether the values fit the table's types.")
	return nil
}

func (d *discovery) warnOfUnmatched(live providers.LiveColumn, m *matching) {
	text := "no field is named like the column " + live.Name
	if doubts := m.doubts(live.Name); len(doubts) > 0 {
		text = fmt.Sprintf("the column %s could be %s", live.Name, strings.Join(doubts, " or "))
	}
	if live.Nullable || live.Default != "" {
		d.warnInDraft(text+", so loads leave it alone; to fill it, add a column block with a path or a value", nil)
	} else {
		d.warnInDraft(text+", and it is NOT NULL without a default; the plan fails until you add a column block with a path or a value", nil)
	}
}

// keyFor is the primary key, or else a unique index, of which the rows fill every column.
func (e *existing) keyFor(table *config.DraftTable, m *matching) []string {
	for _, kind := range []providers.DependentKind{providers.PrimaryKey, providers.UniqueConstraint, providers.PlainIndex} {
		lacks := func(name string) bool {
			return !slices.ContainsFunc(table.Columns, func(c config.DraftColumn) bool { return c.Name == name && (c.NotNull || kind == providers.PrimaryKey) })
		}
		for _, key := range e.Dependents {
			isFilled := key.Kind == kind && key.Unique && !key.Partial && !slices.ContainsFunc(key.Keys, lacks)
			// The fields around a list would give all its rows one key.
			if isFilled && slices.ContainsFunc(key.Keys, func(name string) bool { return m.read[name].isOwn }) {
				return key.Keys
			}
		}
	}
	return nil
}

// draftKey returns what a managed table would have altered for its key. Without
// one the table is appended to, as a replace would delete rows that decant did not load.
func (d *discovery) draftKey(e *existing, table *config.DraftTable, m *matching) (inexact []string) {
	table.Mode, table.Key = providers.Merge, e.keyFor(table, m)
	if table.Key == nil {
		table.Mode = providers.Append
		d.warnInDraft(fmt.Sprintf(`the fields fill no key of %s, so every load appends its rows; set mode = "replace" if it should delete the stored ones first`, e.Name), nil)
		return nil
	}
	if !slices.ContainsFunc(e.Dependents, func(d providers.Dependent) bool { return d.Kind == providers.PrimaryKey }) {
		inexact = append(inexact, "it has no primary key")
	}
	for i := range table.Columns {
		column := &table.Columns[i]
		if !slices.Contains(table.Key, column.Name) {
			continue
		}
		d.Fields[i].Key, column.NotNull = true, false
		if column.Type.IsText() && (column.Type.Length == schema.Max || column.Type.Length > keyBytes/2) {
			column.Type.Length = keyBytes / 2 / len(table.Key)
			d.Fields[i].Type, inexact = column.Type, append(inexact, column.Name+" is longer than a declared key can be")
		} else if column.Type.IsText() && e.source.Database.KeyCollation != "" {
			inexact = append(inexact, column.Name+" would get the key_collation")
		}
	}
	return inexact
}

// as is the block of a live column that reads c.
func (c *candidate) as(live providers.LiveColumn, t schema.Type) config.DraftColumn {
	column := config.DraftColumn{Name: live.Name, Type: t, Value: c.column.Value, NotNull: !live.Nullable, Collect: c.column.Collect && t.IsText()}
	if column.Value[0] == "" && (c.path != live.Name || column.Collect) {
		column.Path = c.path
	}
	isTime, isNumber := timeOrNumber(t)
	if isTime && t.Kind != schema.Time {
		column.Spelling.Format = c.column.Spelling.Format
	}
	if isNumber {
		column.Spelling.DecimalSeparator = c.column.Spelling.DecimalSeparator
	}
	if c.column.Type.IsText() && (isTime || isNumber) { // it asks which way the values are written
		column.Comment = c.column.Comment
	}
	return column
}

func timeOrNumber(t schema.Type) (isTime, isNumber bool) {
	isTime = slices.Contains([]schema.Kind{schema.Date, schema.Time, schema.DateTime, schema.DateTime2, schema.DateTimeOffset}, t.Kind)
	return isTime, t.IsInteger() || slices.Contains([]schema.Kind{schema.Decimal, schema.Float, schema.Money}, t.Kind)
}

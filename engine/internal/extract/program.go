package extract

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/secret"
)

// Program is the compiled paths of a source's tables, shared by its workers.
type Program struct {
	selector  *format.Selector
	format    format.Name
	secrets   *secret.Set
	tables    []*table // as in the source
	projected []*table // by projection; nil for the cursor's

	columns, expressions int
	spare                sync.Pool // of *batches
}

type table struct {
	*config.Table
	index        int
	projection   int
	parent       *table
	family       *table // the topmost ancestor
	rejects      *table
	columns      []column
	parentKey    []int // for each leading column, the parent's column that it repeats
	deleteWhen   int   // a field, or -1
	usesRow      bool
	declaresPath bool // into the record
}

type column struct {
	*config.Column
	number           int // among all the program's
	field            int // in its projection, or -1
	value, fallback  *expression
	isText, inKey    bool
	readsRecord      bool
	identifies       bool // it is part of the key or the partition
	identifiesDelete bool // a row to delete needs it
}

type expression struct {
	*config.Expression
	number int
}

// Compile merges the paths of source's tables, and of its cursor unless that
// is a token. Secrets are masked in messages before values are cut short.
func Compile(source *config.Source, secrets *secret.Set) (*Program, error) {
	p := &Program{format: source.Format.Format, secrets: cmp.Or(secrets, &secret.Set{})}
	compiled := map[*config.Table]*table{}
	var projections []format.Projection
	for i, declared := range source.Tables {
		t := &table{Table: declared, index: i, projection: len(projections), parent: compiled[declared.Parent], deleteWhen: -1}
		compiled[declared], p.tables = t, append(p.tables, t)
		if projection := p.project(t); !t.IsRejects {
			projections, p.projected = append(projections, projection), append(p.projected, t)
		}
	}
	for _, t := range p.tables {
		t.rejects = compiled[t.Rejects]
	}
	if cursor := source.Cursor; cursor != nil && cursor.Type != "token" && cursor.Path != nil {
		projections = append(projections, format.Projection{Parent: -1, Fields: []format.Field{{Path: cursor.Path}}})
		p.projected = append(p.projected, nil)
	}
	var err error
	if p.selector, err = source.Format.NewSelector(projections); err != nil {
		return nil, fmt.Errorf("%s: %w", source.Address(), err)
	}
	p.spare.New = func() any { return &batches{tables: make([]batch, len(p.tables))} }
	return p, nil
}

// project lays out t's columns, and returns where their values are found.
func (p *Program) project(t *table) format.Projection {
	projection := format.Projection{Parent: -1, Rows: t.Rows, Keyed: t.UsesRowKey}
	t.declaresPath = t.Rows != nil && readsRecord(t.Rows, p.format)
	if t.family = t; t.parent != nil {
		projection.Parent, t.family = t.parent.projection, t.parent.family
		for _, name := range t.parent.Key {
			t.parentKey = append(t.parentKey, slices.IndexFunc(t.parent.Columns, func(c *config.Column) bool { return c.Name == name }))
		}
	}
	for _, declared := range t.Columns {
		c := column{Column: declared, number: p.columns, field: -1, isText: declared.Type.IsText(), inKey: slices.Contains(t.Key, declared.Name)}
		p.columns++
		c.identifies = c.inKey || slices.Contains(t.Partition, declared.Name)
		c.identifiesDelete = c.inKey || c.Name == t.Newest
		c.value, c.fallback = p.expression(t, declared.Value), p.expression(t, declared.Default)
		if declared.Path != nil && declared.Value == nil {
			c.field, c.readsRecord = len(projection.Fields), readsRecord(declared.Path, p.format)
			t.declaresPath = t.declaresPath || c.readsRecord
			projection.Fields = append(projection.Fields, format.Field{Path: declared.Path, Collect: declared.Collect})
		}
		t.columns = append(t.columns, c)
	}
	if t.DeleteWhen != nil && t.DeleteWhen.Path != nil {
		t.deleteWhen = len(projection.Fields)
		projection.Fields = append(projection.Fields, format.Field{Path: t.DeleteWhen.Path, First: true})
	}
	return projection
}

func (p *Program) expression(t *table, declared *config.Expression) *expression {
	if declared == nil {
		return nil
	}
	t.usesRow = t.usesRow || declared.UsesRow
	p.expressions++
	return &expression{declared, p.expressions - 1}
}

package extract

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/record"
	"github.com/decant/decant/internal/serialdate"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/secret"
)

// Program is the compiled paths of a source's tables, shared by its workers.
type Program struct {
	selector         *format.Selector
	traits           format.Traits
	secrets          *secret.Set
	nullIf           *record.Nulls // the source's
	cursorCountsDays bool
	tables           []*table // as in the source
	projected        []*table // by projection; the cursor's comes after these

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
	children     []*table
	columns      []column
	fields       []column         // those that field() reads
	named        []*column        // those of columns and fields whose path names something
	declared     []*config.Column // the same
	checks       []*config.Check  // those with a condition
	parentKey    []int            // for each leading column, the parent's column that it repeats
	own          []int            // the places of the columns after those
	plain        plainColumns
	deleteWhen   int // a field, or -1
	usesRow      bool
	declaresPath bool // some path of the table reads the record
	rowHasKey    bool // some part of the key comes from the row itself, and not from around it
}

type column struct {
	*config.Column
	number           int // among all the program's
	field            int // in its projection, or -1
	value, fallback  *expression
	isText, inKey    bool
	readsRecord      bool
	keepsAbsent      bool // a record that lacks it leaves the stored value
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
	p := &Program{traits: source.Format.Format.Traits(), nullIf: source.NullIf, secrets: cmp.Or(secrets, &secret.Set{})}
	p.cursorCountsDays = source.Cursor != nil && source.Cursor.InputFormat == serialdate.Format
	compiled := map[*config.Table]*table{}
	projections := source.Projections()
	for i, declared := range source.Tables {
		t := &table{Table: declared, index: i, projection: len(p.projected), parent: compiled[declared.Parent]}
		compiled[declared] = t
		p.tables = append(p.tables, t)
		var fields []format.Field
		if !t.IsRejects {
			fields = projections[t.projection].Fields
			p.projected = append(p.projected, t)
		}
		p.layOut(t, fields)
	}
	for _, t := range p.tables {
		t.rejects = compiled[t.Rejects]
	}
	var err error
	p.selector, err = source.Format.NewSelector(projections)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Address(), err)
	}
	p.spare.New = func() any { return &batches{tables: make([]batch, len(p.tables))} }
	return p, nil
}

// layOut ties t's columns to the fields of its projection.
func (p *Program) layOut(t *table, fields []format.Field) {
	t.declaresPath = t.Rows != nil && p.readsRecord(t.Rows)
	t.deleteWhen = slices.IndexFunc(fields, func(f format.Field) bool { return f.First })
	t.family = t
	if t.parent != nil {
		t.family, t.parent.children = t.parent.family, append(t.parent.children, t)
		for _, name := range t.parent.Key {
			t.parentKey = append(t.parentKey, slices.IndexFunc(t.parent.Columns, func(c *config.Column) bool { return c.Name == name }))
		}
	}
	for _, declared := range t.Columns {
		c := column{Column: declared, number: p.columns, isText: declared.Type.IsText(), inKey: slices.Contains(t.Key, declared.Name)}
		p.columns++
		c.identifies = c.inKey || slices.Contains(t.Partition, declared.Name)
		c.identifiesDelete = c.inKey || c.Name == t.Newest
		c.keepsAbsent = t.KeepAbsent && !c.identifies
		c.value, c.fallback = p.expression(t, declared.Value), p.expression(t, declared.Default)
		c.field = slices.Index(fields, format.Field{Path: declared.Path, Collect: declared.Collect})
		c.readsRecord = c.field >= 0 && p.readsRecord(declared.Path)
		t.declaresPath = t.declaresPath || c.readsRecord
		readsRow := c.readsRecord || c.field >= 0 && declared.Path.IsWhole() || c.value != nil && c.value.UsesRow
		t.rowHasKey = t.rowHasKey || c.inKey && readsRow
		t.columns = append(t.columns, c)
	}
	for place := len(t.parentKey); place < len(t.columns); place++ {
		t.own = append(t.own, place)
	}
	t.plain = findPlain(t)
	for i, declared := range t.Fields {
		field := column{Column: declared, number: p.columns, field: i, readsRecord: p.readsRecord(declared.Path)}
		p.columns++
		t.declaresPath = t.declaresPath || field.readsRecord
		t.fields = append(t.fields, field)
	}
	for _, columns := range [][]column{t.columns, t.fields} {
		for i := range columns {
			if c := &columns[i]; c.field >= 0 && !c.Path.IsWhole() {
				t.named, t.declared = append(t.named, c), append(t.declared, c.Column)
			}
		}
	}
	t.checks = slices.DeleteFunc(slices.Clone(t.Checks), func(check *config.Check) bool { return check.Condition == nil })
	t.usesRow = t.usesRow || t.Where != nil || len(t.checks) > 0
}

func (p *Program) expression(t *table, declared *config.Expression) *expression {
	if declared == nil {
		return nil
	}
	t.usesRow = t.usesRow || declared.UsesRow
	p.expressions++
	return &expression{declared, p.expressions - 1}
}

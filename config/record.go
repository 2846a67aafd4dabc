package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/record"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// readNullIf returns the block's own list, or else the one that it inherits.
func (b *block) readNullIf(inherited *record.Nulls) *record.Nulls {
	texts := b.Texts("null_if")
	if !b.Has("null_if") {
		return inherited
	}
	return &record.Nulls{Texts: texts}
}

// overRecord lets b's expressions read t's rows. It returns the fields that they come to read.
func (t *tableBlock) overRecord(b *block, nulls *record.Nulls, separator string) *[]*Column {
	read := new([]*Column)
	b.context.record = &expr.Record{NullIf: nulls, Separator: separator, Field: func(path string, at hcl.Range) (int, error) {
		place, err := t.field(path, at)
		if err == nil && place < len(t.Fields) {
			*read = append(*read, t.Fields[place])
		}
		return place, err
	}}
	if t.from != nil {
		b.context.record.Separator = cmp.Or(separator, t.from.spelling.DecimalSeparator)
		b.context.record.EmptyIsNull = t.documents != nil && t.documents.Format.Traits().Paths != format.JSONPath
	}
	return read
}

// field returns the place of a path among t.Fields. It gives a list if the path has a wildcard.
func (t *tableBlock) field(text string, at hcl.Range) (int, error) {
	name := fmt.Sprintf("field(%q)", text)
	place := slices.IndexFunc(t.Fields, func(field *Column) bool { return field.Name == name })
	if place >= 0 || t.documents == nil { // the mistake in the format has been reported
		return max(place, 0), nil
	}
	path, err := t.documents.ParsePath(text)
	if err != nil {
		return 0, err
	}
	flattening, _ := t.documents.CheckShape(format.Shape{Rows: t.rowsPaths(), Columns: []*format.Path{path}}) // checkShape reports the mistakes
	t.Fields = append(t.Fields, &Column{Column: schema.Column{Name: name}, Path: path, Collect: len(flattening) > 0, IsField: true})
	t.fieldsAt = append(t.fieldsAt, at)
	return len(t.Fields) - 1, nil
}

// rowsPaths are those of t's ancestors, and then its own.
func (t *tableBlock) rowsPaths() (rows []*format.Path) {
	for table := t; table != nil; table = table.parent {
		rows = slices.Insert(rows, 0, table.Rows)
	}
	return withoutNil(rows)
}

func (t *tableBlock) sourceNulls() *record.Nulls {
	if t.from == nil {
		return nil
	}
	return t.from.NullIf
}

// readValue reads a column's value, default and null_if.
func (t *tableBlock) readValue(b *block, c *Column) {
	nulls := b.readNullIf(t.sourceNulls())
	read := t.overRecord(b, nulls, b.Text("decimal_separator"))
	c.Value, c.Default = b.readStatic("value"), b.readStatic("default")
	for _, field := range *read {
		field.Default = cmp.Or(field.Default, c.Default) // so it is expected to be absent
	}
	switch {
	case c.Value == nil:
		c.NullIf = nulls
	case b.Has("null_if"):
		compute := c.Value.node
		c.Value.node = func(f expr.Frame) (expr.Value, error) {
			v, err := compute(f)
			if v.Known() && nulls.Apply(v.Raw()).IsNull() {
				v = expr.Null
			}
			return v, err
		}
	}
}

// readCondition reads a where, or a check's condition.
func (t *tableBlock) readCondition(b *block, name string) *Expression {
	read := t.overRecord(b, t.sourceNulls(), "")
	b.context.isCondition = true
	a := b.expression(name)
	b.context.record, b.context.isCondition = nil, false
	for _, field := range *read {
		field.Default = nil // a column's is of no use here
	}
	// A variable that is null switches the condition off.
	if a.node == nil || a.preview.IsNull() {
		return nil
	}
	for _, v := range a.preview.Variants() {
		if !v.CanBeCondition() {
			b.Invalid(name, `This must be true or false, as in %s = field("type") == "invoice", without quotes around it. It is %s.`, name, v.Describe())
			return nil
		}
	}
	t.UsesRowKey = t.UsesRowKey || a.uses["row.key"]
	condition := a.expression()
	condition.node = expr.Condition(a.node, b.attribute(name).Expr)
	return condition
}

// checkOwnKeys refuses a where by which one control row would delete the rows that another keeps.
func (t *tableBlock) checkOwnKeys() {
	if t.Where == nil || !t.Where.UsesEach || t.Mode != providers.Merge || t.Has("parent") || !t.Sure("mode", "key", "column") {
		return
	}
	t.WhereEach = t.evaluated["where"].controlColumns()
	for _, name := range t.Key {
		if column := t.column(name); column != nil && column.Value != nil && column.Value.UsesEach {
			t.KeyEach = append(t.KeyEach, t.columnBlocks[column].evaluated["value"].controlColumns()...)
		}
	}
	if len(t.KeyEach) == 0 && !t.NameUsesEach {
		t.Invalid("where", "In a merge, a record that does not pass deletes the stored row with its key. This condition uses each and the key does not, "+
			"so one control row could delete a row that another keeps. Add a column whose value uses each to the key, or put each in the table's name.")
	}
}

func (a argument) controlColumns() (names []string) {
	for used := range a.uses {
		if name, isEach := strings.CutPrefix(used, "each."); isEach {
			names = append(names, strings.ToLower(name))
		}
	}
	slices.Sort(names)
	return names
}

// readFilter reads where and absent, once the mode is known.
func (t *tableBlock) readFilter() {
	t.Where = t.readCondition(t.block, "where")
	t.checkOwnKeys()
	t.KeepAbsent = t.Text("absent") == "keep"
	switch {
	case t.Has("parent"):
		t.OnlyWith(false, "to a table without a parent: a list that the record has is taken whole, and one that it lacks follows the parent's setting", "absent")
		if t.parent != nil && t.parent.KeepAbsent && !t.Has("rows") {
			t.fail(t.syntax.DefRange(), "Child without rows", `%s has absent = "keep", but without rows decant cannot tell whether a record has this child, and would clear it. `+
				"Set rows to the list or object that holds its fields, or move its columns to the parent.", t.parent.Address())
		}
	case t.KeepAbsent && t.Sure("mode"):
		t.OnlyWith(t.Mode == providers.Merge, `with mode = "merge"`, "absent")
	}
	for _, name := range t.Partition {
		if column := t.column(name); column.Default != nil && column.Default.UsesFields {
			t.columnBlocks[column].Invalid("default", "%q is in the partition, so it must come from the control row alone.", name)
		}
	}
}

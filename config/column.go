package config

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/record"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// Column is a column block, or one that parent_key adds, which has neither
// Path nor Value.
type Column struct {
	schema.Column
	RenamedFrom string
	Path        *format.Path
	Collect     bool
	NullIf      *record.Nulls // of a column with a Path: its own, or else the source's
	IsField     bool          // it is no column, but one of its table's Fields
	Value       *Expression
	Default     *Expression
	Converter   *schema.Converter

	unsaid unsaid
}

func (t *tableBlock) readColumns() {
	blocks := t.all("column")
	if len(blocks) == 0 && t.Sure("column") {
		t.unsure["column"] = true
		t.fail(t.syntax.DefRange(), "Table without columns", `Add at least one, such as column "id" {}.`)
	}
	for _, b := range blocks {
		column := t.readColumn(b)
		if t.addColumn(column, b.syntax.LabelRanges[0]) {
			t.columnBlocks[column] = b
		}
	}
	formerNames := map[string]string{}
	for _, column := range t.Columns {
		former, b := strings.ToLower(column.RenamedFrom), t.columnBlocks[column]
		switch {
		case former == "":
		case column.RenamedFrom == column.Name:
			b.Invalid("renamed_from", "This is the column's present name. Give the one it had before.")
		case formerNames[former] != "":
			b.Invalid("renamed_from", "The column %q is renamed from %q too.", formerNames[former], column.RenamedFrom)
		}
		formerNames[former] = column.Name
	}
}

func (t *tableBlock) addColumn(column *Column, at hcl.Range) bool {
	t.failOn(checkIdentifier(column.Name, t.target), at, "Invalid column name")
	switch other := t.column(column.Name); {
	case other == nil:
		t.Columns = append(t.Columns, column)
		return true
	case t.columnBlocks[other] == nil:
		t.fail(at, "Duplicate column", "parent_key already adds the column %q, and fills it with the parent's key.", other.Name)
	case other.Name == column.Name:
		t.fail(at, "Duplicate column", "There is already a column %q, at %s.", other.Name, where(t.columnBlocks[other].syntax.DefRange()))
	default:
		t.fail(at, "Duplicate column", "%q and %q differ only in letter case, which makes them one name in SQL Server. Rename one, and give it path = %[2]q.", other.Name, column.Name)
	}
	return false
}

// readColumn leaves the type's Kind at Other when it is in doubt.
func (t *tableBlock) readColumn(b *block) *Column {
	c := &Column{
		Column:      schema.Column{Name: labelOf(b.syntax), Nullable: b.Flag("nullable"), Collation: b.collation("collation"), Description: b.description()},
		RenamedFrom: b.Text("renamed_from"),
		Path:        b.Path("path"),
		Collect:     b.Flag("collect"),
	}
	t.readValue(b, c)
	t.UsesRowKey = t.UsesRowKey || b.evaluated["value"].uses["row.key"] || b.evaluated["default"].uses["row.key"]
	if b.attribute("value") == nil && !b.Has("path") && b.documents != nil {
		c.Path = b.documents.KeyPath(c.Name)
	}
	b.AtMostOne("path", "value")
	b.OnlyWith(!c.Collect || c.Value == nil, "to a column with a path", "collect")

	var inherited schema.Spelling
	if t.from != nil && (c.Value == nil || c.Value.UsesFields) { // a source's spellings are those of its documents
		inherited = t.from.spelling
	}
	spelling := b.readSpelling("format", inherited)
	c.Type = b.columnType()
	c.unsaid = unsaid{
		Unsaid:   language.Unsaid{Origin: t.Address() + "." + c.Name, Type: !b.Has("type"), Collation: c.Collation == "", Nullable: !b.Has("nullable")},
		spelling: spelling, collects: c.Collect, ofRun: c.Value.usesOnlyRun(),
	}
	if b.Sure("type") {
		b.readConverter(c, spelling)
	}
	if c.Converter != nil && (t.from == nil || t.from.Sure("date_format", "decimal_separator")) && b.Sure("format", "decimal_separator") {
		b.checkFits("value", c)
		b.checkFits("default", c)
	}
	return c
}

func (b *block) columnType() schema.Type {
	if written := b.source(b.at("type")); b.Has("type") && b.Sure("type") && !strings.HasPrefix(written, `"`) {
		if _, err := schema.ParseType(written); err == nil {
			b.Invalid("type", "Put the type in double quotes: type = %q.", written)
			return schema.Type{}
		}
	}
	text := b.Text("type")
	if !b.Sure("type") {
		return schema.Type{}
	}
	parsed, err := schema.ParseType(text)
	b.check("type", err)
	return parsed
}

func (b *block) readConverter(c *Column, spelling schema.Spelling) {
	isTime, isNumber := timeOrNumber(c.Type)
	its := ", and this column is " + c.Type.String()
	b.OnlyWith(isTime, "to dates and times"+its, "format", "timezone")
	b.OnlyWith(isNumber, "to numbers"+its, "decimal_separator")
	b.OnlyWith(c.Type.IsText(), "to text"+its, "collation")
	b.OnlyWith(c.Type.IsText() || !c.Collect, "to text, which takes the JSON array"+its, "collect")
	var err error
	c.Converter, err = schema.NewConverter(c.Type, spellingFor(c.Type, spelling, b.Has("format")))
	b.check("format", err)
}

func (b *block) readStatic(name string) *Expression {
	a := b.expression(name)
	if a.node == nil || name == "default" && a.preview.IsNull() {
		return nil
	}
	b.refuseSensitive(name, "stored in the table")
	return a.expression()
}

func (b *block) checkFits(name string, c *Column) {
	for _, v := range b.evaluated[name].preview.Variants() {
		if !v.WhollyKnown() || !b.Sure(name) {
			continue
		}
		switch value, err := c.Converter.Convert(v.Raw()); {
		case err != nil:
			b.Invalid(name, "%s does not fit %s: %v.", v.Shown(), c.Type, err)
		case !value.Valid && !c.Nullable && name == "value" && !b.Has("default"):
			b.Invalid(name, "The column cannot be NULL, and this value is.")
		}
	}
}

// Title is how messages name the column, or the call of field() that it stands for.
func (c *Column) Title() string {
	if c.IsField {
		return c.Name
	}
	return fmt.Sprintf("%q", c.Name)
}

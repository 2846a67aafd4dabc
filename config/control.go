package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// Control is a control block, or with no Query a for_each.
type Control struct {
	Query    *SQL
	Database *Database
	Rows     [][]providers.Field // of for_each
	Key      []string
	Changed  string // the column that says whether a row needs its requests, if any does

	isTable      bool                        // Query reads a declared table, in that table's database
	table        *Table                      // that one, once the tables are read
	sentAs       map[string]secret.Suspicion // of the names that requests give each column, by its own in lower case
	loginReads   func(column string) bool    // nil unless the source's auth uses each
	placeholders []placeholder
}

func (s *sourceBlock) readControl() {
	if v := s.expression("for_each").preview; s.Has("for_each") {
		s.Control = &Control{Database: s.Database}
		eachSecret(v, s.secrets.Add)
		if v.WhollyKnown() {
			s.readForEach(v)
		}
	}
	if b := s.nested("control"); b != nil {
		s.Control = &Control{Query: s.readQuery(b), Database: s.Database, Key: b.Texts("key")}
		if db := referTo(b, address.Database, "database", databasesOf); b.Has("database") {
			s.Control.Database = db
		}
		computeControlTable(b)
		b.ExactlyOne("query", "table")
		b.OnlyWith(!b.Has("table") || !b.Sure("table"), "to a query", "allow_exec", "database")
		s.Control.checkControlQuery(b)
		if b.Has("table") {
			s.Control.Query, s.Control.isTable = s.readControlTable(b), true
		}
		s.Control.readChanged(b)
		s.eachNames = nil
	}
	s.AtMostOne("control", "for_each")
}

// computeControlTable evaluates a table that is not written out, so that null counts as left out.
func computeControlTable(b *block) {
	if attr := b.attribute("table"); attr != nil && isComputed(attr.Expr) {
		table := b.reference(attr.Expr, address.Table)
		b.evaluated["table"] = argument{preview: table}
		b.unsure["table"] = !table.Known()
	}
}

// readControlTable makes the query that a control block's table stands for.
func (s *sourceBlock) readControlTable(b *block) *SQL {
	written := b.attribute("table").Expr
	at := written.Range()
	reference, diags := hcl.AbsTraversalForExpr(written)
	sqlName := hcl.TraverseAttr{SrcRange: at, Name: "sql_name"}
	var name hclsyntax.Expression = &hclsyntax.ScopeTraversalExpr{SrcRange: at, Traversal: append(slices.Clip(reference), sqlName)}
	if isComputed(written) {
		if !isReference(b.evaluated["table"].preview) {
			return nil
		}
		name = &hclsyntax.RelativeTraversalExpr{SrcRange: at, Source: written, Traversal: hcl.Traversal{sqlName}}
	} else if diags.HasErrors() || len(reference) != 2 || reference.RootName() != "table" {
		b.Invalid("table", "Write this as table.NAME, without quotes. For a table that no block declares, use query.")
		return nil
	}
	if s.Has("cursor") && !b.Has("key") {
		b.Invalid("table", `A control row would lose its cursor whenever any of its columns changed. Add a key to this block, such as key = ["id"].`)
	}
	query := &hclsyntax.TemplateExpr{SrcRange: at, Parts: []hclsyntax.Expression{
		&hclsyntax.LiteralValueExpr{SrcRange: at, Val: cty.StringVal("SELECT * FROM ")},
		name,
	}}
	in := b.scopeOf("query")
	in.references = isComputed(written) // it may choose among tables
	return s.newSQL(query, s.compile(query, in), in)
}

// IsMarked reports whether a control row is a row of a declared table that on_missing has marked.
func (c *Control) IsMarked(row []providers.Field) bool {
	if c == nil || c.table == nil || c.table.Mark() == "" {
		return false
	}
	return slices.ContainsFunc(row, func(f providers.Field) bool { return strings.EqualFold(f.Name, c.table.Mark()) && !f.Value.IsNull() })
}

// readForEach gives every row the same fields, with null for those it lacks.
func (s *sourceBlock) readForEach(v expr.Value) {
	if v.Kind != schema.Nested {
		s.Invalid("for_each", "This must be a list, a set or a map, and is %s.", v.Describe())
		return
	}
	keys, items := v.Entries()
	keyed := v.IsObject() || v.IsSet() && !slices.ContainsFunc(items, expr.Value.IsObject)
	s.each.IsValue = slices.ContainsFunc(items, expr.Value.IsObject)
	var names []string
	if keyed {
		names = []string{"key"}
	}
	for _, item := range items {
		if item.IsObject() != s.each.IsValue {
			s.Invalid("for_each", "Either every element must be an object, or none.")
			return
		}
		for _, name := range item.Keys() {
			if keyed && name == "key" {
				s.Invalid("for_each", `each.key is the map's key, so its objects cannot have a field named "key". Rename the field, or use a list.`)
				return
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if !s.each.IsValue {
		names = append(names, "value")
	}

	s.each.Hidden = map[string][]string{}
	s.Control.Rows = make([][]providers.Field, len(items))
	for i, item := range items {
		for position, name := range names {
			value := item
			if keyed && position == 0 {
				value = keys[i]
			} else if member, ok := item.Get(name); ok {
				value = member
			} else if s.each.IsValue {
				value = expr.Null
			}
			eachSecret(value, func(text string) {
				s.each.Hidden[strings.ToLower(name)] = append(s.each.Hidden[strings.ToLower(name)], text)
				s.each.Hidden[""] = append(s.each.Hidden[""], text)
			})
			s.Control.Rows[i] = append(s.Control.Rows[i], providers.Field{Name: name, Value: value.Raw()})
		}
	}
	if v.IsObject() {
		s.Control.Key = []string{"key"}
	}
	if len(items) > 0 {
		s.eachNames = names
	}
	s.each.IsValue = s.each.IsValue && indexFold(names, "value") < 0
}

func (s *sourceBlock) checkEach(reference hcl.Traversal) bool {
	if !s.Has("control") && !s.Has("for_each") {
		hint := ""
		if s.caller != nil && s.instance.call.hasForEach() {
			hint = " A module does not see the each of its module block: pass each.key or each.value to it as an input."
		}
		s.fail(reference.SourceRange(), "No control rows", "each reads a control row, and %s has neither a control block nor for_each.%s", s.Address(), hint)
		return false
	}
	if s.each.IsValue && stepName(reference, 1) == "value" {
		reference = slices.Delete(slices.Clone(reference), 1, 2)
	}
	if s.eachNames == nil || len(reference) == 1 || indexFold(s.eachNames, stepName(reference, 1)) >= 0 {
		return true
	}
	return s.checkAttribute(reference, s.eachNames)
}

package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/address"
)

// inherited is what the module blocks that lead to a module say of its sources and tables.
type inherited struct {
	namesDatabase bool
	database      *Database // nil when in doubt

	schema      expr.Value // empty for the database's default
	tablePrefix expr.Value
	dependsOn   []*block // the module blocks that have one
	choice      choice
}

var rootDefaults = inherited{schema: expr.String(""), tablePrefix: expr.String("")}

func (l *loader) argumentsNode() address.Address { return l.module.Address(argumentsNode, "") }

// defaults is for sources and tables. No input or output needs it, so it closes no cycle.
func (l *loader) defaults() inherited {
	l.declarations.need(l.argumentsNode(), hcl.Range{})
	return l.inherited
}

// readDefaults adds the arguments of the module block to what its own module inherits.
func (l *loader) readDefaults() {
	b, d := l.arguments, l.caller.defaults()
	if db := referTo(b, address.Database, "database", databasesOf); b.Has("database") {
		d.namesDatabase, d.database = true, db
	}
	if name := b.namePart("schema"); b.Has("schema") {
		d.schema = name
	}
	if prefix := b.namePart("table_prefix"); b.Has("table_prefix") {
		d.tablePrefix = prefixed(d.tablePrefix, prefix)
	}
	if b.Has("depends_on") {
		d.dependsOn = append(slices.Clip(d.dependsOn), b)
	}
	d.choice = d.choice.with(b)
	l.inherited = d
}

// namePart reads a schema or prefix, which is unknown when in doubt.
func (b *block) namePart(name string) expr.Value {
	text := b.Text(name)
	b.refuseSensitive(name, "shown in plans and kept in the state")
	if !b.Sure(name) {
		return expr.Value{}
	}
	return expr.String(text)
}

// prefixed leaves a name that is no text as it is, for its check to refuse.
func prefixed(prefix, name expr.Value) expr.Value {
	if !prefix.Known() {
		return prefix
	}
	if prefix.Text == "" || !name.IsPlain() {
		return name
	}
	return expr.String(prefix.Text + name.Text)
}

// withPrefix puts the module's table_prefix before the name that node gives.
func (t *tableBlock) withPrefix(node expr.Node) expr.Node {
	prefix := t.defaults().tablePrefix
	return func(f expr.Frame) (expr.Value, error) {
		name, err := node(f)
		return prefixed(prefix, name), err
	}
}

// inheritedSchema is the schema that a module block gives t, or nil.
func (t *tableBlock) inheritedSchema() expr.Node {
	name := t.defaults().schema
	// A child follows its parent, unless that was handed in from another module.
	if name.Known() && name.Text == "" || t.parent != nil && t.parent.module == t.module {
		return nil
	}
	l := t.loader
	for !l.arguments.Has("schema") {
		l = l.caller
	}
	return t.identifier(l.arguments.at("schema"), "schema", fixedValue(name))
}

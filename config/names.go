package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/hashicorp/hcl/v2"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/providers/schema"
)

const longestName = 128 // in UTF-16 units, SQL Server's limit

func checkIdentifier(name string, kind kinds.Database) error {
	switch length := len(utf16.Encode([]rune(name))); {
	case name == "":
		return errors.New("a name cannot be empty")
	case length > longestName:
		return fmt.Errorf("SQL Server allows %d characters in a name, and this one has %d", longestName, length)
	case kind.NameBytes > 0 && len(name) > kind.NameBytes:
		return fmt.Errorf("%s allows %d bytes in a name, and this one has %d", kind.Title, kind.NameBytes, len(name))
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name %q holds a control character", name)
	case strings.HasSuffix(name, " "):
		return fmt.Errorf("the name %q ends in a space, which SQL Server ignores", name)
	}
	return nil
}

// identifier wraps node so that it gives only valid names of tables or schemas.
func (t *tableBlock) identifier(at hcl.Range, what string, node expr.Node) expr.Node {
	checked := func(f expr.Frame) (expr.Value, error) {
		v, err := node(f)
		switch lower := strings.ToLower(v.Text); {
		case err != nil || !v.Known():
			return v, err
		case !v.IsPlain():
			err = fmt.Errorf("a name must be text, and this is %s", v.Describe())
		case strings.HasPrefix(lower, "#"):
			err = fmt.Errorf("%q begins with #, which makes a table temporary in SQL Server", v.Text)
		case strings.HasPrefix(lower, "_decant_"):
			err = fmt.Errorf("%q begins with _decant_, which is kept for decant's own tables", v.Text)
		default:
			err = checkIdentifier(v.Text, t.target)
		}
		if err != nil {
			return expr.Value{}, expr.Errorf(at, "Invalid "+what, "%s", asSentence(err.Error()))
		}
		return v, nil
	}
	if _, err := checked(expr.Frame{}); t.failOn(err, at, "") {
		return fixedValue(expr.Value{})
	}
	return checked
}

func fixedValue(v expr.Value) expr.Node {
	return func(expr.Frame) (expr.Value, error) { return v, nil }
}

func (t *tableBlock) readName() {
	read := func(name string) expr.Node {
		a := t.expression(name)
		t.refuseSensitive(name, "shown in plans and kept in the state")
		switch {
		case !t.Has(name):
			return nil
		case !t.Sure(name):
			return fixedValue(expr.Value{})
		}
		t.NameUsesEach = t.NameUsesEach || a.uses["each"]
		return a.node
	}
	if name := read("name"); name != nil {
		t.tableName = t.identifier(t.at("name"), "name", t.withPrefix(name))
	} else {
		t.tableName = t.identifier(t.syntax.LabelRanges[0], "table name", t.withPrefix(fixedValue(expr.String(t.Label))))
	}
	switch own, fromModule := read("schema"), t.inheritedSchema(); {
	case own != nil:
		t.schemaName, t.schemaUsesEach = t.identifier(t.at("schema"), "schema", own), t.evaluated["schema"].uses["each"]
	case fromModule != nil:
		t.schemaName = fromModule
	case t.parent != nil:
		t.schemaName, t.schemaUsesEach = t.parent.schemaName, t.parent.schemaUsesEach
		t.NameUsesEach, t.FollowsDatabase = t.NameUsesEach || t.schemaUsesEach, t.parent.FollowsDatabase
	case t.Has("parent"):
		t.schemaName = fixedValue(expr.Value{})
	default:
		t.followDatabase()
	}
	if t.parent != nil && t.parent.NameUsesEach && !t.NameUsesEach && t.Sure("name", "schema") {
		t.fail(t.at("name"), "Child shared by several tables", "The name of %s uses each, so this one must too. Otherwise the children of equal keys in different tables would replace each other.", t.parent.Address())
	}
	t.readFormerName()
}

// readFormerName reads "name" or "schema.name".
func (t *tableBlock) readFormerName() {
	former := t.Text("renamed_from")
	t.refuseSensitive("renamed_from", "shown in plans")
	t.OnlyWith(!t.NameUsesEach, "to a table whose name does not use each", "renamed_from")
	name, err := t.name(expr.Frame{})
	if former == "" || err != nil {
		t.followFormerSchema(name)
		return
	}
	t.RenamedFrom = &schema.Name{Schema: name.Schema, Table: former}
	if schemaName, table, ok := strings.Cut(former, "."); ok {
		t.RenamedFrom = &schema.Name{Schema: schemaName, Table: table}
	}
	t.RenamedFrom.Table = t.defaults().tablePrefix.Text + t.RenamedFrom.Table
	t.check("renamed_from", checkIdentifier(t.RenamedFrom.Table, kinds.Database{}))
	if *t.RenamedFrom == name {
		t.Invalid("renamed_from", `This is the table's present name. Give the one it had before, as "name" or "schema.name".`)
	}
}

package sqlite

import (
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// textSuffix gives a type name text affinity, so that SQLite does not turn
// DECIMAL_TEXT(38,10) into a float, and the declared type can be read back.
const textSuffix = "_TEXT"

// TypeName is what this database calls t.
func (*database) TypeName(t schema.Type) string { return typeName(t) }

func columnType(c schema.Column) string {
	if name := collation(c.Collation); name != "" {
		return typeName(c.Type) + " COLLATE " + name
	}
	return typeName(c.Type)
}

// typeName is never INTEGER, which as a key would invent a value for NULL.
func typeName(t schema.Type) string {
	name, _, _ := strings.Cut(t.String(), "(")
	size := strings.TrimPrefix(t.String(), name)
	if t.Length == schema.Max {
		size = ""
	}
	switch t.Kind {
	case schema.NVarChar:
		if t.Length == schema.Max {
			return "TEXT"
		}
	case schema.VarBinary:
		name = "BLOB"
	case schema.Other, schema.VarChar, schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt, schema.Float, schema.Bit:
	default:
		name += textSuffix
	}
	return name + size
}

// collation is SQLite's nearest to a declared collation, which may be one of
// SQL Server's. It is empty for the default, BINARY.
func collation(declared string) string {
	switch name := strings.ToUpper(declared); {
	case name == "NOCASE" || strings.Contains(name, "_CI_"):
		return "NOCASE"
	case name == "RTRIM":
		return name
	}
	return ""
}

// usualTypes are the names that mean something else, or nothing, to SQL Server.
var usualTypes = map[string]schema.Type{
	"TEXT": sqlrun.AnyText, "CLOB": sqlrun.AnyText, "NVARCHAR": sqlrun.AnyText,
	"VARCHAR": {Kind: schema.VarChar, Length: schema.Max},
	"BLOB":    {Kind: schema.VarBinary, Length: schema.Max},
	"REAL":    {Kind: schema.Float}, "DOUBLE": {Kind: schema.Float}, "BOOLEAN": {Kind: schema.Bit},
}

// liveType reads a column's type, and the one that its values can be read as.
func liveType(written string) (actual, like schema.Type) {
	name := strings.ToUpper(written)
	if t, ok := usualTypes[name]; ok {
		return t, t
	}
	if name == "INTEGER" {
		return schema.Type{Native: name}, schema.Type{Kind: schema.BigInt}
	}
	t, err := schema.ParseType(strings.NewReplacer(textSuffix, "", "BLOB", "VARBINARY").Replace(name))
	switch {
	case name == "":
		return schema.Type{Native: "untyped"}, sqlrun.AnyText
	case err != nil:
		return schema.Type{Native: name}, sqlrun.AnyText
	case (t.Kind == schema.Decimal || t.Kind == schema.Money) && !keepsText(name):
		return schema.Type{Native: name + " stored as a float"}, t
	}
	return t, t
}

// keepsText reports whether SQLite stores text in a column of this type without
// trying to make a number of it.
func keepsText(typeName string) bool {
	name := strings.ToUpper(typeName)
	has := func(part string) bool { return strings.Contains(name, part) }
	return name == "" || !has("INT") && (has("CHAR") || has("CLOB") || has("TEXT"))
}

func (db *database) Matches(live providers.LiveColumn, declared schema.Column) (sameType, sameCollation bool) {
	wanted := declared.Type
	sameType = live.Type.Equal(wanted) || live.Type.Native == "INTEGER" && (wanted.Kind == schema.Int || wanted.Kind == schema.BigInt)
	return sameType, live.Collation == collation(declared.Collation)
}

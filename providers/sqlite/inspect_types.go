package sqlite

import (
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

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

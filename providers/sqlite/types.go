package sqlite

import (
	"strings"

	"github.com/decant/decant/providers/schema"
)

// textSuffix gives a type name text affinity, so that SQLite does not turn
// DECIMAL_TEXT(38,10) into a float, and the declared type can be read back.
const textSuffix = "_TEXT"

func columnType(c schema.Column) string {
	if name := collation(c.Collation); name != "" {
		return typeName(c.Type) + " COLLATE " + name
	}
	return typeName(c.Type)
}

// typeName is never INTEGER, which as a key would invent a value for NULL.
func typeName(t schema.Type) string {
	name, size := t.String(), ""
	if i := strings.IndexByte(name, '('); i >= 0 {
		name, size = name[:i], name[i:]
	}
	switch t.Kind {
	case schema.NVarChar:
		if t.Length == schema.Max {
			return "TEXT"
		}
	case schema.VarChar:
		if t.Length == schema.Max {
			return name
		}
	case schema.VarBinary:
		if t.Length == schema.Max {
			return "BLOB"
		}
		return "BLOB" + size
	case schema.Other, schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt, schema.Float, schema.Bit:
	default:
		return name + textSuffix + size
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

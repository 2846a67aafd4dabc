package postgres

import (
	"fmt"
	"regexp"

	"github.com/jackc/pgx/v5"

	"github.com/decant/decant/providers/schema"
)

// maxTimeScale is the digits of a second that PostgreSQL keeps.
const maxTimeScale = 6

func columnType(c schema.Column) string {
	if name := collation(c.Collation); name != "" {
		return typeName(c.Type) + " COLLATE " + pgx.Identifier{name}.Sanitize()
	}
	return typeName(c.Type)
}

var plainTypes = map[schema.Kind]string{
	schema.TinyInt: "smallint", schema.SmallInt: "smallint", schema.Int: "integer", schema.BigInt: "bigint",
	schema.Float: "double precision", schema.Money: "numeric(19,4)", schema.Bit: "boolean",
	schema.Date: "date", schema.DateTime: "timestamp(3)",
	schema.UniqueIdentifier: "uuid", schema.VarBinary: "bytea",
}

var timeTypes = map[schema.Kind]string{
	schema.Time: "time", schema.DateTime2: "timestamp", schema.DateTimeOffset: "timestamptz",
}

func typeName(t schema.Type) string {
	switch t.Kind {
	case schema.Other:
		return t.Native
	case schema.NVarChar, schema.VarChar:
		if t.Length == schema.Max {
			return "text"
		}
		return fmt.Sprintf("varchar(%d)", t.Length)
	case schema.Decimal:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case schema.Time, schema.DateTime2, schema.DateTimeOffset:
		if t.Scale >= maxTimeScale {
			return timeTypes[t.Kind]
		}
		return fmt.Sprintf("%s(%d)", timeTypes[t.Kind], t.Scale)
	}
	return plainTypes[t.Kind]
}

var sqlServerCollation = regexp.MustCompile(`(?i)_(BIN2?|C[IS]_A[IS])(_|$)`)

// collation is empty for one of SQL Server's, which gives way to the
// database's own. That one tells keys apart by their bytes.
func collation(declared string) string {
	if sqlServerCollation.MatchString(declared) {
		return ""
	}
	return declared
}

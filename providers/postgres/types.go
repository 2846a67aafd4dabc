package postgres

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// maxTimeScale is the digits of a second that PostgreSQL keeps.
const maxTimeScale = 6

var scaledTimes = []schema.Kind{schema.Time, schema.DateTime2, schema.DateTimeOffset}

// TypeName is what this database calls t.
func (*database) TypeName(t schema.Type) string { return typeName(t) }

func columnType(c schema.Column) string {
	if name := collation(c.Collation); name != "" {
		return typeName(c.Type) + " COLLATE " + pgx.Identifier{name}.Sanitize()
	}
	return typeName(c.Type)
}

// plainTypes are the types without a size.
var plainTypes = map[schema.Kind]string{
	schema.TinyInt: "smallint", schema.SmallInt: "smallint", schema.Int: "integer", schema.BigInt: "bigint",
	schema.Float: "double precision", schema.Money: "numeric(19,4)", schema.Bit: "boolean",
	schema.Date: "date", schema.DateTime: "timestamp(3)",
	schema.Time: "time", schema.DateTime2: "timestamp", schema.DateTimeOffset: "timestamptz",
	schema.UniqueIdentifier: "uuid", schema.VarBinary: "bytea", schema.NVarChar: "text", schema.VarChar: "text",
}

func typeName(t schema.Type) string {
	switch {
	case t.Kind == schema.Other:
		return t.Native
	case t.IsText() && t.Length != schema.Max:
		return fmt.Sprintf("varchar(%d)", t.Length)
	case t.Kind == schema.Decimal:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case slices.Contains(scaledTimes, t.Kind) && t.Scale < maxTimeScale:
		return fmt.Sprintf("%s(%d)", plainTypes[t.Kind], t.Scale)
	}
	return plainTypes[t.Kind]
}

var sqlServerCollation = lazy.Regexp(`(?i)_(BIN2?|C[IS]_A[IS])(_|$)|^DATABASE_DEFAULT$`)

// collation is empty for one of SQL Server's, which gives way to the
// database's own. That one tells keys apart by their bytes.
func collation(declared string) string {
	if sqlServerCollation.MatchString(declared) {
		return ""
	}
	return declared
}

// typeParts splits what format_type gives, as in timestamp(3) with time zone.
var typeParts = lazy.Regexp(`^([^(]*)(?:\((\d+)(?:,(\d+))?\))?(.*)$`)

var liveKinds = map[string]schema.Kind{
	"smallint": schema.SmallInt, "integer": schema.Int, "bigint": schema.BigInt, "double precision": schema.Float,
	"boolean": schema.Bit, "date": schema.Date, "uuid": schema.UniqueIdentifier, "time without time zone": schema.Time,
	"timestamp without time zone": schema.DateTime2, "timestamp with time zone": schema.DateTimeOffset,
}

// liveType reads a column's type, and the one that its values can be read as.
func liveType(native string) (actual, like schema.Type) {
	other := schema.Type{Native: native}
	parts := typeParts.FindStringSubmatch(native)
	if parts == nil {
		return other, other
	}
	name, sized := parts[1]+parts[4], parts[2] != ""
	size, _ := strconv.Atoi(parts[2])
	scale, _ := strconv.Atoi(parts[3])
	switch kind := liveKinds[name]; {
	case slices.Contains(scaledTimes, kind):
		if !sized || size == maxTimeScale {
			size = maxTimeScale + 1 // the scale of a type declared without one
		}
		actual = schema.Type{Kind: kind, Scale: size}
	case kind != schema.Other:
		actual = schema.Type{Kind: kind}
	case name == "character varying" && sized:
		actual = schema.Type{Kind: schema.NVarChar, Length: size}
	case name == "character varying", name == "text":
		actual = sqlrun.AnyText
	case name == "bytea":
		actual = schema.Type{Kind: schema.VarBinary, Length: schema.Max}
	case name == "numeric" && sized:
		actual = schema.Type{Kind: schema.Decimal, Precision: size, Scale: scale}
	case name == "numeric":
		return other, schema.Type{Kind: schema.Decimal, Precision: 1000, Scale: 500}
	case name == "real":
		return other, schema.Type{Kind: schema.Float}
	case name == "character" && sized:
		return other, schema.Type{Kind: schema.NVarChar, Length: size}
	case name == "json", name == "jsonb", name == "xml":
		return other, sqlrun.AnyText
	default:
		return other, other
	}
	return actual, actual
}

func (db *database) Matches(live providers.LiveColumn, declared schema.Column) (sameType, sameCollation bool) {
	wanted := collation(declared.Collation)
	return live.Type.Kind != schema.Other && typeName(live.Type) == typeName(declared.Type), wanted == "" || wanted == live.Collation
}

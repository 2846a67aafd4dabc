package sqlserver

import (
	"fmt"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// TypeName is what this database calls t.
func (*database) TypeName(t schema.Type) string { return t.String() }

func columnType(c schema.Column) string {
	if c.Collation == "" {
		return c.Type.String()
	}
	return c.Type.String() + " COLLATE " + collationName(c.Collation)
}

// collationName keeps a name from becoming SQL. T-SQL cannot quote a
// collation, so one with other characters is left for the server to refuse.
func collationName(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

// storedType is a type as sys.columns has it.
type storedType struct {
	name                    string
	bytes, precision, scale int
}

var liveKinds = map[string]schema.Kind{
	"TINYINT": schema.TinyInt, "SMALLINT": schema.SmallInt, "INT": schema.Int, "BIGINT": schema.BigInt,
	"FLOAT": schema.Float, "MONEY": schema.Money, "BIT": schema.Bit, "DATE": schema.Date, "DATETIME": schema.DateTime,
	"UNIQUEIDENTIFIER": schema.UniqueIdentifier, "DECIMAL": schema.Decimal, "NUMERIC": schema.Decimal,
	"TIME": schema.Time, "DATETIME2": schema.DateTime2, "DATETIMEOFFSET": schema.DateTimeOffset,
	"NVARCHAR": schema.NVarChar, "SYSNAME": schema.NVarChar, "VARCHAR": schema.VarChar, "VARBINARY": schema.VarBinary,
}

// nearestKinds hold every value of the types that cannot be declared.
var nearestKinds = map[string]schema.Kind{
	"NCHAR": schema.NVarChar, "NTEXT": schema.NVarChar, "CHAR": schema.VarChar, "TEXT": schema.VarChar,
	"BINARY": schema.VarBinary, "IMAGE": schema.VarBinary,
	"REAL": schema.Float, "SMALLMONEY": schema.Money, "SMALLDATETIME": schema.DateTime,
}

// read gives the type, and the one that its values can be read as.
func (s storedType) read() (actual, like schema.Type) {
	if kind, ok := liveKinds[s.name]; ok {
		return s.as(kind), s.as(kind)
	}
	actual, like = schema.Type{Native: s.name}, s.as(nearestKinds[s.name])
	switch s.name {
	case "NTEXT", "TEXT", "IMAGE":
		like.Length = schema.Max
	case "NCHAR", "CHAR", "BINARY":
		actual.Native = fmt.Sprintf("%s(%d)", s.name, like.Length)
	}
	return actual, like
}

func (s storedType) as(kind schema.Kind) schema.Type {
	t := schema.Type{Kind: kind}
	switch kind {
	case schema.NVarChar, schema.VarChar, schema.VarBinary:
		t.Length = s.bytes
		if kind == schema.NVarChar && s.bytes != schema.Max {
			t.Length /= 2
		}
	case schema.Decimal:
		t.Precision, t.Scale = s.precision, s.scale
	case schema.Time, schema.DateTime2, schema.DateTimeOffset:
		t.Scale = s.scale
	}
	return t
}

func (db *database) Matches(live providers.LiveColumn, declared schema.Column) (sameType, sameCollation bool) {
	sameCollation = strings.EqualFold(live.Collation, declared.Collation) ||
		declared.Collation == schema.CaseSensitive && caseSensitive(live.Collation)
	return live.Type.Equal(declared.Type), sameCollation
}

func caseSensitive(collation string) bool {
	name := strings.ToUpper(collation)
	return strings.Contains(name, "_BIN") || strings.Contains(name, "_CS_")
}

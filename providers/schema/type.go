// Package schema describes types, tables and changes to them, and holds the
// one converter that every value passes before it reaches a database.
package schema

import "fmt"

// Kind is a SQL Server type without its length, precision or scale.
type Kind uint8

// The kinds a column can be declared with. Other is a live type outside them.
const (
	Other Kind = iota
	NVarChar
	VarChar
	TinyInt
	SmallInt
	Int
	BigInt
	Decimal
	Float
	Money
	Bit
	Date
	Time
	DateTime
	DateTime2
	DateTimeOffset
	UniqueIdentifier
	VarBinary
)

var kindNames = [...]string{
	NVarChar: "NVARCHAR", VarChar: "VARCHAR", TinyInt: "TINYINT", SmallInt: "SMALLINT",
	Int: "INT", BigInt: "BIGINT", Decimal: "DECIMAL", Float: "FLOAT", Money: "MONEY", Bit: "BIT",
	Date: "DATE", Time: "TIME", DateTime: "DATETIME", DateTime2: "DATETIME2",
	DateTimeOffset: "DATETIMEOFFSET", UniqueIdentifier: "UNIQUEIDENTIFIER", VarBinary: "VARBINARY",
}

// Max is the Length of NVARCHAR(MAX), VARCHAR(MAX) and VARBINARY(MAX).
const Max = -1

// fullTimeScale is the scale of a time type written without one.
const fullTimeScale = 7

// Type is a column's type, in SQL Server's terms on every database.
type Type struct {
	Kind      Kind
	Length    int    // NVarChar, VarChar, VarBinary
	Precision int    // Decimal
	Scale     int    // Decimal; digits of a second for Time, DateTime2 and DateTimeOffset
	Native    string // Other: the database's own name for it
}

// IsText reports whether t is NVARCHAR or VARCHAR.
func (t Type) IsText() bool { return t.Kind == NVarChar || t.Kind == VarChar }

// IsInteger reports whether t is TINYINT, SMALLINT, INT or BIGINT.
func (t Type) IsInteger() bool { return t.Kind >= TinyInt && t.Kind <= BigInt }

func (t Type) hasTimeScale() bool {
	return t.Kind == Time || t.Kind == DateTime2 || t.Kind == DateTimeOffset
}

// Equal reports whether a column of type t needs no change to be of type u.
// Six and seven digits of a second are alike: servers that stop at
// microseconds report six for a column created with seven.
func (t Type) Equal(u Type) bool {
	if t.hasTimeScale() {
		t.Scale, u.Scale = min(t.Scale, fullTimeScale-1), min(u.Scale, fullTimeScale-1)
	}
	return t == u
}

// String writes t as T-SQL does.
func (t Type) String() string {
	name := kindNames[t.Kind]
	switch {
	case t.Kind == Other:
		return t.Native
	case t.Length == Max:
		return name + "(MAX)"
	case t.Length > 0:
		return fmt.Sprintf("%s(%d)", name, t.Length)
	case t.Kind == Decimal:
		return fmt.Sprintf("%s(%d,%d)", name, t.Precision, t.Scale)
	case t.hasTimeScale() && t.Scale != fullTimeScale:
		return fmt.Sprintf("%s(%d)", name, t.Scale)
	}
	return name
}

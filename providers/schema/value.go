package schema

import (
	"encoding/base64"
	"math"
	"strconv"
	"time"
)

// Value is a converted value, known to fit its column. The zero Value is NULL.
// The column's Kind says which field holds it:
//
//	NVarChar, VarChar   Text
//	VarBinary           Text, the decoded bytes
//	Decimal, Money      Text, plain digits with exactly the scale's decimals (4 for Money)
//	UniqueIdentifier    Text, 36 characters in lower case
//	integers, Bit       Int
//	Float               Int, read with Float
//	dates and times     Int and Offset, read with Time
type Value struct {
	Text   string
	Int    int64
	Offset int16 // minutes east of UTC, for DateTimeOffset alone
	Valid  bool
}

// Times are kept as SQL Server counts them: 100 ns ticks since the year 1.
const (
	ticksPerSecond   = 10_000_000
	nanosPerTick     = 100
	secondsUntil1970 = 62_135_596_800
)

// Float returns the value of a Float column.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.Int)) }

// Time returns the value of a date or time column: in its own offset for
// DateTimeOffset, else in UTC. A Time column's day is 1 January of the year 1.
func (v Value) Time() time.Time {
	t := time.Unix(v.Int/ticksPerSecond-secondsUntil1970, v.Int%ticksPerSecond*nanosPerTick)
	if v.Offset == 0 {
		return t.UTC()
	}
	return t.In(time.FixedZone("", int(v.Offset)*60))
}

// RawKind says how a document, control row or expression gave a value.
type RawKind uint8

// The kinds of a Raw. The zero Raw is Missing.
const (
	Missing RawKind = iota // no path led to a value
	Null
	Text
	Number // Text holds its digits as written
	Bool   // Text holds "true" or "false"
	Nested // Text holds the JSON of an object or array
)

// Raw is a value before conversion to a column's type.
type Raw struct {
	Kind RawKind
	Text string
}

// IsNull reports whether r is missing or null.
func (r Raw) IsNull() bool { return r.Kind <= Null }

// IsEmpty reports whether r is missing, null or empty text.
func (r Raw) IsEmpty() bool { return r.Text == "" }

// Format writes v, a value of type t, as SQLite stores it and decant shows it:
// 2026-12-24 10:00:00, with a fraction only where there is one to keep and an
// offset only for DATETIMEOFFSET; BIT as 0 or 1; binary as base64. Converting
// the text gives v again. NULL is empty.
func (v Value) Format(t Type) string {
	if !v.Valid {
		return ""
	}
	switch t.Kind {
	case TinyInt, SmallInt, Int, BigInt, Bit:
		return strconv.FormatInt(v.Int, 10)
	case Float:
		if size := math.Abs(v.Float()); size != 0 && (size < 1e-6 || size >= 1e21) {
			return strconv.FormatFloat(v.Float(), 'e', -1, 64)
		}
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	case Date, Time, DateTime, DateTime2, DateTimeOffset:
		return v.formatTime(t.Kind)
	case VarBinary:
		return base64.StdEncoding.EncodeToString([]byte(v.Text))
	default:
		return v.Text
	}
}

// formatTime cuts its answer from RFC 3339, which package time writes several times faster than other layouts.
func (v Value) formatTime(kind Kind) string {
	const layout, dateLength = time.RFC3339Nano, len(time.DateOnly)
	var buffer [len(layout)]byte
	b := v.Time().AppendFormat(buffer[:0], layout)
	b[dateLength] = ' '
	if v.Offset == 0 {
		b = b[:len(b)-len("Z")]
	}
	switch {
	case kind == Date:
		b = b[:dateLength]
	case kind == Time:
		b = b[dateLength+1:]
	case kind == DateTimeOffset && v.Offset == 0:
		b = append(b, "+00:00"...)
	}
	return string(b)
}

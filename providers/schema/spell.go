package schema

import (
	"encoding/base64"
	"math"
	"strconv"
	"time"
)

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

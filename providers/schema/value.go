package schema

import (
	"math"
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

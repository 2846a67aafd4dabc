package schema

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

const (
	bigIntDigits   = 19
	moneyScale     = 4
	moneyDigits    = 15 // before the point
	moneyMax       = "922337203685477.5807"
	moneyMin       = "-922337203685477.5808"
	smallestNormal = 0x1p-1022
)

var integerRanges = [...]struct{ min, max int64 }{
	TinyInt:  {0, math.MaxUint8},
	SmallInt: {math.MinInt16, math.MaxInt16},
	Int:      {math.MinInt32, math.MaxInt32},
	BigInt:   {math.MinInt64, math.MaxInt64},
}

func holds(kind Kind, i int64) bool {
	return integerRanges[kind].min <= i && i <= integerRanges[kind].max
}

func (c *Converter) toInteger(raw Raw) (Value, error) {
	i, err := strconv.ParseInt(raw.Text, 10, 64)
	if err != nil {
		n, err := c.numeral(raw)
		if err != nil {
			return Value{}, err
		}
		if !n.isWhole() {
			return Value{}, fmt.Errorf("it is not a whole number; use %s", typeFor(n.point, n.digits()-n.point))
		}
		digits, _ := n.fixed(bigIntDigits, 0) // empty if there are more
		i, err = strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return Value{}, c.outsideIntegers(typeFor(n.point, 0))
		}
	}
	if !holds(c.typ.Kind, i) {
		if holds(Int, i) {
			return Value{}, c.outsideIntegers("INT")
		}
		return Value{}, c.outsideIntegers("BIGINT")
	}
	return Value{Int: i, Valid: true}, nil
}

func (c *Converter) outsideIntegers(wider string) error {
	r := integerRanges[c.typ.Kind]
	return fmt.Errorf("it is out of range for %s, which holds %d to %d; use %s", c.typ, r.min, r.max, wider)
}

// typeFor names a type with room for so many digits before and after the point.
func typeFor(whole, decimals int) string {
	digits, precision := max(whole, 0)+decimals, defaultPrecision
	if digits > maxPrecision {
		return "FLOAT, or NVARCHAR to keep every digit"
	}
	if digits > defaultPrecision {
		precision = maxPrecision
	}
	return Type{Kind: Decimal, Precision: precision, Scale: decimals}.String()
}

func (c *Converter) toDecimal(raw Raw) (Value, error) {
	room := c.typ.Precision - c.typ.Scale
	n, err := c.numeral(raw)
	if err != nil {
		return Value{}, err
	}
	text, ok := n.fixed(room, c.typ.Scale)
	if !ok {
		return Value{}, fmt.Errorf("it is out of range for %s, which holds %d digits before the point; use %s",
			c.typ, room, typeFor(max(n.point, room+1), c.typ.Scale))
	}
	return Value{Text: text, Valid: true}, nil
}

func (c *Converter) toMoney(raw Raw) (Value, error) {
	n, err := c.numeral(raw)
	if err != nil {
		return Value{}, err
	}
	limit := moneyMax
	if n.negative {
		limit = moneyMin
	}
	text, ok := n.fixed(moneyDigits, moneyScale)
	if !ok || len(text) == len(limit) && text > limit {
		return Value{}, fmt.Errorf("it is out of range for MONEY, which holds %s to %s; use %s",
			moneyMin, moneyMax, typeFor(n.point, moneyScale))
	}
	return Value{Text: text, Valid: true}, nil
}

// fixed spells n with exactly scale decimals, rounding half away from zero. It
// fails when more than room digits stand before the point.
func (n numeral) fixed(room, scale int) (text string, ok bool) {
	if n.point > room {
		return "", false
	}
	var buffer [maxPrecision + len("-0.")]byte
	b := append(buffer[:0], "-0"...) // places for a sign and a carry
	for i := min(n.point, 0); i < n.point+scale; i++ {
		if i == n.point {
			b = append(b, '.')
		}
		b = append(b, n.digit(i))
	}
	if n.digit(n.point+scale) >= '5' {
		increment(b)
	}
	whole, start := max(n.point, 0), 1
	if b[1] != '0' {
		whole++
	} else if whole > 0 {
		start++
	}
	if n.negative && slices.Max(b) > '0' {
		start--
		b[start] = '-'
	}
	return string(b[start:]), whole <= room
}

// increment adds one to the last of the digits, which begin with a zero.
func increment(digits []byte) {
	for i := len(digits) - 1; ; i-- {
		switch digits[i] {
		case '.':
		case '9':
			digits[i] = '0'
		default:
			digits[i]++
			return
		}
	}
}

var errFloatRange = errors.New("it is out of range for FLOAT, which holds 0 and sizes from 2.23e-308 to 1.79e308; use NVARCHAR to keep it as text")

func (c *Converter) toFloat(raw Raw) (Value, error) {
	n, err := c.numeral(raw)
	if err != nil {
		return Value{}, err
	}
	if n.digits() == 0 {
		return Value{Valid: true}, nil
	}
	var buffer [32]byte
	b := append(append(append(buffer[:0], '.'), n.head...), n.tail...)
	b = strconv.AppendInt(append(b, 'e'), int64(n.point), 10)
	f, err := strconv.ParseFloat(string(b), 64)
	if err != nil || f < smallestNormal {
		return Value{}, errFloatRange
	}
	if n.negative {
		f = -f
	}
	return Value{Int: int64(math.Float64bits(f)), Valid: true}, nil
}

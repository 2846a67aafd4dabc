package schema

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/decant/decant/internal/serialdate"
)

// Spelling says how a source writes its dates and numbers.
type Spelling struct {
	Format           string         // strftime, one of EpochFormats or "excel"; empty for the spellings known without one
	Zone             *time.Location // of times that carry none; nil is UTC
	DecimalSeparator string         // "." or ","; empty when the configuration does not say
}

// Converter turns raw values into values of one type, exactly or not at all.
// It is safe for concurrent use.
type Converter struct {
	typ       Type
	separator string
	zone      *time.Location
	read      func(text string) (moment, error) // dates and times only
	exact     bool
	ofDays    bool
	readsISO  bool
}

// NewConverter refuses a Spelling that cannot be read. The parts of it that
// mean nothing to t are ignored, because a source sets them for all its columns.
func NewConverter(t Type, s Spelling) (*Converter, error) {
	if err := t.checkSize(); err != nil {
		return nil, err
	}
	if s.DecimalSeparator != "" && s.DecimalSeparator != "." && s.DecimalSeparator != "," {
		return nil, fmt.Errorf(`decimal_separator is "." or ",", not %q`, s.DecimalSeparator)
	}
	c := &Converter{typ: t, separator: s.DecimalSeparator, zone: s.Zone}
	if c.zone == nil {
		c.zone = time.UTC
	}
	if t.Kind == Date || t.Kind == DateTime || t.hasTimeScale() {
		c.readsISO = s.Format == ""
		c.ofDays = s.Format == serialdate.Format
		var err error
		c.read, err = momentReader(s.Format, t.Kind != Time)
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Convert returns the value, or an error that gives the reason and the way
// out. The caller names the table, column, record and value.
func (c *Converter) Convert(raw Raw) (Value, error) {
	if raw.IsNull() {
		return Value{}, nil
	}
	if raw.Kind == Nested {
		return c.general(raw)
	}
	// The plainest spelling of each type takes a short way.
	text := raw.Text
	switch c.typ.Kind {
	case NVarChar, VarChar:
		fits := len(text) <= c.typ.Length || c.typ.Length == Max // no character has more units than bytes
		if fits && (isPlainASCII(text) || c.typ.Kind == NVarChar && isUnicode(text)) {
			return Value{Text: text, Valid: true}, nil
		}
	case TinyInt, SmallInt, Int, BigInt:
		if i, ok := shortNumber(text); ok && holds(c.typ.Kind, i) {
			return Value{Int: i, Valid: true}, nil
		}
	case Decimal:
		if c.isStored(raw, c.typ.Precision-c.typ.Scale, c.typ.Scale) {
			return Value{Text: text, Valid: true}, nil
		}
	case Money:
		if c.isStored(raw, moneyDigits-1, moneyScale) {
			return Value{Text: text, Valid: true}, nil
		}
	case Bit:
		switch text {
		case "true":
			return Value{Int: 1, Valid: true}, nil
		case "false":
			return Value{Valid: true}, nil
		}
	case UniqueIdentifier:
		if isStoredGUID(text) {
			return Value{Text: text, Valid: true}, nil
		}
	case DateTime2, DateTimeOffset:
		if value, ok := c.usualInstant(text); ok {
			return value, nil
		}
	}
	return c.general(raw)
}

// general takes every spelling of a value that is not null.
func (c *Converter) general(raw Raw) (Value, error) {
	if c.typ.IsText() {
		return toText(raw.Text, c.typ)
	}
	raw.Text = strings.TrimSpace(raw.Text)
	if raw.Text == "" {
		return Value{}, nil
	}
	if raw.Kind == Nested {
		return Value{}, errNested
	}
	value, err := c.toTyped(raw)
	if err == nil && c.exact {
		if err := c.refuseLoss(raw, value); err != nil {
			return Value{}, err
		}
	}
	return value, err
}

// CountsDays reports whether c reads a number as a spreadsheet's count of days, in the 1900 system.
func (c *Converter) CountsDays() bool { return c.ofDays }

// toTyped is for every type but text.
func (c *Converter) toTyped(raw Raw) (Value, error) {
	switch c.typ.Kind {
	case TinyInt, SmallInt, Int, BigInt:
		return c.toInteger(raw)
	case Decimal:
		return c.toDecimal(raw)
	case Money:
		return c.toMoney(raw)
	case Float:
		return c.toFloat(raw)
	case Bit:
		return toBit(raw.Text)
	case UniqueIdentifier:
		return toGUID(raw.Text)
	case VarBinary:
		return toBinary(raw.Text, c.typ)
	default:
		return c.toTime(raw.Text)
	}
}

var errNested = errors.New("it is an object or array; point path at a value inside it, or use NVARCHAR(MAX) to keep its JSON")

package diff

import (
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/schema"
)

// What a change of type does to a stored value is decided here, once, by SQL
// Server's rules. So every database refuses the same changes.

// fate is what becomes of a value. The zero fate is to survive unchanged.
type fate struct {
	fails     bool
	predicate string // follows "13 rows"
}

func refusal(format string, args ...any) fate { return fate{true, fmt.Sprintf(format, args...)} }

func loss(format string, args ...any) fate { return fate{false, fmt.Sprintf(format, args...)} }

var (
	emptied    = loss("would go from empty text to NULL")
	outOfRange = refusal("are out of its range")
)

type family int

const (
	foreign family = iota
	texts
	numbers
	dates
	clockTimes
	guids
	binaries
)

func familyOf(t schema.Type) family {
	switch t.Kind {
	case schema.NVarChar, schema.VarChar:
		return texts
	case schema.Bit, schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt, schema.Decimal, schema.Money, schema.Float:
		return numbers
	case schema.Date, schema.DateTime, schema.DateTime2, schema.DateTimeOffset:
		return dates
	case schema.Time:
		return clockTimes
	case schema.UniqueIdentifier:
		return guids
	case schema.VarBinary:
		return binaries
	}
	return foreign
}

// holdsAll reports whether every value of type from survives as type to.
func holdsAll(from, to schema.Type) bool {
	source := familyOf(from)
	switch {
	case source == foreign:
		return false
	case from.Equal(to):
		return true
	case source != familyOf(to):
		width := textWidth(from)
		return to.IsText() && width > 0 && fitsLength(width, to)
	case source == numbers:
		return holdsAllNumbers(from, to)
	case source == dates || source == clockTimes:
		return holdsAllTimes(from, to)
	case from.Kind == schema.NVarChar && to.Kind == schema.VarChar:
		return false
	}
	return to.Length == schema.Max || from.Length != schema.Max && from.Length <= to.Length
}

func fitsLength(length int, t schema.Type) bool { return t.Length == schema.Max || length <= t.Length }

// textWidth is the length of every value of t as SQL Server spells it, or 0
// when their lengths differ.
func textWidth(t schema.Type) int {
	fraction := 0
	if scale := timeScale(t); scale > 0 {
		fraction = 1 + scale
	}
	switch t.Kind {
	case schema.Date:
		return len("2026-12-24")
	case schema.Time:
		return len("10:00:00") + fraction
	case schema.DateTime, schema.DateTime2:
		return len("2026-12-24 10:00:00") + fraction
	case schema.DateTimeOffset:
		return len("2026-12-24 10:00:00 +02:00") + fraction
	case schema.UniqueIdentifier:
		return guidLength
	}
	return 0
}

// converts reports whether a value of one type can be a value of the other.
func converts(from, to schema.Type) bool {
	source, target := familyOf(from), familyOf(to)
	if source == foreign || source == binaries || target == binaries {
		return source == target
	}
	return source == target || source == texts || target == texts
}

// trial gives the test of one stored value, for types that convert. It is nil
// when textWidth decides for all values.
func trial(from, to schema.Type) func(value string) fate {
	var try func(string) fate
	switch familyOf(to) {
	case numbers:
		try = numberTrial(from, to)
	case dates, clockTimes:
		try = timeTrial(to)
	case guids:
		try = tryGUID
	default:
		if textWidth(from) > 0 {
			return nil
		}
		return lengthTrial(from, to)
	}
	return func(value string) fate {
		if value == "" {
			return emptied
		}
		return try(value)
	}
}

func lengthTrial(from, to schema.Type) func(string) fate {
	tooLong := refusal("are longer than %d", to.Length)
	outsideCodePage := loss("would lose characters that VARCHAR does not have")
	toVarChar := converterFor(schema.Type{Kind: schema.VarChar, Length: schema.Max})
	floatDigits := loss("would keep only the 6 digits that SQL Server writes of a FLOAT")
	return func(value string) fate {
		length := len(value)
		if to.Kind != schema.VarBinary {
			length = 0
			for _, r := range value {
				length += utf16.RuneLen(r)
			}
		}
		switch {
		case !fitsLength(length, to):
			return tooLong
		case from.Kind == schema.NVarChar && to.Kind == schema.VarChar:
			if _, err := toVarChar(schema.Raw{Kind: schema.Text, Text: value}); err != nil {
				return outsideCodePage
			}
		case from.Kind == schema.Float && significantDigits(value) > 6:
			return floatDigits
		}
		return fate{}
	}
}

const guidLength = 36

var (
	guidSpelling = lazy.Regexp(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)
	notGUID      = refusal("are not spelled like 6f9619ff-8b86-d011-b42d-00c04fc964ff")
	afterGUID    = loss("would lose what follows the GUID")
)

func tryGUID(value string) fate {
	switch {
	case !guidSpelling.MatchString(value):
		return notGUID
	case len(strings.TrimRight(value, " ")) > guidLength:
		return afterGUID
	}
	return fate{}
}

// converterFor converts as a load would.
func converterFor(t schema.Type) func(schema.Raw) (schema.Value, error) {
	converter, err := schema.NewConverter(t, schema.Spelling{DecimalSeparator: "."})
	if err != nil {
		return func(schema.Raw) (schema.Value, error) { return schema.Value{}, err }
	}
	return converter.Convert
}

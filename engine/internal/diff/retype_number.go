package diff

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers/schema"
)

const (
	exactFloatDigits = 15  // so many decimal digits always survive in a FLOAT
	longestNumber    = 400 // characters; enough for any FLOAT written out
)

// wholeDigits is the most digits before the point. A type that is not DECIMAL
// holds only some of the numbers that have that many.
var wholeDigits = map[schema.Kind]int{
	schema.Bit: 1, schema.TinyInt: 3, schema.SmallInt: 5, schema.Int: 10, schema.BigInt: 19, schema.Money: 15,
}

func digitsOf(t schema.Type) (whole, decimals int) {
	switch t.Kind {
	case schema.Decimal:
		return t.Precision - t.Scale, t.Scale
	case schema.Money:
		return wholeDigits[t.Kind], 4
	}
	return wholeDigits[t.Kind], 0
}

func holdsAllNumbers(from, to schema.Type) bool {
	whole, decimals := digitsOf(from)
	room, scale := digitsOf(to)
	switch {
	case from.Kind == schema.Bit && to.Kind != schema.Decimal:
		return true
	case from.Kind == schema.Float, to.Kind == schema.Bit, to.Kind == schema.TinyInt:
		return false
	case to.Kind == schema.Float:
		return whole+decimals <= exactFloatDigits
	case to.Kind == schema.Decimal:
		return whole <= room && decimals <= scale
	}
	return whole < room && decimals <= scale
}

// The spellings that SQL Server reads as each type.
var (
	integerSpelling = lazy.Regexp(`^[+-]?\d+$`)
	decimalSpelling = lazy.Regexp(`^[+-]?(\d+\.?\d*|\.\d+)$`)
	floatSpelling   = lazy.Regexp(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)
	bitSpelling     = lazy.Regexp(`^(?i:true|false|0|1)$`)
	padding         = lazy.Regexp(`^(\+|-?0\d)`)
)

func numberTrial(from, to schema.Type) func(string) fate {
	spelling, unreadable := integerSpelling, refusal("are not spelled like 12")
	switch {
	case !from.IsText():
		spelling, unreadable = floatSpelling, refusal("are not a finite number")
	case to.Kind == schema.Bit:
		spelling, unreadable = bitSpelling, refusal("are not true, false, 1 or 0")
	case to.Kind == schema.Float:
		spelling, unreadable = floatSpelling, refusal("are not spelled like 12.5 or 1.25e1")
	case to.Kind == schema.Decimal || to.Kind == schema.Money:
		spelling, unreadable = decimalSpelling, refusal("are not spelled like 12.5")
	}
	store := storing(to)
	unpadded, fewerDigits := loss("would lose leading zeros or a plus sign"), loss("would lose digits")
	return func(value string) fate {
		value = strings.Trim(value, " ")
		if len(value) > longestNumber || !spelling.MatchString(value) {
			return unreadable
		}
		if spelling == bitSpelling {
			return fate{}
		}
		number, _ := new(big.Rat).SetString(value)
		switch f := store(number); {
		case f != fate{}:
			return f
		case padding.MatchString(value):
			return unpadded
		case from.Kind == schema.Float && to.Kind != schema.Float && significantDigits(value) > exactFloatDigits:
			return fewerDigits
		}
		return fate{}
	}
}

// storing gives the fate of a number in a column of type to.
func storing(to schema.Type) func(*big.Rat) fate {
	convert := converterFor(to)
	_, scale := digitsOf(to)
	changed := loss("would lose the fraction")
	spell := func(n *big.Rat) string { return new(big.Int).Quo(n.Num(), n.Denom()).String() }
	switch to.Kind {
	case schema.Bit:
		changed = loss("would become 1")
		spell = func(n *big.Rat) string { return strconv.Itoa(n.Sign() * n.Sign()) }
	case schema.Float:
		changed = loss("would lose digits")
		spell = func(n *big.Rat) string {
			f, _ := n.Float64()
			return strconv.FormatFloat(f, 'g', -1, 64)
		}
	case schema.Decimal, schema.Money:
		changed = loss("would be rounded to %s", words.Count(int64(scale), "decimal"))
		spell = func(n *big.Rat) string { return n.FloatString(scale) }
	}
	return func(number *big.Rat) fate {
		text := spell(number)
		if _, err := convert(schema.Raw{Kind: schema.Number, Text: text}); err != nil {
			return outOfRange
		}
		if stored, ok := new(big.Rat).SetString(text); !ok || stored.Cmp(number) != 0 {
			return changed
		}
		return fate{}
	}
}

func significantDigits(number string) int {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return len(strings.Trim(strings.Replace(mantissa, ".", "", 1), "+-0"))
}

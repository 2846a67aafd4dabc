package expr

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/lazy"
)

// fraction is an exact number. Nearly all that records hold fit two machine
// words, and need no allocation. The zero fraction is no number.
type fraction struct {
	num, den int64 // den is positive, and num is never the least int64
	large    *big.Rat
}

const (
	wordDigits = 18 // any number of this many digits fits a word
	// mostDigits bounds a number's text and its exponent, and mostBits each half of
	// a result, so that no operation is slow. Both lie far past what a column holds.
	mostDigits = 2500
	mostBits   = 4 * largestExponent
	// quotientDigits is enough to round correctly to the widest DECIMAL.
	quotientDigits = 40
)

var (
	errNotNumber = errors.New("it is not a number")
	errTooLarge  = errors.New("it is far too large or too small, or has too many digits")
	errByZero    = errors.New("it is divided by zero")
)

var numeral = lazy.Regexp(`^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE]([+-]?\d+))?$`)

func (a fraction) isSet() bool { return a.den != 0 || a.large != nil }

func parseFraction(text string) (fraction, error) {
	if a, ok := parseShort(text, '.'); ok {
		return a, nil
	}
	if isHuge(text) {
		return fraction{}, errTooLarge
	}
	if !numeral.MatchString(text) {
		return fraction{}, errNotNumber
	}
	large, _ := new(big.Rat).SetString(text) // it takes every numeral that is not huge
	return fromLarge(large)
}

// isHuge reports whether text is a number that would be slow to write out.
func isHuge(text string) bool {
	if len(text) <= mostDigits && !strings.ContainsAny(text, "eE") {
		return false
	}
	match := numeral.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	exponent, _ := strconv.Atoi(match[1]) // one that is out of range comes back as the nearest int
	return len(text) > mostDigits || exponent > mostDigits || exponent < -mostDigits
}

// parseShort reads a sign and a few digits around a point.
func parseShort(text string, point byte) (fraction, bool) {
	digits, negative := strings.CutPrefix(text, "-")
	if digits == "" || len(digits) > wordDigits {
		return fraction{}, false
	}
	a, afterPoint := fraction{den: 1}, false
	for i := range len(digits) {
		switch digit := digits[i] - '0'; {
		case digit <= 9 && afterPoint:
			a.num, a.den = a.num*10+int64(digit), a.den*10
		case digit <= 9:
			a.num = a.num*10 + int64(digit)
		case digits[i] == point && !afterPoint && len(digits) > 1:
			afterPoint = true
		default:
			return fraction{}, false
		}
	}
	if negative {
		a.num = -a.num
	}
	return a, true
}

func fromLarge(large *big.Rat) (fraction, error) {
	above, below := large.Num().BitLen(), large.Denom().BitLen()
	switch {
	case max(above, below) < 64:
		return fraction{num: large.Num().Int64(), den: large.Denom().Int64()}, nil
	case max(above, below) > mostBits || max(above-below, below-above) > largestExponent:
		return fraction{}, errTooLarge
	}
	return fraction{large: large}, nil
}

// rat must not be changed.
func (a fraction) rat() *big.Rat {
	if a.large != nil {
		return a.large
	}
	return big.NewRat(a.num, a.den)
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

// product reports whether a*b fits with room to spare for one addition.
func product(a, b int64) (_ int64, fits bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64/2
}

// aligned gives two short fractions one denominator.
func aligned(a, b fraction) (x, y, den int64, fits bool) {
	if a.large != nil || b.large != nil {
		return 0, 0, 0, false
	}
	scaleA, scaleB := b.den, a.den
	if a.den == b.den {
		scaleA, scaleB = 1, 1
	}
	x, fitsX := product(a.num, scaleA)
	y, fitsY := product(b.num, scaleB)
	den, fits = product(a.den, scaleA)
	return x, y, den, fits && fitsX && fitsY
}

func (a fraction) compare(b fraction) int {
	if x, y, _, fits := aligned(a, b); fits {
		return cmp.Compare(x, y)
	}
	return a.rat().Cmp(b.rat())
}

func (a fraction) negated() fraction {
	if a.large != nil {
		return fraction{large: new(big.Rat).Neg(a.large)}
	}
	return fraction{num: -a.num, den: a.den}
}

func (a fraction) plus(b fraction) (fraction, error) {
	if x, y, den, fits := aligned(a, b); fits {
		return fraction{num: x + y, den: den}, nil
	}
	return fromLarge(new(big.Rat).Add(a.rat(), b.rat()))
}

func (a fraction) minus(b fraction) (fraction, error) { return a.plus(b.negated()) }

func (a fraction) times(b fraction) (fraction, error) {
	num, numFits := product(a.num, b.num)
	den, denFits := product(a.den, b.den)
	if a.large == nil && b.large == nil && numFits && denFits {
		return fraction{num: num, den: den}, nil
	}
	return fromLarge(new(big.Rat).Mul(a.rat(), b.rat()))
}

func (a fraction) over(b fraction) (fraction, error) {
	switch {
	case b.large != nil:
		return a.times(fraction{large: new(big.Rat).Inv(b.large)})
	case b.num == 0:
		return fraction{}, errByZero
	case b.num < 0:
		return a.times(fraction{num: -b.den, den: -b.num})
	}
	return a.times(fraction{num: b.den, den: b.num})
}

// modulo has the sign of a, as in HCL.
func (a fraction) modulo(b fraction) (fraction, error) {
	if x, y, den, fits := aligned(a, b); fits && y != 0 {
		return fraction{num: x % y, den: den}, nil
	}
	quotient, err := a.over(b)
	if err != nil {
		return fraction{}, err
	}
	whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.rat().Num(), quotient.rat().Denom()))
	return fromLarge(whole.Sub(a.rat(), whole.Mul(whole, b.rat())))
}

// power raises a to a whole number, by squaring.
func (a fraction) power(exponent int64) (result fraction, err error) {
	result = fraction{num: 1, den: 1}
	if exponent < 0 {
		a, err = result.over(a)
	}
	for rest := magnitude(exponent); rest > 0 && err == nil; rest /= 2 {
		if rest%2 == 1 {
			result, err = result.times(a)
		}
		if rest > 1 && err == nil {
			a, err = a.times(a)
		}
	}
	return result, err
}

// text writes a in full. A quotient that never ends gets the digits that HCL gives it.
func (a fraction) text() string {
	if decimals, ends := a.rat().FloatPrec(); ends {
		return a.rat().FloatString(decimals)
	}
	const hclPrecision = 512
	return new(big.Float).SetPrec(hclPrecision).SetRat(a.rat()).Text('f', -1)
}

// appendText is a quicker text, for each row. It cuts a quotient off after quotientDigits decimals or more.
func (a fraction) appendText(out []byte) []byte {
	if a.large != nil {
		return append(out, a.text()...)
	}
	if a.num < 0 {
		out = append(out, '-')
	}
	den := uint64(a.den)
	whole, rest := bits.Div64(0, magnitude(a.num), den)
	out = strconv.AppendUint(out, whole, 10)
	if rest == 0 {
		return out
	}
	// A word of digits at a time. A fraction that ends has fewer decimals than den has bits.
	const word = 1e18
	out = append(out, '.')
	for decimals := 0; rest > 0 && decimals < max(quotientDigits, bits.Len64(den)); decimals += wordDigits {
		var digits uint64
		high, low := bits.Mul64(rest, word)
		digits, rest = bits.Div64(high, low, den)
		var padded [wordDigits + 1]byte
		out = append(out, strconv.AppendUint(padded[:0], word+digits, 10)[1:]...)
	}
	for out[len(out)-1] == '0' {
		out = out[:len(out)-1]
	}
	return out
}

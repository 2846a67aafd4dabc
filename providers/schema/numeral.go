package schema

import (
	"errors"
	"strconv"
	"strings"

	"github.com/decant/decant/internal/lazy"
)

// A numeral is a number as written, so nothing about it is rounded yet. Its
// digits are head then tail, without zeros at either end; none means zero.
type numeral struct {
	negative   bool
	head, tail string
	point      int // how many digits stand before the point; may be negative or past the last
}

// maxExponent is where exponents stop growing: far past every type, and short of overflow.
const maxExponent = 100_000_000

func (n numeral) digits() int { return len(n.head) + len(n.tail) }

func (n numeral) isWhole() bool { return n.digits() <= n.point }

// digit returns the i-th digit, counting the zeros on either side.
func (n numeral) digit(i int) byte {
	switch {
	case i < 0 || i >= n.digits():
		return '0'
	case i < len(n.head):
		return n.head[i]
	}
	return n.tail[i-len(n.head)]
}

// span returns the digits from up to to, at most 19 of them, as a number.
func (n numeral) span(from, to int) (value uint64) {
	for i := from; i < to; i++ {
		value = value*10 + uint64(n.digit(i)-'0')
	}
	return value
}

func isDigit(b byte) bool { return b-'0' <= 9 }

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

func cutSign(s string) (negative bool, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[0] == '-', s[1:]
	}
	return false, s
}

// scanNumeral reads a sign, digits around the given point, and an exponent.
func scanNumeral(s string, point byte) (n numeral, ok bool) {
	n.negative, s = cutSign(s)
	n.head, s = cutDigits(s)
	if s != "" && s[0] == point {
		n.tail, s = cutDigits(s[1:])
	}
	exponent, ok := scanExponent(s)
	if !ok || n.digits() == 0 {
		return numeral{}, false
	}
	n.head = strings.TrimLeft(n.head, "0")
	n.point = len(n.head) + exponent
	if n.head == "" {
		significant := strings.TrimLeft(n.tail, "0")
		n.point -= len(n.tail) - len(significant)
		n.tail = significant
	}
	n.tail = strings.TrimRight(n.tail, "0")
	if n.tail == "" {
		n.head = strings.TrimRight(n.head, "0")
	}
	if n.digits() == 0 {
		return numeral{}, true
	}
	return n, true
}

func scanExponent(s string) (exponent int, ok bool) {
	if s == "" || s[0] != 'e' && s[0] != 'E' {
		return 0, s == ""
	}
	_, unsigned := cutSign(s[1:])
	digits, rest := cutDigits(unsigned)
	exponent, _ = strconv.Atoi(s[1:]) // a huge one comes back as the largest int
	return max(-maxExponent, min(exponent, maxExponent)), digits != "" && rest == ""
}

// grouped matches thousands set apart by mark, a space or an apostrophe.
func grouped(mark, point string) *lazy.Pattern {
	gap := `[` + mark + ` '’\x{a0}\x{202f}]`
	return lazy.Regexp(`^[+-]?[1-9]\d{0,2}(` + gap + `\d{3})+([` + point + `]\d*)?$`)
}

var groupedBy = map[byte]*lazy.Pattern{'.': grouped(",", "."), ',': grouped(".", ",")}

func scanGrouped(s string, point byte) (numeral, bool) {
	if n, ok := scanNumeral(s, point); ok || !groupedBy[point].MatchString(s) {
		return n, ok
	}
	return scanNumeral(strings.Map(func(r rune) rune {
		if r == rune(point) || r == '-' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, s), point)
}

var (
	errNotNumber      = errors.New("it is not a number; use NVARCHAR to keep it as text")
	errNotFinite      = errors.New("SQL Server has no NaN or infinity; use NVARCHAR to keep it as text")
	errBoolAsNumber   = errors.New("it is true or false, not a number; use BIT")
	errAmbiguousComma = errors.New(`its comma may mark decimals or thousands; set decimal_separator to "," or "."`)
	errDecimalComma   = errors.New(`it has a decimal comma; set decimal_separator = ","`)
	errDecimalPoint   = errors.New(`it has a decimal point, but decimal_separator is ","; set decimal_separator = "." on this column`)
)

// numeral reads raw with the configured separator. A JSON number always has a point.
func (c *Converter) numeral(raw Raw) (numeral, error) {
	point, other, errOther := byte('.'), byte(','), errDecimalComma
	if c.separator == "," && raw.Kind != Number {
		point, other, errOther = other, point, errDecimalPoint
	}
	if n, ok := scanNumeral(raw.Text, point); ok {
		return n, nil
	}
	n, ok := scanGrouped(raw.Text, point)
	_, otherOK := scanGrouped(raw.Text, other)
	switch {
	case ok && otherOK && c.separator == "" && strings.Contains(raw.Text, ","):
		return n, errAmbiguousComma
	case ok:
		return n, nil
	case otherOK:
		return n, errOther
	case raw.Kind == Bool:
		return n, errBoolAsNumber
	}
	switch _, word := cutSign(strings.ToLower(raw.Text)); word {
	case "nan", "inf", "infinity":
		return n, errNotFinite
	}
	return n, errNotNumber
}

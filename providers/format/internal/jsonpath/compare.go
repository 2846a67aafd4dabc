package jsonpath

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/schema"
)

// equal and less compare JSON values as RFC 9535 says. "" is a missing value.
func equal(a, b string) bool {
	if a == b {
		return true
	}
	x, y := jsonscan.Raw(a), jsonscan.Raw(b)
	switch {
	case x.Kind != y.Kind:
		return false
	case x.Kind == schema.Number:
		return compareNumbers(a, b) == 0
	case x.Kind == schema.Nested:
		return a[0] == b[0] && maps.EqualFunc(children(a), children(b), equal)
	}
	return x.Text == y.Text
}

func less(a, b string) bool {
	x, y := jsonscan.Raw(a), jsonscan.Raw(b)
	if x.Kind == schema.Number && y.Kind == schema.Number {
		return compareNumbers(a, b) < 0
	}
	return x.Kind == schema.Text && y.Kind == schema.Text && x.Text < y.Text
}

// children are keyed by name or by index.
func children(container string) map[Child]string {
	found := map[Child]string{}
	Members(&jsonscan.Text{S: container}, 0, func(c Child) bool {
		place := Child{Key: c.Key}
		if !c.InObject {
			place.Index = c.Index
		}
		found[place] = cmp.Or(found[place], container[c.Start:c.End])
		return true
	})
	return found
}

// compareNumbers works on the digits, so no size or exponent loses anything.
func compareNumbers(a, b string) int {
	signA, exponentA, digitsA := scientific(a)
	signB, exponentB, digitsB := scientific(b)
	if signA != signB {
		return cmp.Compare(signA, signB)
	}
	return signA * cmp.Or(cmp.Compare(exponentA, exponentB), strings.Compare(digitsA, digitsB))
}

// scientific splits a JSON number into sign × 0.digits × 10^exponent.
func scientific(number string) (sign int, exponent int64, digits string) {
	sign = 1
	if number[0] == '-' {
		sign, number = -1, number[1:]
	}
	if e := strings.IndexAny(number, "eE"); e >= 0 {
		exponent, _ = strconv.ParseInt(number[e+1:], 10, 62) // saturates, with room to add a length
		number = number[:e]
	}
	whole, fraction, _ := strings.Cut(number, ".")
	digits = strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return 0, 0, ""
	}
	return sign, exponent + int64(len(digits)-len(fraction)), strings.TrimRight(digits, "0")
}

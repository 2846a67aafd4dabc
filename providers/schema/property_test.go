package schema

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/decant/decant/internal/propertytest"
)

func TestMain(m *testing.M) { propertytest.Main(m, 3000) }

// Nines, fives and zeros are where carries and ties are.
var numerals = rapid.StringMatching(`[+-]?([0-9]{1,22}|[09]{1,20}|92233720368547(7|7580[789]))(\.[0459]{1,8}[0-9]{0,30})?([eE][+-]?[0-3]?[0-9])?`)

func exact(t rapid.TB, s string) *big.Rat {
	r, ok := new(big.Rat).SetString(s)
	if !ok {
		t.Fatalf("%q is not a number", s)
	}
	return r
}

func mustConvert(t rapid.TB, typ Type, s Spelling, in string) Value {
	v, err := convert(t, typ, s, in)
	if err != nil {
		t.Fatalf("%s %q: %v", typ, in, err)
	}
	return v
}

func convert(t rapid.TB, typ Type, s Spelling, in string) (Value, error) {
	c, err := NewConverter(typ, s)
	if err != nil {
		t.Fatal(err)
	}
	return c.Convert(text(in))
}

func TestDecimalsAgreeWithBig(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := numerals.Draw(t, "in")
		typ := Type{Kind: Decimal, Precision: rapid.IntRange(1, 38).Draw(t, "precision")}
		typ.Scale = rapid.IntRange(0, typ.Precision).Draw(t, "scale")
		rounded := exact(t, exact(t, in).FloatString(typ.Scale)) // FloatString rounds half away from zero
		fits := new(big.Rat).Abs(rounded).Cmp(exact(t, fmt.Sprint("1e", typ.Precision-typ.Scale))) < 0
		v, err := convert(t, typ, Spelling{}, in)
		if (err == nil) != fits || fits && v.Text != rounded.FloatString(typ.Scale) {
			t.Fatalf("got %q, %v; want %s, fitting: %v", v.Text, err, rounded.FloatString(typ.Scale), fits)
		}
	})
}

func TestIntegersMoneyAndFloatsAgreeWithBig(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := numerals.Draw(t, "in")
		r := exact(t, in)

		fits := r.IsInt() && r.Num().IsInt64()
		if v, err := convert(t, Type{Kind: BigInt}, Spelling{}, in); (err == nil) != fits || fits && v.Int != r.Num().Int64() {
			t.Fatalf("BIGINT: got %d, %v", v.Int, err)
		}

		money := exact(t, r.FloatString(4))
		fits = new(big.Rat).Mul(money, big.NewRat(10_000, 1)).Num().IsInt64()
		if v, err := convert(t, Type{Kind: Money}, Spelling{}, in); (err == nil) != fits || fits && v.Text != money.FloatString(4) {
			t.Fatalf("MONEY: got %q, %v", v.Text, err)
		}

		if nearest, _ := r.Float64(); mustConvert(t, Type{Kind: Float}, Spelling{}, in).Float() != nearest {
			t.Fatalf("FLOAT: want %v", nearest)
		}
	})
}

func TestTextIsMeasuredInUTF16(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in, length := rapid.StringN(0, 24, -1).Draw(t, "in"), rapid.IntRange(1, 24).Draw(t, "length")
		fits := len(utf16.Encode([]rune(in))) <= length && !strings.Contains(in, "\x00")
		if v, err := convert(t, Type{Kind: NVarChar, Length: length}, Spelling{}, in); (err == nil) != fits || fits && v.Text != in {
			t.Fatalf("got %q, %v; fitting: %v", v.Text, err, fits)
		}
	})
}

func drawTime(t *rapid.T, fromYear, toYear int) time.Time {
	start := func(year int) int64 { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Unix() }
	return time.Unix(rapid.Int64Range(start(fromYear), start(toYear)).Draw(t, "seconds"), rapid.Int64Range(0, 999_999_999).Draw(t, "nanos"))
}

func TestTimesAgreeWithPackageTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := drawTime(t, 1754, 9999).In(time.FixedZone("", 60*rapid.IntRange(-840, 840).Draw(t, "offset")))
		in, scale := at.Format(time.RFC3339Nano), rapid.IntRange(0, 7).Draw(t, "scale")
		want := at.Round(time.Duration(math.Pow10(9 - scale)))

		if got := mustConvert(t, Type{Kind: DateTimeOffset, Scale: scale}, Spelling{}, in).Time(); got.Format(time.RFC3339Nano) != want.Format(time.RFC3339Nano) {
			t.Fatalf("DATETIMEOFFSET: got %v, want %v", got, want)
		}
		if got := mustConvert(t, Type{Kind: Date}, Spelling{}, in).Format(Type{Kind: Date}); got != at.Format(time.DateOnly) {
			t.Fatalf("DATE: got %v", got)
		}
		got := mustConvert(t, Type{Kind: DateTime}, Spelling{}, in).Time()
		if last := got.Nanosecond() / 1e6 % 10; got.Sub(at).Abs() > 2*time.Millisecond || last != 0 && last != 3 && last != 7 {
			t.Fatalf("DATETIME: got %v", got)
		}
		millis := strconv.FormatInt(at.UnixMilli(), 10)
		if got := mustConvert(t, Type{Kind: DateTime2, Scale: 3}, Spelling{Format: "unix_ms"}, millis).Time(); got.UnixMilli() != at.UnixMilli() {
			t.Fatalf("unix_ms: got %v", got)
		}
		for layout, format := range map[string]string{time.RFC1123Z: "", "2/1/2006 3:04:05 PM -07:00": "%d/%m/%Y %I:%M:%S %p %z"} {
			if got := mustConvert(t, Type{Kind: DateTime2}, Spelling{Format: format}, at.Format(layout)).Time(); got.Unix() != at.Unix() {
				t.Fatalf("%s: got %v", layout, got)
			}
		}
	})
}

func TestLocalTimesAroundClockChanges(t *testing.T) {
	zones := []*time.Location{zone(t, "Europe/Berlin"), zone(t, "America/St_Johns"), zone(t, "Australia/Lord_Howe")}
	rapid.Check(t, func(t *rapid.T) {
		z := zones[rapid.IntRange(0, len(zones)-1).Draw(t, "zone")]
		_, change := drawTime(t, 1990, 2030).In(z).ZoneBounds()
		at := change.Add(time.Duration(rapid.IntRange(-180, 180).Draw(t, "minutes")) * time.Minute)
		shown := at.Format(time.DateTime)
		got := mustConvert(t, Type{Kind: DateTime2}, Spelling{Zone: z}, shown).Time()
		if got.In(z).Format(time.DateTime) != shown || got.After(at) {
			t.Fatalf("%s: got %v, want %v or the earlier time that looked like it", shown, got, at)
		}
	})
}

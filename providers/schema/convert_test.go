package schema

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func text(s string) Raw   { return Raw{Kind: Text, Text: s} }
func number(s string) Raw { return Raw{Kind: Number, Text: s} }

func converter(t testing.TB, typ string, s Spelling) *Converter {
	t.Helper()
	parsed, err := ParseType(typ)
	if err != nil {
		t.Fatal(err)
	}
	c, err := NewConverter(parsed, s)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	z, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

// cases maps a value to its stored spelling, to NULL, or to "!" and a part of the error.
type cases map[string]string

func (cs cases) check(t *testing.T, typ string, s Spelling) {
	t.Helper()
	for in, want := range cs {
		checkRaw(t, typ, s, text(in), want)
	}
}

func checkRaw(t *testing.T, typ string, s Spelling, raw Raw, want string) {
	t.Helper()
	c := converter(t, typ, s)
	v, err := c.Convert(raw)
	got := v.Format(c.typ)
	if !v.Valid {
		got = "NULL"
	}
	if part, refused := strings.CutPrefix(want, "!"); refused {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%s %.60q: got %q, %v; want an error with %q", typ, raw.Text, got, err, part)
		}
	} else if err != nil || got != want {
		t.Errorf("%s %.60q: got %q, %v; want %q", typ, raw.Text, got, err, want)
	}
}

func TestIntegers(t *testing.T) {
	cases{
		"12": "12", "12.0": "12", "1.2e1": "12", " +012 ": "12", "1200e-2": "12", "-0": "0", "0e999999999999": "0", "": "NULL", " ": "NULL",
		"1.9": "!DECIMAL(18,1)", "3000000000": "!use BIGINT", "-2147483648": "-2147483648", "2147483648": "!out of range",
		"1e999999999999999999999": "!out of range", "1e-999999999": "!not a whole number",
		"0x10": "!not a number", "1_000": "!not a number", "1e": "!not a number", ".": "!not a number", "-": "!not a number", "١٢": "!not a number",
	}.check(t, "INT", Spelling{})
	cases{"255": "255", "256": "!use INT", "-1": "!0 to 255"}.check(t, "TINYINT", Spelling{})
	cases{"-32768": "-32768", "32768": "!use INT"}.check(t, "SMALLINT", Spelling{})
	cases{
		"9007199254740993": "9007199254740993", "-9223372036854775808.0": "-9223372036854775808",
		"9223372036854775808": "!DECIMAL(38,0)", "-9223372036854775809": "!out of range", "18446744073709551617": "!out of range",
	}.check(t, "BIGINT", Spelling{})
}

func TestDecimals(t *testing.T) {
	cases{"123456789012.123456": "123456789012.123456"}.check(t, "DECIMAL(18,6)", Spelling{})
	cases{
		"5": "5.00", "123.456": "123.46", "-123.455": "-123.46", "0.005": "0.01", "-0.004": "0.00", ".5": "0.50", "5.": "5.00",
		"9.999": "10.00", "1e-999999999": "0.00", "99999999.994": "99999999.99", "99999999.995": "!DECIMAL(18,2)", "1e999999999": "!FLOAT",
		"NaN": "!NaN", "$5": "!not a number",
	}.check(t, "DECIMAL(10,2)", Spelling{})
	cases{"0.994": "0.99", "0.995": "!out of range", "0": "0.00"}.check(t, "DECIMAL(2,2)", Spelling{})
	cases{"0.5": "1", "-0.4": "0", "0.05": "0"}.check(t, "DECIMAL(1,0)", Spelling{})
	cases{
		moneyMax: moneyMax, moneyMin: moneyMin, "922337203685477.58075": "!DECIMAL(38,4)", "-922337203685477.5809": "!out of range",
		"1e15": "!out of range", "1.23455": "1.2346",
	}.check(t, "MONEY", Spelling{})
	cases{
		"0.1": "0.1", "-0.0": "0", "1e21": "1e+21", "-1.5E-7": "-1.5e-07", "1.7976931348623157e308": "1.7976931348623157e+308",
		"1e309": "!out of range", "1e-320": "!out of range", "1e-999": "!out of range", "-Infinity": "!infinity", "0x1p3": "!not a number",
	}.check(t, "FLOAT", Spelling{})
}

func TestDecimalSeparator(t *testing.T) {
	const typ = "DECIMAL(12,2)"
	cases{
		"1,5": `!decimal_separator = ","`, "1,234": "!decimals or thousands", "1.234,5": `!decimal_separator = ","`,
		"1.234": "1.23", "1,234.5": "1234.50", "1,234,567": "1234567.00", "1 234": "1234.00", "1,23,4": "!not a number",
	}.check(t, typ, Spelling{})
	cases{"1,234": "1234.00", "1'234.5": "1234.50", "1,5": "!decimal comma", "0,123": "!decimal comma"}.check(t, typ, Spelling{DecimalSeparator: "."})
	comma := Spelling{DecimalSeparator: ","}
	cases{"1,5": "1.50", "-1.234,5": "-1234.50", "1.234": "1234.00", "1\u202f234,5": "1234.50", "1.5": "!decimal point"}.check(t, typ, comma)
	checkRaw(t, typ, comma, number("1.234"), "1.23")
}

func TestText(t *testing.T) {
	cases{
		"": "", " a ": " a ", "ñññ": "ñññ", "a😀": "a😀", "😀😀": "!4 UTF-16 units", "abc ": "!NVARCHAR(4) or longer",
		"a\x00": "!U+0000", "\xff": "!encoding", "\ufffd": "\ufffd", strings.Repeat("x", 4001): "!NVARCHAR(MAX)",
	}.check(t, "NVARCHAR(3)", Spelling{})
	cases{`a"b 서울йцук😀 P&T`: `a"b 서울йцук😀 P&T`, "0123456\x0089": "!U+0000"}.check(t, "NVARCHAR(MAX)", Spelling{})
	cases{"é€ß": "é€ß", "Łó": "!U+0141", "서": "!NVARCHAR", "abcd": "!VARCHAR(4)"}.check(t, "VARCHAR(3)", Spelling{})
}

func TestBitsGUIDsAndBinary(t *testing.T) {
	cases{"TRUE": "1", "Yes": "1", "1": "1", "false": "0", "NO": "0", "0": "0", "2": "!BIT takes", "": "NULL"}.check(t, "BIT", Spelling{})
	const id = "6f9619ff-8b86-d011-b42d-00c04fc964ff"
	cases{
		id: id, strings.ToUpper(id): id, "{" + id + "}": id, strings.ReplaceAll(id, "-", ""): id,
		"x" + id + "y": "!not a GUID", id + "0": "!not a GUID", id[1:] + "g": "!not a GUID",
	}.check(t, "UNIQUEIDENTIFIER", Spelling{})
	cases{"+/8=": "+/8=", "-_8": "+/8=", "AA\r\nEC": "AAEC", "AAECAw==": "!VARBINARY(4)", "a b": "!base64", "==": "!base64"}.check(t, "VARBINARY(3)", Spelling{})
}

func TestRawKinds(t *testing.T) {
	object := Raw{Kind: Nested, Text: `{"a": 1.10}`}
	checkRaw(t, "NVARCHAR(20)", Spelling{}, object, object.Text)
	checkRaw(t, "NVARCHAR(20)", Spelling{}, number("1.10"), "1.10")
	checkRaw(t, "NVARCHAR(20)", Spelling{}, Raw{Kind: Null}, "NULL")
	checkRaw(t, "INT", Spelling{}, Raw{}, "NULL")
	checkRaw(t, "INT", Spelling{}, object, "!object or array")
	checkRaw(t, "INT", Spelling{}, Raw{Kind: Bool, Text: "true"}, "!use BIT")
}

var commonValues = map[string]Raw{
	"BIGINT": number("9007199254740993"), "DECIMAL(18,2)": number("-1234.50"), "FLOAT": number("1234.5678"),
	"BIT": {Kind: Bool, Text: "true"}, "DATE": text("2026-12-24"), "DATETIME2": text("2026-12-24T10:00:00.123Z"),
	"DATETIMEOFFSET": text("2026-12-24T10:00:00+02:00"), "UNIQUEIDENTIFIER": text("6f9619ff-8b86-d011-b42d-00c04fc964ff"),
	"NVARCHAR(255)": text("someone@shop.example"), "VARCHAR(20)": text("Zürich"),
}

func TestCommonValuesDoNotAllocate(t *testing.T) {
	for typ, raw := range commonValues {
		c := converter(t, typ, Spelling{})
		if n := testing.AllocsPerRun(10, func() {
			if _, err := c.Convert(raw); err != nil {
				t.Fatal(err)
			}
		}); n != 0 {
			t.Errorf("%s: %v allocations", typ, n)
		}
	}
}

func BenchmarkConvert(b *testing.B) {
	for typ, raw := range commonValues {
		c := converter(b, typ, Spelling{})
		b.Run(typ, func(b *testing.B) {
			b.SetBytes(int64(len(raw.Text)))
			for b.Loop() {
				if _, err := c.Convert(raw); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

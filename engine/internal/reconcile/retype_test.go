package reconcile_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/decant/decant/providers/schema"
)

// retypeCase changes the type of a column that holds values.
type retypeCase struct {
	from, to string
	values   string // with " | " between
	risk     string // the data lost, or the reason for refusing
	want     string // the values afterwards; empty when refused
	// differs has what a database stores instead, or "-" if it has no such change.
	differs map[string]string
	gap     string // why Babelfish cannot run the case
}

const guid = "6f9619ff-8b86-d011-b42d-00c04fc964ff"

var retypeCases = []retypeCase{
	{from: "NVARCHAR(20)", to: "NVARCHAR(3)", values: "ñññ | a", want: "ñññ | a"},
	{from: "NVARCHAR(20)", to: "NVARCHAR(3)", values: "abcd | 😀😀 | abc", risk: "2 rows are longer than 3"},
	{from: "NVARCHAR(MAX)", to: "NVARCHAR(3)", values: "abc  ", risk: "1 row is longer than 3"},
	{from: "NVARCHAR(5)", to: "VARCHAR(5)", values: "abc", want: "abc", differs: map[string]string{"postgres": "-"}},
	{from: "NVARCHAR(5)", to: "VARCHAR(5)", values: "서울 | é", risk: "1 row would lose characters that VARCHAR does not have", want: "서울 | é",
		differs: map[string]string{"sqlserver": "?? | é", "postgres": "-"}, gap: "has no code pages"},

	{from: "BIGINT", to: "INT", values: "-2147483648 | 2147483647", want: "-2147483648 | 2147483647"},
	{from: "BIGINT", to: "INT", values: "2147483648 | 1", risk: "1 row is out of its range"},
	{from: "INT", to: "TINYINT", values: "-1 | 256 | 255", risk: "2 rows are out of its range"},
	{from: "INT", to: "BIT", values: "0 | 1 | -7", risk: "1 row would become 1", want: "0 | 1 | 1"},
	{from: "BIT", to: "DECIMAL(3,1)", values: "0 | 1", want: "0.0 | 1.0"},
	{from: "BIGINT", to: "DECIMAL(21,2)", values: "9007199254740993 | -5 | 0", want: "9007199254740993.00 | -5.00 | 0.00"},
	{from: "BIGINT", to: "FLOAT", values: "9007199254740993", risk: "1 row would lose digits", want: "9.007199254740992e+15"},
	{from: "DECIMAL(38,3)", to: "DECIMAL(38,2)", values: "99999999999999999999999999999999.995 | -0.004 | -1.235 | 1.230",
		risk: "3 rows would be rounded to 2 decimals", want: "100000000000000000000000000000000.00 | 0.00 | -1.24 | 1.23", gap: "cuts decimals off"},
	{from: "DECIMAL(5,3)", to: "DECIMAL(4,2)", values: "99.995", risk: "1 row is out of its range"},
	{from: "DECIMAL(5,2)", to: "INT", values: "12.00", want: "12"},
	{from: "MONEY", to: "INT", values: "1.9000 | -1.9000", risk: "2 rows would lose the fraction", want: "1 | -1"},
	{from: "DECIMAL(9,5)", to: "MONEY", values: "1.00005", risk: "1 row would be rounded to 4 decimals", want: "1.0001"},
	{from: "FLOAT", to: "DECIMAL(30,4)", values: "9.95 | 0.5 | 1e15 | -100", want: "9.9500 | 0.5000 | 1000000000000000.0000 | -100.0000"},
	{from: "FLOAT", to: "INT", values: "1e10", risk: "1 row is out of its range"},

	{from: "INT", to: "VARCHAR(3)", values: "-100", risk: "1 row is longer than 3"},
	{from: "MONEY", to: "NVARCHAR(20)", values: "1.2345", want: "1.2345"},
	{from: "BIT", to: "NVARCHAR(1)", values: "1", want: "1"},
	{from: "FLOAT", to: "NVARCHAR(30)", values: "1.5 | 100", want: "1.5 | 100"},
	{from: "FLOAT", to: "NVARCHAR(30)", values: "1.2345678", risk: "1 row would keep only the 6 digits that SQL Server writes of a FLOAT", want: "1.2345678",
		differs: map[string]string{"sqlserver": "1.23457"}, gap: "writes all digits"},
	{from: "DATE", to: "NVARCHAR(10)", values: "2026-12-24", want: "2026-12-24"},
	{from: "DATETIME2(0)", to: "NVARCHAR(18)", values: "2026-12-24 10:00:00", risk: "1 row is longer than 18, as a DATETIME2(0) takes 19 characters"},
	{from: "DATETIME", to: "NVARCHAR(30)", values: "2026-12-24 10:00:07.123", want: "2026-12-24 10:00:07.123"},
	{from: "UNIQUEIDENTIFIER", to: "NVARCHAR(36)", values: guid, want: guid},

	{from: "NVARCHAR(20)", to: "BIGINT", values: "9007199254740993 | -1", want: "9007199254740993 | -1"},
	{from: "NVARCHAR(20)", to: "INT", values: "007 |  | 5", risk: "1 row would go from empty text to NULL; 1 row would lose leading zeros or a plus sign", want: "7 | NULL | 5"},
	{from: "NVARCHAR(20)", to: "INT", values: "abc | 1.5 | 1", risk: "2 rows are not spelled like 12"},
	{from: "NVARCHAR(20)", to: "DECIMAL(5,2)", values: "1.5 | .25 | 3", want: "1.50 | 0.25 | 3.00"},
	{from: "NVARCHAR(20)", to: "FLOAT", values: "1.25e1", want: "12.5"},
	{from: "NVARCHAR(20)", to: "BIT", values: "true | FALSE | 1", want: "1 | 0 | 1"},
	{from: "NVARCHAR(50)", to: "UNIQUEIDENTIFIER", values: strings.ToUpper(guid), want: guid},
	{from: "NVARCHAR(50)", to: "UNIQUEIDENTIFIER", values: guid + "!", risk: "1 row would lose what follows the GUID", want: guid},
	{from: "NVARCHAR(50)", to: "DATE", values: "24.12.2026 | 2026-02-30", risk: "2 rows are not spelled like 2026-12-24 or 2026-12-24T10:00:00Z"},
	{from: "NVARCHAR(50)", to: "DATE", values: "2026-12-24T23:30:00-05:00", risk: "1 row would lose the time of day", want: "2026-12-24"},
	{from: "NVARCHAR(50)", to: "DATETIME2", values: "2026-12-24T10:00:00.250Z | 2026-12-24", want: "2026-12-24 10:00:00.25 | 2026-12-24 00:00:00"},
	{from: "NVARCHAR(50)", to: "DATETIME2", values: "2026-12-24T01:00:00+02:00", risk: "1 row would move to UTC and lose the offset", want: "2026-12-23 23:00:00"},
	{from: "NVARCHAR(50)", to: "DATETIMEOFFSET", values: "2026-12-24T10:00:00.5+02:00", want: "2026-12-24 10:00:00.5+02:00",
		differs: map[string]string{"postgres": "2026-12-24 08:00:00.5+00:00"}},
	{from: "NVARCHAR(50)", to: "TIME(0)", values: "10:00:00 | 10:59:59.5", risk: "1 row would be rounded to whole seconds", want: "10:00:00 | 11:00:00"},

	{from: "DATE", to: "DATETIME2", values: "0001-01-01", want: "0001-01-01 00:00:00"},
	{from: "DATE", to: "DATETIME", values: "1752-12-31", risk: "1 row is out of its range"},
	{from: "DATETIME2", to: "DATE", values: "2026-12-24 00:00:00", want: "2026-12-24"},
	{from: "DATETIME2", to: "DATETIME2(1)", values: "2026-12-31 23:59:59.96", risk: "1 row would be rounded to 1 digit of a second", want: "2027-01-01 00:00:00"},
	{from: "DATETIME2", to: "DATETIME", values: "2026-12-24 10:00:00.003 | 2026-12-24 10:00:00.0101", risk: "1 row would be rounded to 1/300 of a second",
		want: "2026-12-24 10:00:00.003 | 2026-12-24 10:00:00.01"},
	{from: "DATETIME2", to: "DATETIMEOFFSET", values: "2026-12-24 10:00:00", want: "2026-12-24 10:00:00+00:00"},
	{from: "DATETIMEOFFSET", to: "DATETIME2", values: "2026-12-24 10:00:00+00:00", want: "2026-12-24 10:00:00"},
	{from: "DATETIMEOFFSET", to: "DATETIME2", values: "2026-12-24 10:00:00+02:00", risk: "1 row would move to UTC and lose the offset", want: "2026-12-24 08:00:00",
		differs: map[string]string{"postgres": "-"}}, // which never kept the offset

	{from: "DATETIME2", to: "INT", values: "2026-12-24 10:00:00", risk: "1 row is DATETIME2, which does not convert to it"},
	{from: "DATETIME2", to: "INT", values: "NULL", want: "NULL"},
	{from: "NVARCHAR(5)", to: "VARBINARY(MAX)", values: "NULL", want: "NULL"},
	{from: "VARBINARY(MAX)", to: "DATE", values: "NULL", want: "NULL"},
}

func TestRetype(t *testing.T) {
	each(t, func(t *testing.T, b *bench) {
		for _, c := range retypeCases {
			t.Run(c.from+" to "+c.to, func(t *testing.T) { c.run(t, b) })
		}
	})
}

func (c retypeCase) run(t *testing.T, b *bench) {
	want := cmp.Or(c.differs[b.Provider], c.want)
	if b.babelfish && c.gap != "" {
		t.Skip("NOT TESTED: Babelfish", c.gap)
	}
	if want == "-" {
		t.Skip("the two types store these values alike here")
	}
	b.remembered = nil
	b.exec(t, "DROP TABLE IF EXISTS t")
	b.apply(t, b.plan(t, b.input(t, []string{"t; id INT; a " + c.from})))
	for i, value := range strings.Split(c.values, " | ") {
		if value != "NULL" {
			value = quote(value)
		}
		b.exec(t, fmt.Sprintf("INSERT INTO t VALUES (%d, %s)", i, value))
	}
	in := b.input(t, []string{"t; id INT; a " + c.to})
	result := b.plan(t, in)
	table := result.Tables[0]
	if want == "" {
		if len(table.Errors) != 1 || !strings.Contains(table.Errors[0], ": "+c.risk+". ") {
			t.Fatalf("want the error %q, got %q", c.risk, table.Errors)
		}
		return
	}
	if len(table.Changes) != 1 {
		t.Fatalf("the plan is:\n%s", describe(result))
	}
	var losses []string
	for _, hazard := range table.Changes[0].Hazards {
		if hazard.Risk == schema.LosesData {
			losses = append(losses, hazard.Detail)
		}
	}
	if got := strings.Join(losses, "; "); got != c.risk {
		t.Errorf("loses %q, want %q", got, c.risk)
	}
	b.apply(t, result)
	b.settled(t, in)
	if got := b.read(t, "SELECT a FROM t ORDER BY id"); got != want {
		t.Errorf("stored %q, want %q", got, want)
	}
}

// quote makes a literal that converts to any type, unless it needs Unicode.
func quote(value string) string {
	literal := "'" + strings.ReplaceAll(value, "'", "''") + "'"
	if utf8.RuneCountInString(value) < len(value) {
		return "N" + literal
	}
	return literal
}

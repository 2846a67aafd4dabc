package conformance

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// extremes are spelled as they must read back. Times stop at microseconds,
// as PostgreSQL does.
var extremes = []struct {
	declared string
	values   []string
}{
	{"NVARCHAR(3)", lines("", " ", "ñññ", "😀a", "a  ")},
	{"NVARCHAR(255)", lines(`a"b`, "서울йцук😀", `{"firm":"P&T"}`, "it's\r\n\t\\", "007", "1.10", "e\u0301", "é", "\ufffd")},
	{"NVARCHAR(4000)", lines(strings.Repeat("й", 4000), strings.Repeat("й", 3999)+"Й", strings.Repeat("й", 3999))},
	{"NVARCHAR(MAX)", lines("", strings.Repeat("😀x", 50_000), "x")},
	{"VARCHAR(8000)", lines("", "café", strings.Repeat("x", 8000), strings.Repeat("x", 7999)+"y")},
	{"TINYINT", lines("0", "255")},
	{"SMALLINT", lines("-32768", "32767")},
	{"INT", lines("-2147483648", "2147483647")},
	{"BIGINT", lines("-9223372036854775808", "9223372036854775807", "9007199254740993")},
	{"DECIMAL(10,2)", lines("5.00", "123.46", "-0.01", "0.00", "99999999.99")},
	{"DECIMAL(18,6)", lines("123456789012.123456", "-999999999999.999999", "10000.000000")},
	{"DECIMAL(38,0)", lines(strings.Repeat("9", 38), "-"+strings.Repeat("9", 38), "0")},
	{"DECIMAL(38,37)", lines("9."+strings.Repeat("9", 37), "0."+strings.Repeat("0", 36)+"1")},
	{"MONEY", lines("-922337203685477.5808", "922337203685477.5807", "0.0001")},
	{"FLOAT", lines("1.7976931348623157e+308", "-2.2250738585072014e-308", "0.1", "0")},
	{"BIT", lines("true", "false")},
	{"DATE", lines("0001-01-01", "9999-12-31", "2024-02-29")},
	{"TIME", lines("00:00:00", "23:59:59.5", "12:30:00.25")},
	{"DATETIME", lines("1753-01-01 00:00:00", "9999-12-31 23:59:59.997", "2026-12-24 10:00:00.003")},
	{"DATETIME2", lines("0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", "2026-12-24 10:00:00.123456")},
	{"DATETIME2(3)", lines("2026-12-24 10:00:00.123", "2026-12-24 10:00:00.124")},
	{"DATETIMEOFFSET", lines("2026-12-24 10:00:00+14:00", "2026-12-24 10:00:00.5-09:30", "0001-01-01 00:00:00+00:00")},
	{"UNIQUEIDENTIFIER", lines("00112233-4455-6677-8899-aabbccddeeff", "00000000-0000-0000-0000-000000000000")},
	{"VARBINARY(MAX)", lines("AQ==", "AQA=", base64.StdEncoding.EncodeToString([]byte(strings.Repeat("\x00\xff", 40_000))))},
}

// extremeRows has a column for each type, and a row for each value and for NULL.
func extremeRows(shift int) (rows []string) {
	const height = 10
	for row := range height {
		values := lines(strconv.Itoa(row))
		for _, column := range extremes {
			all := append(lines(null), column.values...)
			values = append(values, all[(row+shift)%len(all)])
		}
		rows = append(rows, strings.Join(values, "|"))
	}
	return rows
}

func extremeTable(f *fixture) schema.Table {
	columns := lines("*id INT")
	for i, column := range extremes {
		columns = append(columns, fmt.Sprintf("v%d %s", i, column.declared))
	}
	return f.table("extremes", columns...)
}

func TestEveryTypeReadsBackExactly(t *testing.T) {
	each(t, func(f *fixture) {
		table := extremeTable(f)
		for shift, counts := range lines("+10 ~0 =0 -0", "+0 ~10 =0 -0") {
			rows := extremeRows(shift)
			f.equal(f.load(into(table, providers.Merge), rows), counts)
			f.readsBack(table, rows) // before another load can mend a wrong value
			f.equal(f.load(into(table, providers.Merge), rows), "+0 ~0 =10 -0")
			f.readsBack(table, rows)
		}
	})
}

func (f *fixture) readsBack(table schema.Table, rows []string) {
	f.Helper()
	queried, err := f.query(f.db, "SELECT * FROM extremes ORDER BY id")
	f.must(err)
	for i, row := range rows {
		viaQuery, viaDriver := strings.Split(queried[i+1], "|"), f.scan(table, i)
		for j, want := range strings.Split(row, "|") {
			columnType := table.Columns[j].Type
			if f.Provider == "postgres" && columnType.Kind == schema.DateTimeOffset && want != null {
				want = f.value(columnType, want).Time().UTC().Format("2006-01-02 15:04:05.999999-07:00")
			}
			if viaQuery[j] != want || f.value(columnType, viaDriver[j]) != f.value(columnType, want) {
				f.Errorf("%s: wrote %.50q; Query reads %.50q and the driver %.50q", columnType, want, viaQuery[j], viaDriver[j])
			}
		}
	}
}

// scan reads a row without any of the provider's code.
func (f *fixture) scan(table schema.Table, id int) []string {
	values, pointers := make([]any, len(table.Columns)), make([]any, len(table.Columns))
	for i := range values {
		pointers[i] = &values[i]
	}
	f.must(f.DB.QueryRow(fmt.Sprintf("SELECT * FROM %s WHERE id = %d", f.db.QuoteTable(table.Name), id)).Scan(pointers...))
	texts := make([]string, len(values))
	for i, value := range values {
		kind := table.Columns[i].Type.Kind
		switch v := value.(type) {
		case nil:
			texts[i] = null
		case time.Time:
			if f.Provider == "postgres" {
				v = v.UTC()
			}
			if texts[i] = v.Format(time.RFC3339Nano); kind == schema.Time {
				texts[i] = v.Format("15:04:05.9999999")
			}
		case []byte:
			var guid mssql.UniqueIdentifier
			if texts[i] = string(v); kind == schema.VarBinary {
				texts[i] = base64.StdEncoding.EncodeToString(v)
			} else if kind == schema.UniqueIdentifier && guid.Scan(v) == nil {
				texts[i] = guid.String()
			}
		default:
			texts[i] = fmt.Sprint(v)
		}
	}
	return texts
}

func TestDecimalsOfEveryShapeReadBack(t *testing.T) {
	each(t, func(f *fixture) {
		random := rand.New(rand.NewPCG(2026, 12))
		digits := func(n int) (text string) {
			for range n {
				text += string("0001234567899"[random.IntN(13)])
			}
			return text
		}
		columns := lines("*id INT")
		for scale := range 10 {
			columns = append(columns, fmt.Sprintf("v%d DECIMAL(%d,%d)", scale, 12+scale, scale))
		}
		table := f.table("decimals", columns...)
		var rows []string
		for id := range 200 {
			values := lines(strconv.Itoa(id))
			for _, column := range table.Columns[1:] {
				text := strings.Repeat("-", random.IntN(2)) + "0" + digits(random.IntN(13)) + "." + digits(random.IntN(column.Type.Scale+1)) + "0"
				values = append(values, f.value(column.Type, text).Text)
			}
			rows = append(rows, strings.Join(values, "|"))
		}
		f.load(into(table, providers.Append), rows)
		f.holds(table, rows...)
	})
}

func TestTheSmallestChangeIsAChange(t *testing.T) {
	changes := [][3]string{
		{"NVARCHAR(10)", "abc", "aBc"}, {"NVARCHAR(10)", "a", "a "}, {"NVARCHAR(10)", "", " "}, {"NVARCHAR(10)", null, ""},
		{"NVARCHAR(10)", "😀", "😁"}, {"NVARCHAR(10)", "é", "e\u0301"}, {"VARCHAR(10)", "a ", "a"}, {"NVARCHAR(MAX)", "ss", "ß"},
		{"NVARCHAR(4000)", strings.Repeat("x", 3999), strings.Repeat("x", 3999) + " "},
		{"INT", "0", null}, {"VARBINARY(MAX)", "AQ==", "AQA="}, {"DECIMAL(38,0)", strings.Repeat("9", 38), strings.Repeat("9", 37) + "8"},
	}
	each(t, func(f *fixture) {
		columns, before := lines("*id INT"), make([]string, len(changes))
		for i, change := range changes {
			columns, before[i] = append(columns, fmt.Sprintf("v%d %s", i, change[0])), change[1]
		}
		target := into(f.table("changes", columns...), providers.Merge)
		var old, changed []string
		for i, change := range changes {
			after := append([]string(nil), before...)
			after[i] = change[2]
			old = append(old, strconv.Itoa(i)+"|"+strings.Join(before, "|"))
			changed = append(changed, strconv.Itoa(i)+"|"+strings.Join(after, "|"))
		}
		f.load(target, old)
		f.equal(f.load(target, changed), fmt.Sprintf("+0 ~%d =0 -0", len(changes)))
	})
}

func TestAnotherOffsetIsAChangeWhereOffsetsAreStored(t *testing.T) {
	each(t, func(f *fixture) {
		target := into(f.table("offsets", "*id INT", "at DATETIMEOFFSET"), providers.Merge)
		f.load(target, lines("1|2026-12-24T10:00:00+01:00"))
		f.equal(f.load(target, lines("1|2026-12-24T09:00:00Z")), f.pick("+0 ~1 =0 -0", "+0 ~1 =0 -0", "+0 ~0 =1 -0"))
	})
}

func TestNamesStayNames(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("odd.name; --'", "*Order Id INT", "@odata.etag NVARCHAR(9)", "select INT", "größe [ INT", "seq INT", "c0 INT", "?%s$1 INT")
		f.load(into(table, providers.Merge), lines("1|a|2|3|4|5|6"))
		f.load(into(table, providers.Merge), lines("1|b|2|3|4|5|6", "2|c|2|3|4|5|6"))
		f.holds(table, "1|b|2|3|4|5|6", "2|c|2|3|4|5|6")
	})
}

func TestTheWidestTable(t *testing.T) {
	each(t, func(f *fixture) {
		columns := lines("*id INT")
		for i := range 1021 {
			columns = append(columns, fmt.Sprintf("v%d TINYINT", i))
		}
		table, row := f.table("wide", columns...), strings.Repeat("|1", 1020)
		f.load(into(table, providers.Merge), lines("1"+row+"|1"))
		f.equal(f.load(into(table, providers.Merge), lines("1"+row+"|2", "2"+row+"|1")), "+1 ~1 =0 -0")
		f.holds(table, "1"+row+"|2", "2"+row+"|1")
	})
}

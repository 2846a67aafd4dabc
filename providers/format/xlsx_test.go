package format_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/decant/decant/providers/format"
)

// saved reads a workbook that testdata/workbooks/make.py had a real program write.
func saved(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "workbooks", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func ordersQuery(paths ...string) query {
	return query{Options: format.Options{Format: format.XLSX, SkipFooter: new(1)}, columns: paths}
}

var orderColumns = columns("region", "id", "name", "zip", "price", "share", "day", "at", "time", "took", "paid")

const savedOrders = "North|1|Müller & <Co>|01067|9.95|0.075|2026-01-02|2026-01-02 10:30:15.25|09:05:00|36:00:00|true\n" +
	"North|2| two\nlines|00123|1234.567|0.3|1999-12-31|2026-03-01 23:59:59|00:00:00|06:00:00|false\n" +
	"South|123456789012345|null|null|-0.00001|null|null|null|null|null|null"

func TestWorkbooksOfRealPrograms(t *testing.T) {
	for _, name := range []string{"openpyxl.xlsx", "openpyxl-1904.xlsx", "xlsxwriter.xlsx", "xlsxwriter-inline-1904.xlsx", "libreoffice.xlsx"} {
		body := saved(t, name)
		formulas := example{name: name + " formulas", query: ordersQuery("gross"), body: body, fails: `cell L4 of the "Orders" sheet is a formula that has not been calculated`}
		if name == "libreoffice.xlsx" {
			formulas.fails, formulas.want = "", "29.85\n#DIV/0!\n0.3"
		}
		for _, e := range []example{
			{name: name, query: ordersQuery(orderColumns...), body: body, want: savedOrders},
			{name: name + " total", query: query{columns: columns("id")}, body: body, fails: "row 8 of the \"Orders\" sheet is a total, as cell E8 adds up its column. In a `csv` block, set `skip_footer`"},
			formulas,
		} {
			e.run(t, format.XLSX)
		}
	}
}

func TestChoosingASheet(t *testing.T) {
	body := saved(t, "libreoffice.xlsx")
	in := func(sheet string, paths ...string) query {
		return query{Options: format.Options{Sheet: sheet, SkipFooter: new(0)}, columns: paths}
	}
	for _, e := range []example{
		{name: "hidden", query: in(" old", "region", "id"), want: "West|9"},
		{name: "with its total", query: in("Orders", "region"), want: "North\nNorth\nSouth\nTotal"},
		{name: "unknown", query: in("Order", "id"), fails: `no sheet "Order"; set ` + "`sheet`" + ` to one of "Notes", "Orders", "Old"`},
		{name: "several", query: in("", "@"), fails: `several sheets that fit: "Notes", "Orders"; choose one with ` + "`sheet`"},
		{name: "no such header", query: in("", "id", "cost"), fails: `the "Orders" sheet header lacks "cost"`},
		{name: "the nearest row", query: in("", "id", "cost"), fails: "The nearest row is: Region | ID | Name"},
	} {
		e.body = body
		e.run(t, format.XLSX)
	}
}

// workbook has the given sheet, and any other parts by name and content. Styles 1 to 4 are a date, a time, both, and three digits.
func workbook(t *testing.T, sheet string, parts ...string) string {
	t.Helper()
	files := map[string]string{
		"_rels/.rels": `<Relationships><Relationship Id="a" Type="x/officeDocument" Target="/xl/workbook.xml"/></Relationships>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Type="x/worksheet" Target="sheet.xml"/>` +
			`<Relationship Id="b" Type="x/sharedStrings" Target="texts.xml"/><Relationship Id="c" Type="x/styles" Target="styles.xml"/></Relationships>`,
		"xl/workbook.xml": `<workbook xmlns:r="r"><sheets><sheet name="Data" r:id="a"/></sheets></workbook>`,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts>` +
			`<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="20"/><xf numFmtId="22"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
		"xl/texts.xml": `<sst><si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si></sst>`,
		"xl/sheet.xml": "<worksheet>" + sheet + "</worksheet>",
	}
	for pair := range slices.Chunk(parts, 2) {
		files[pair[0]] = pair[1]
	}
	var entries []string
	for name, content := range files {
		entries = append(entries, name, content)
	}
	return string(zipped(t, entries...))
}

// sheetOf makes a row of each line. Bars part its cells, which are markup, empty or text.
func sheetOf(lines ...string) string {
	var sheet strings.Builder
	for _, line := range lines {
		sheet.WriteString("<row>")
		for cell := range strings.SplitSeq(line, "|") {
			switch {
			case cell == "":
				cell = "<c/>"
			case cell[0] != '<':
				cell = `<c t="inlineStr"><is><t>` + cell + "</t></is></c>"
			}
			sheet.WriteString(cell)
		}
		sheet.WriteString("</row>")
	}
	return "<sheetData>" + sheet.String() + "</sheetData>"
}

func TestCells(t *testing.T) {
	for cell, want := range map[string]string{
		`<c><v>1.1000000000000001</v></c>`:                           "1.1",
		`<c><v>4.3499999999999996</v></c>`:                           "4.35",
		`<c><v>0.30000000000000004</v></c>`:                          "0.3",
		`<c><v>3.1415926535897931</v></c>`:                           "3.141592653589793",
		`<c><f>1/3</f><v>0.33333333333333331</v></c>`:                "0.333333333333333",
		`<c><f>A1-A1</f><v>0</v></c>`:                                "0",
		`<c><v>1.2345678901234499E+17</v></c>`:                       "123456789012345000",
		`<c><v>9007199254740993</v></c>`:                             "9007199254740993",
		`<c><v>7.0000000000000007E-2</v></c>`:                        "0.07",
		`<c><v>1.7976931348623157E+308</v></c>`:                      "1.7976931348623157e+308",
		`<c s="1"><v>1</v></c>`:                                      "1900-01-01",
		`<c s="1"><v>60</v></c>`:                                     "60",
		`<c s="1"><v>0</v></c>`:                                      "1900-01-00",
		`<c s="1"><v>46024.416666666664</v></c>`:                     "2026-01-02 10:00:00",
		`<c s="2"><v>46024.5</v></c>`:                                "2026-01-02 12:00:00",
		`<c s="3"><v>46024</v></c>`:                                  "2026-01-02 00:00:00",
		`<c t="d"><v>2026-01-02T10:00:00</v></c>`:                    "2026-01-02 10:00:00",
		`<c t="d"><v>2026-01-02T08:29:59.99999979045242400</v></c>`:  "2026-01-02 08:30:00",
		`<c t="d" s="1"><v>2026-01-01T23:59:59.9999997</v></c>`:      "2026-01-02",
		`<c t="d" s="3"><v>2026-01-02</v></c>`:                       "2026-01-02 00:00:00",
		`<c t="d"><v>14:29:59.9999999999968050</v></c>`:              "14:30:00",
		`<c t="d"><v>PT27H0M0.000S</v></c>`:                          "27:00:00",
		`<c t="d"><v>2026-01-02T10:00:00+02:00</v></c>`:              "2026-01-02T10:00:00+02:00",
		`<c><v>4.111111111110003E15</v></c>`:                         "4111111111110003",
		`<c><v>1767225600.120003</v></c>`:                            "1767225600.120003",
		`<c s="4"><v>0</v></c>`:                                      "000",
		`<c t="s"><v>0</v></c>`:                                      "東京",
		`<c t="e"><v>#N/A</v></c>`:                                   "#N/A",
		`<c t="str"><f>""</f><v></v></c>`:                            "",
		`<c s="1"/>`:                                                 "null",
		`a_x000D_b_x005F_x0041__xD83D__xDE00_`:                       "a\rb_x0041_😀",
		`<c t="str"><v><![CDATA[<mergeCell ref="A1:A9"/>]]></v></c>`: `<mergeCell ref="A1:A9"/>`,
	} {
		example{name: cell, query: query{columns: columns("id", "v")}, body: workbook(t, sheetOf("id|v", "x|"+cell)), want: "x|" + want}.run(t, format.XLSX)
	}
}

func TestSheetLayouts(t *testing.T) {
	named := query{columns: columns("id", "name")}
	with := func(o format.Options, paths ...string) query { return query{Options: o, columns: paths} }
	merged := func(ranges ...string) string {
		return `<mergeCells><mergeCell ref="` + strings.Join(ranges, `"/><mergeCell ref="`) + `"/></mergeCells>`
	}
	twoRowHeader := sheetOf("id|Sales|", "|Q1|Q2", "1|5|6") + merged("A1:A2", "B1:C1")
	subtotals := sheetOf("id|n", "1|5", "|<c><f>SUBTOTAL(9,B2:B2)</f><v>5</v></c>", "2|6", "|<c><f>SUBTOTAL(9,B2:B4)</f><v>11</v></c>")
	const corner = `<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>`
	for _, e := range []example{
		{name: "a title, gaps and notes", query: named, body: sheetOf("Report|today", "", "| NAME |ID", "|a|1||note", " ", "||||note", "||2"), want: "1|a\n2|null"},
		{name: "the header again", query: named, body: sheetOf("id|name", "1|a", "id|name", "2|b"), want: "1|a\n2|b"},
		{name: "only a header", query: named, body: sheetOf("id|name")},
		{name: "empty", query: named, body: sheetOf(), fails: "`records_optional"},
		{name: "empty and optional", query: with(format.Options{RecordsOptional: true}, "id"), body: sheetOf("")},
		{name: "a header of two rows", query: with(format.Options{}, "id", "Q2"), body: twoRowHeader, want: "1|6"},
		{name: "its upper row", query: with(format.Options{}, "id", "sales"), body: twoRowHeader, want: "1|5"},
		{name: "a label beside the table", query: named, body: sheetOf("2026|id|name", "|1|a") + merged("A1:A2"), want: "1|a"},
		{name: "merged", query: named, body: sheetOf("id|name", "1|a", "|", "2|", "3|", "4|") + merged("A2:A3", "B2:B4", "A6:B6"), want: "1|a\n2|a\n3|null\n4|null"},
		{name: "an empty merge below another", query: named, body: sheetOf("id|name", "1|a", "2|", "|", "3|") + merged("B2:B3", "B4:B5"), want: "1|a\n2|a\n3|null"},
		{name: "what a merge hides", query: named, body: sheetOf("id|name", "1|a", "2|old", `3|<c t="inlineStr"><is><t/></is></c>`, "4|b") + merged("B2:B4"), want: "1|a\n2|a\n3|a\n4|b"},
		{name: "a subtotal above the footer", query: with(format.Options{SkipFooter: new(1)}, "id"), body: subtotals, fails: "row 3 of the \"Data\" sheet is a total, as cell B3 adds up its column, and stands above"},
		{name: "subtotals left out", query: query{Options: format.Options{SkipFooter: new(0)}, records: "$[?@.id != '']", columns: columns("n")}, body: subtotals, want: "5\n6"},
		{name: "positions", query: with(format.Options{Header: new(false), SkipRows: 1}, "3", "1"), body: sheetOf("Title", "1|a", "2"), want: "null|1\nnull|2"},
		{name: "positions alone", query: with(format.Options{}, "1"), body: sheetOf("1|a"), fails: "set `header`"},
		{name: "a footer", query: with(format.Options{SkipFooter: new(2)}, "id"), body: sheetOf("id", "1", "Total", "", "© Shop"), want: "1"},
		{name: "a table's totals", query: named, body: sheetOf("id|name", "1|a", `<c><f>SUBTOTAL(109,Parts[id])</f><v>1</v></c>`), fails: "is a total"},
		{name: "a sum across", query: named, body: sheetOf("id|name", `<c><f>SUM(B2:C2)</f><v>1</v></c>|<c><f>SUM(A$2:A2)</f><v>1</v></c>`), want: "1|1"},
		{name: "the row", query: query{columns: columns("@"), lookups: columns("n")}, body: sheetOf("t|n|b|e", `1|<c><v>1</v></c>|<c t="b"><v>1</v></c>`), want: `{"t":"1","n":1,"b":true,"e":null}` + "\nn=1"},
		{name: "picked", query: query{records: "$[?@.name == 'b']", columns: columns("id")}, body: sheetOf("id|name", "1|a", "2|b"), want: "2"},
		{name: "the whole document", query: with(format.Options{}, "$"), body: sheetOf("id"), fails: "a workbook is no text"},
		{name: "the last cell", query: named, body: strings.Replace(sheetOf("id|name", "1|a"), "</sheetData>", corner, 1), want: "1|a"},
	} {
		e.body = workbook(t, e.body)
		e.run(t, format.XLSX)
	}
}

func TestWhatIsNoWorkbook(t *testing.T) {
	good := sheetOf("id", "1")
	withRow := func(row string) string {
		return workbook(t, strings.Replace(good, "</sheetData>", row+"</sheetData>", 1))
	}
	for _, e := range []example{
		{name: "old", body: saved(t, "libreoffice.xls"), fails: "an old .xls workbook, or one that is protected by a password"},
		{name: "CSV", body: "id\n1\n", fails: "not XLSX; check `format`. It begins: id 1"},
		{name: "CSV that begins much as a zip does", body: "\nPKW,id\n1,2\n", fails: "cut off or damaged"},
		{name: "after a line break", body: "\r\n" + workbook(t, good), want: "1"},
		{name: "a login page", body: "<html><body>Sign in", fails: "an HTML page"},
		{name: "nothing", body: "", fails: "empty"},
		{name: "an archive", body: string(zipped(t, "a.xlsx", workbook(t, good))), fails: `compression = "zip"`},
		{name: "a sheet cut off", body: workbook(t, "", "xl/sheet.xml", "<worksheet>"+strings.TrimSuffix(good, "</sheetData>")), fails: "unexpected EOF"},
		{name: "a sheet of nothing", body: workbook(t, "", "xl/sheet.xml", ""), fails: "cannot be read"},
		{name: "an unknown text", body: withRow(`<row><c t="s"><v>1</v></c></row>`), fails: "cell A3 has no valid value"},
		{name: "an unknown style", body: withRow(`<row><c s="9"><v>1</v></c></row>`), fails: "cell A3 has no valid value"},
		{name: "a row twice", body: withRow(`<row r="2"/>`), fails: "out of place"},
		{name: "past the last row", body: withRow(`<row r="1048577"/>`), fails: "out of place"},
		{name: "past the last column", body: withRow(`<row><c r="XFE3"/></row>`), fails: "out of place"},
		{name: "deep", body: withRow(strings.Repeat("<a>", 300)), fails: "256 levels"},
		{name: "a huge cell", body: workbook(t, sheetOf("id", strings.Repeat("x", 2<<20))), fails: "limit of 1 MiB"},
		{name: "a bomb", body: withRow(strings.Repeat("<row/>", 6<<20)), fails: "200 times its size"},
	} {
		e.query = query{columns: columns("id")}
		e.run(t, format.XLSX)
	}
}

func TestWorkbooksAsOtherFormats(t *testing.T) {
	for _, name := range []format.Name{format.JSON, format.NDJSON, format.CSV, format.XML} {
		for _, file := range []string{"libreoffice.xlsx", "libreoffice.xls"} {
			example{name: fmt.Sprint(name, " ", file), query: query{columns: columns("id")}, body: saved(t, file), fails: `format = "xlsx"`}.run(t, name)
		}
	}
	unzipping := query{Options: format.Options{Format: format.CSV, Compression: "zip"}, columns: columns("id")}
	if _, err := unzipping.read(t, saved(t, "openpyxl.xlsx")); !errors.Is(err, format.ErrWorkbook) {
		t.Errorf("unzipped: got %v", err)
	}
	archive := string(zipped(t, "a.xlsx", workbook(t, sheetOf("id", "1")), "b.xlsx", workbook(t, sheetOf("id", "2"))))
	example{name: "in an archive", query: unzipping, body: archive, want: "1\n2"}.run(t, format.XLSX)
}

// Wherever a workbook is cut or a byte of it changed, it gives an error or all of its values.
func TestDamagedWorkbooks(t *testing.T) {
	whole, q := saved(t, "libreoffice.xlsx"), ordersQuery(orderColumns...).streamed()
	for at := 1; at < len(whole); at += 13 {
		if got, err := q.read(t, whole[:at]); err == nil {
			t.Fatalf("cut at %d: no error, and\n%s", at, got)
		}
		changed := []byte(whole)
		changed[at] ^= 0x21
		if got, err := q.read(t, string(changed)); err == nil && got != savedOrders {
			t.Fatalf("changed at %d: no error, and\n%s", at, got)
		}
	}
}

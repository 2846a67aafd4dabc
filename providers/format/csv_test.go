package format_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/decant/decant/providers/format"
)

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const clean = "id,name\n1,\"Müller, \"\"A\"\"\"\n2,\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	delimited := func(by string) string { return strings.ReplaceAll(strings.ReplaceAll(clean, ",", by), by+" ", ", ") }
	for name, body := range map[string]string{
		"clean":              clean,
		"byte order mark":    "\uFEFF\"id\"" + clean[2:],
		"UTF-16":             utf16,
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"CR CR LF":           strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"commas after rows":  "id,name\n" + strings.ReplaceAll(clean[8:], "\n", ",\n"),
		"no last line end":   strings.TrimSpace(clean),
		"semicolons":         delimited(";"),
		"space after commas": "\"id\", \"name\"\n1, \"Müller, \"\"A\"\"\"\n2, \n",
		"tabs":               delimited("\t"),
		"bars":               delimited("|"),
		"sep line":           "sep=:\r\n" + delimited(":"),
		"header respelled":   " Name ,extra,ID\n\"Müller, \"\"A\"\"\",x,1\n,y,2\n",
		"title":              "Customers, 5\" and up\nExported today,\n\n" + clean,
		"empty rows":         "\n,\n" + strings.ReplaceAll(clean, "\n", "\n,\n \n"),
		"trailing commas":    strings.ReplaceAll(clean, "\n", ",\n"),
		"comma after header": strings.Replace(clean, "\n", ",\n", 1),
	} {
		example{name: name, query: query{columns: columns("=id", "name")}, body: body, want: "1|Müller, \"A\"\n2|"}.run(t, format.CSV)
		if name == "header respelled" {
			continue
		}
		var records []string
		for record, err := range openOne(t, strings.NewReader(body), format.Options{Format: format.CSV}).Records() {
			if err != nil {
				t.Fatalf("%s, with no columns declared: %v", name, err)
			}
			records = append(records, record)
		}
		if want := []string{`{"id":"1","name":"Müller, \"A\""}`, `{"id":"2","name":""}`}; !slices.Equal(records, want) {
			t.Errorf("%s, with no columns declared: got %q", name, records)
		}
	}
}

func TestCSV(t *testing.T) {
	named := query{columns: columns("id", "name")}
	with := func(o format.Options, paths ...string) query { return query{Options: o, columns: paths} }
	for _, e := range []example{
		{name: "only a header", query: named, body: "id,name\n"},
		{name: "lacking column", query: named, body: "id;nome\n1;a\n", fails: `lacks "name"`},
		{name: "short row", query: named, body: "title\n\nid,name\n1,\"a\nb\"\n2\n", fails: "line 6 has 1 fields where 2"},
		{name: "long row", query: named, body: "id,name\n1,a,b\n", fails: "line 2 has 3 fields"},
		{name: "stray quote", query: named, body: "id,name\n1,\"5\" disk\n2,b\n", fails: "line 2 has a stray quote"},
		{name: "repeated header", query: named, body: "id,name,name\n1,a,b\n", fails: "more than once"},
		{name: "case decides", query: named, body: "id,NAME,name\n1,a,b\n", want: "1|b"},
		{name: "one column", query: with(format.Options{}, "name"), body: "name\na;b\n1,5\nc,\n\"d,e\"\nname\n", want: "a;b\n1,5\nc,\nd,e\nname"},
		{name: "CR, and LF in a header", query: named, body: "id,\"Unit\n\"\"net\"\"\",name,\"a\nb\",note\r1,5,a,,x\r2,6,b,,y\r", want: "1|a\n2|b"},
		{name: "CRLF, also in a header", query: named, body: "id,\"Unit\r\nprice\",name\r\n1,5,\"a\rb\"\r\n", want: "1|a\rb"},
		{name: "CRLF, and CR in a header", query: named, body: "id,\"Unit\rprice\",name\r\n1,5,\"a\r\nb\"\r\n", want: "1|a\nb"},
		{name: "CR, and a quote that a title leaves open", query: named, body: "\"Parts\rid,name\r1,a\r", want: "1|a"},
		{name: "CR, and LF in a padded header", query: named, body: "id, name, \"a\nb\", note\r1, a, 5, x\r", want: "1|a"},
		{name: "CR, and LF after another delimiter", query: with(format.Options{Delimiter: '^'}, "id"), body: "id^\"a\nb\"^note\r1^5^x\r", want: "1"},
		{name: "CR, and LF in other quotes", query: with(format.Options{Quote: new('\'')}, "id"), body: "id,'a\nb',note\r1,5,x\r", want: "1"},
		{name: "CR, and no quoting", query: with(format.Options{Quote: new(rune(0))}, "id"), body: "id,\"a\r1,5\"\r2,6\r\n", want: "1\n2"},
		{name: "LF, and CR in other quotes", query: with(format.Options{Quote: new('\'')}, "id", "b"), body: "id,'a\rx',b\n1,5,'x\ry'\n", want: "1|x\ry"},
		{name: "LF after a title, and then CR", query: named, body: "Parts\nid,name,note\r1,a,x\r2,b,y\r", fails: "header in CSV line 2 holds a CR"},
		{name: "CR first in a long header", query: named, body: "id,name," + strings.Repeat("x", 70_000) + "\r1,a,x\r", fails: "header in CSV line 1 holds a CR"},
		{name: "CR after a header with an inch sign", query: named, body: "Parts\nid,name,Size 1\",note\r1,a,5,x\r", fails: "header in CSV line 2 holds a CR"},
		{name: "CR, LF in a header, and an inch sign", query: with(format.Options{Quote: new('"')}, "id"), body: "id,1\",\"a\nb\",note\r1,2,3,x\r", fails: "one kind of line end"},
		{name: "LF, CR in a header, and an inch sign", query: with(format.Options{Quote: new('"')}, "id"), body: "id,1\",\"a\rb\",note\n1,2,3,x\n", want: "1"},
		{name: "LF, and a quote that a title leaves open", query: named, body: "Parts, \"big\nid,name\n1,\"a\rb\"\n", want: "1|a\rb"},
		{name: "LF, and an apostrophe in a title", query: with(format.Options{Quote: new('\'')}, "name"), body: "Sales, '24\nid,name\n1,'a\rb'\n", want: "a\rb"},
		{name: "LF, and CR in the first record", query: with(format.Options{Header: new(false), SkipRows: 1}, "2"), body: "Title\n1,a\rb\n2,c\n", want: "a\rb\nc"},
		{name: "LF after the header of one column", query: with(format.Options{}, "name"), body: "name\nAnn\rBo\r", fails: "line 2 holds a CR"},
		{name: "one column, and no last line end", query: with(format.Options{}, "name"), body: "name\nAnn\rBo", fails: "line 2 holds a CR"},
		{name: "one column, and CR in the middle", query: with(format.Options{}, "name"), body: "name\nAnn\nBo\rCy\nDi\n", fails: "line 3 holds a CR"},
		{name: "one column, and CR in quotes", query: with(format.Options{}, "name"), body: "name\r\n\"Ann\rBo\"\r\nCy\r\r\n", want: "Ann\rBo\nCy\r"},
		{name: "CR in the middle", query: named, body: "id,name\n1,a\r2,b\n3,c\n", fails: "line 2 holds a CR"},
		{name: "CR lines are no ragged line", query: with(format.Options{KeepsRagged: true}, "id"), body: "id,name\n1,a\r2,b\r", fails: "line 2 holds a CR"},
		{name: "nor are they in the middle", query: with(format.Options{KeepsRagged: true}, "id"), body: "id,name\n1,a\r2,b\n3,c\n", fails: "line 2 holds a CR"},
		{name: "LF after the header", query: named, body: "id,name\n1,a\r2,b\r", fails: "line 2 holds a CR"},
		{name: "LF after the header, and a short last line", query: named, body: "id,name\n1\r2\r", fails: "may be cut off"},
		{name: "only empty fields", query: with(format.Options{}, "@"), body: "\"\",\"\"\n"},
		{name: "joined files", query: named, body: "id,name\n1,a\n\uFEFFid,name\nid,name\nid,b\n", want: "1|a\nid|b"},
		{name: "cut UTF-16", query: with(format.Options{}, "a"), body: "\xff\xfea\x00\n\x00x\x00y", fails: "line 2 holds bytes that are not valid utf-16"},
		{name: "half a surrogate pair", query: with(format.Options{}, "a"), body: "\xff\xfea\x00\n\x00\x00\xd8x\x00", fails: "not valid utf-16"},
		{name: "U+FFFD in UTF-16", query: with(format.Options{}, "a"), body: "\xff\xfea\x00\n\x00\xfd\xff", want: "\uFFFD"},
		{name: "U+FFFD in UTF-8", query: with(format.Options{}, "a"), body: "\uFEFFa\n\uFFFD", want: "\uFFFD"},
		{name: "title like the column", query: with(format.Options{}, "name"), body: "Name\nid;name\n1;a\n", want: "a"},
		{name: "positions", query: with(format.Options{Header: new(false)}, "2", "1"), body: "1;a\n2;b\n", want: "a|1\nb|2"},
		{name: "positions under a header", query: with(format.Options{Header: new(true)}, "2"), body: "id,name\n1,a\n", want: "a"},
		{name: "positions alone", query: with(format.Options{}, "2"), body: "1,a\n", fails: "set `header`"},
		{name: "positions under a plain header", query: with(format.Options{}, "2"), body: "Title\nid;name\n1;a\n2;b\n", want: "a\nb"},
		{name: "positions in words", query: with(format.Options{}, "2"), body: "Ann,Oslo\nBo,Rome\n", fails: "set `header`"},
		{name: "positions with a gap", query: with(format.Options{}, "1"), body: "Ann,\nBo,7\n", fails: "set `header`"},
		{name: "position too far", query: with(format.Options{Header: new(false)}, "3"), body: "1,a\n", fails: "none at position 3"},
		{name: "two delimiters", query: with(format.Options{Header: new(false)}, "1"), body: "1,5;a\n2,5;b\n", fails: "set `delimiter`"},
		{name: "settings", query: with(format.Options{Header: new(false), Delimiter: '^', SkipRows: 2}, "2"), body: "x\ny^z^\n1^a,b\n", want: "a,b"},
		{name: "digits as a header", query: with(format.Options{}, "=2024", "['1']", "Net (€)"), body: "1,2024,net (€)\na,b,c\n", want: "b|a|c"},
		{name: "the row", query: query{columns: columns("@", "id"), lookups: columns("name")}, body: "id,name\n1,a\n", want: "{\"id\":\"1\",\"name\":\"a\"}|1\nname=a"},
		{name: "raw landing", query: query{rows: "$", columns: columns("@")}, body: "a;b\r\n1;2\r\n", want: "a;b\r\n1;2\r\n", unstreamable: "whole document"},
		{name: "Windows-1252", query: with(format.Options{Encoding: "windows-1252"}, "name"), body: "name\n\x80 \xe9\n", want: "€ é"},
		{name: "undeclared Windows-1252", query: named, body: "id,name\n1,\xe9x\n", fails: "line 2 holds bytes that are not valid utf-8; set `encoding`"},
		{name: "invalid Shift JIS", query: with(format.Options{Encoding: "shift_jis"}, "name"), body: "name\n\x81 \n", fails: "`encoding`"},
		{name: "JSON", query: named, body: `{"error": "quota"}`, fails: "not CSV"},
	} {
		e.run(t, format.CSV)
	}
}

func TestCSVQuotes(t *testing.T) {
	byPosition := query{Options: format.Options{Header: new(false)}, columns: columns("1", "2")}
	const inches = "id\tname\n1\t\"Big pipe\n2\tValve\n3\tTube 12\"\n4\tTap\n"
	quoted := func(by *rune) query { return query{Options: format.Options{Quote: by}, columns: columns("id", "name")} }
	unsure, off := quoted(nil), quoted(new(rune(0)))
	for _, e := range []example{
		{name: "inch signs", query: unsure, body: inches, fails: "lines 2 to 4 are one record if \" quotes a field, and a record each if it is ordinary text. In a `csv` block, set `quote = \"\"`"},
		{name: "inch signs between bars", query: unsure, body: strings.ReplaceAll(inches, "\t", "|"), fails: "`quote = "},
		{name: "inch signs and empty rows", query: unsure, body: strings.ReplaceAll(inches, "\n", "\r\n\r\n"), fails: "`quote = "},
		{name: "inch signs in the middle", query: unsure, body: "id\tname\tn\n1\t\"Big\t5\n2\t12\"\t6\n", fails: "`quote = "},
		{name: "inch signs in front", query: unsure, body: "name\tid\n\"Big\t1\n12\"\t2\n", fails: "`quote = "},
		{name: "inch signs in two columns", query: unsure, body: "id\tname\tn\n1\t\"Big\t5\n2\tx\t6\"\n", fails: "`quote = "},
		{name: "one inch sign", query: unsure, body: "id\tname\n1\tPipe 12\" long\n2\t3\"\"\n", want: "1|Pipe 12\" long\n2|3\"\""},
		{name: "one inch sign between commas", query: unsure, body: "id,name,Size 1\"\n1,5\" disk,2\"\n", want: "1|5\" disk"},
		{name: "an inch sign and a quoted field", query: unsure, body: "Title\nid;name\n1;\"a\"\n2;5\"\n", fails: "line 4 has a stray quote inside a field, and line 3 a field in quotes"},
		{name: "a quoted field after an inch sign", query: unsure, body: "id;name\n1;5\"\n2;\"a\"\n", fails: "`quote = "},
		{name: "both, with quoting on", query: quoted(new('"')), body: "id;name\n1;5\"\n2;\"a;\"\"\"\n", want: "1|5\"\n2|a;\""},
		{name: "an inner apostrophe", query: quoted(new('\'')), body: "id,name\n1,it's 5\"\n2,'a,b'\n", want: "1|it's 5\"\n2|a,b"},
		{name: "a space before a quote", query: unsure, body: "id,name\n1, \"a\"\n", fails: "line 2 has a stray quote"},
		{name: "a quotation around a delimiter", query: unsure, body: "id,name,n\n1,x \"p,q\"\n", fails: "line 2 has a stray quote, which opens inside"},
		{name: "a quotation around a line break", query: query{columns: columns("id")}, body: "id\n1;\"b\nc\"\n", fails: "line 2 has a stray quote, which opens inside"},
		{name: "a whole quotation", query: unsure, body: "id,name\n1,a \"b\" c\n2,12 \" d\n", want: "1|a \"b\" c\n2|12 \" d"},
		{name: "tabs in quotes, by position", query: byPosition, body: "1,\"a\tb\tc\"\n2,\"d\te\tf\"\n", want: "1|a\tb\tc\n2|d\te\tf"},
		{name: "an inch sign, by position", query: byPosition, body: "1\t2\" a,b,c\n", want: "1|2\" a,b,c"},
		{name: "padded with a no-break space", query: unsure, body: "id, name\n1, \u00a0\"a\"\n", want: "1|a"},
		{name: "cut off", query: unsure, body: "id,name\n1,a\n2", fails: "the file may be cut off"},
		{name: "never closed", query: unsure, body: "id\tname\n1\t\"Big\n2\tx\n", fails: "`quote = "},
		{name: "off", query: off, body: inches, want: "1|\"Big pipe\n2|Valve\n3|Tube 12\"\n4|Tap"},
		{name: "off, with a delimiter in quotes", query: off, body: "id,name\n1,\"a,b\"\n", fails: "no field can hold ','"},
		{name: "on", query: quoted(new('"')), body: inches, want: "1|Big pipe\n2\tValve\n3\tTube 12\n4|Tap"},
		{name: "apostrophes", query: quoted(new('\'')), body: "'id','name'\n1,'it''s 5\", or\nso'\n", want: "1|it's 5\", or\nso"},
		{name: "a cell of lines", query: unsure, body: "id\tname\n1\t\"a\n\nb\"\n2\t\"c\td\"\n3\t\"e\n\"\n", want: "1|a\n\nb\n2|c\td\n3|e\n"},
		{name: "a cell of lines in front", query: unsure, body: "name\tid\n\"a\nb\"\t1\n\"\nc\"\t2\n", want: "1|a\nb\n2|\nc"},
		{name: "an address", query: unsure, body: "id,name\n1,\"5 Main St\nSpringfield, IL\"\n", want: "1|5 Main St\nSpringfield, IL"},
	} {
		e.run(t, format.CSV)
	}
}

func TestCSVFooters(t *testing.T) {
	const data, rows = "id,name\n1,\"a\n\nb\"\n2,c\n", "1|a\n\nb\n2|c"
	skipping := func(lines int) query {
		return query{Options: format.Options{SkipFooter: &lines}, columns: columns("id", "name")}
	}
	for _, e := range []example{
		{name: "none", query: skipping(0), body: data + "© Shop\n", fails: "set `skip_footer`"},
		{name: "a total", query: skipping(1), body: data + "Total,15", want: rows},
		{name: "empty lines do not count", query: skipping(2), body: data + "\n,\nTotal,,15\n\n© Shop\n,,\n\n\x1a", want: rows},
		{name: "not CSV", query: skipping(1), body: data + "\"Shop\" Ltd, \"all rights\n", want: rows},
		{name: "LF, and then CR", query: skipping(1), body: "id,name\n1,a\r2,b\rTotal,2\r", fails: "footer of the CSV holds a CR"},
		{name: "CR", query: skipping(1), body: "id,name\r1,a\rEnd\r", want: "1|a"},
		{name: "no records", query: skipping(1), body: "id,name\nTotal,0\n"},
		{name: "one line more", query: skipping(1), body: data + "Shop\nEnd\n", fails: "line 6 has 1 fields"},
		{name: "into a record", query: skipping(2), body: data, fails: "not closed"},
		{name: "long", query: skipping(3), body: "id,name\n" + strings.Repeat("1,a\n", 5000) + "x\ny\nz\n", want: strings.TrimSpace(strings.Repeat("1|a\n", 5000))},
	} {
		e.run(t, format.CSV)
	}
}

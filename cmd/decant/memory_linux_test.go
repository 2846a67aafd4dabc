package main

import (
	"archive/zip"
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const (
	megabyte   = 1_000_000
	mostMemory = 512 * megabyte
)

// body writes an input that is never held whole, since a child's peak memory
// starts from that of the test.
type body func(w io.Writer)

// repeating is start, then middle until there are about size bytes, then end.
func repeating(start, middle string, size int, end string) body {
	return func(w io.Writer) {
		buffered := bufio.NewWriterSize(w, 1<<16)
		group := max(1, 4096/len(middle))
		piece, times := strings.Repeat(middle, group), size/len(middle)
		_, err := buffered.WriteString(start + strings.Repeat(middle, times%group))
		for i := 0; i < times/group && err == nil; i++ {
			_, err = buffered.WriteString(piece)
		}
		_, _ = buffered.WriteString(end) // decant hangs up on what it refuses
		_ = buffered.Flush()
	}
}

func joined(parts ...body) body {
	return func(w io.Writer) {
		for _, part := range parts {
			part(w)
		}
	}
}

func literally(text string) body { return func(w io.Writer) { _, _ = io.WriteString(w, text) } }

// gzipped packs b once, and sends that as the given number of members.
func (b body) gzipped(members int) body {
	return func(w io.Writer) {
		var packed strings.Builder
		packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // a valid level
		b(packer)
		_ = packer.Close() // memory does not fail
		_, _ = io.WriteString(w, strings.Repeat(packed.String(), members))
	}
}

func (b body) zipped(entries int) body {
	return func(w io.Writer) {
		archive := zip.NewWriter(w)
		for i := range entries {
			if entry, err := archive.Create(fmt.Sprint(i)); err == nil {
				b(entry)
			}
		}
		_ = archive.Close() // decant reports an archive that is cut off
	}
}

// workbook has a header "id" above rows, which can point into texts. It is stored unpacked, so as to be no bomb.
func workbook(texts, rows body) body {
	const link = `<Relationship Id="%[1]s" Type="/%[1]s" Target="%[1]s"/>`
	return func(w io.Writer) {
		archive := zip.NewWriter(w)
		for name, part := range map[string]body{
			"_rels/.rels":               literally("<r>" + fmt.Sprintf(link, "officeDocument") + "</r>"),
			"_rels/officeDocument.rels": literally("<r>" + fmt.Sprintf(link, "worksheet") + fmt.Sprintf(link, "sharedStrings") + "</r>"),
			"officeDocument":            literally(`<workbook><sheets><sheet name="a" id="worksheet"/></sheets></workbook>`),
			"sharedStrings":             joined(literally("<sst><si><t>id</t></si>"), texts, literally("</sst>")),
			"worksheet":                 joined(literally(`<worksheet><sheetData><row><c t="s"><v>0</v></c></row>`), rows, literally("</sheetData></worksheet>")),
		} {
			if entry, err := archive.CreateHeader(&zip.FileHeader{Name: name}); err == nil {
				part(entry)
			}
		}
		_ = archive.Close() // decant reports an archive that is cut off
	}
}

// memoryCase is an input that loads as rows, or is refused with a message.
type memoryCase struct {
	name          string
	source, table string // arguments
	body          body
	gzipEncoded   bool
	file          bool
	rows          int
	refusal       string
	thorough      bool // runs only with DECANT_TEST_MEMORY=all
}

func memoryCases() []memoryCase {
	const (
		xml      = "format = \"xml\"\nrecords = \"/r/o\"\n"
		csv      = "format = \"csv\"\n"
		ndjson   = "format = \"ndjson\"\n"
		stream   = "stream = true\n"
		parallel = "for_each = [1, 2, 3, 4]\nparallelism = 4\n"
		id       = "column \"id\" {}\n"
		long     = id + `column "a" { type = "NVARCHAR(MAX)" }`
		raw      = "rows = \"$\"\ncolumn \"a\" {\npath = \"@\"\ntype = \"NVARCHAR(MAX)\"\n}"
		flat     = id + `column "a" { path = "a[*]" }`
	)
	wide := "rows = \"a[*]\"\n"
	for i := range 20 {
		wide += fmt.Sprintf("column \"c%d\" {}\n", i)
	}
	filler := strings.Repeat("x", 182)
	json := func(size int) body { return repeating("[", `{"id":1,"note":"`+filler[1:]+`"},`, size, `{"id":2}]`) }
	orders := func(size int) body {
		return repeating("<r>", `<o k="1"><id>1</id><a>1</a><b>2</b><c>3</c><d>4</d><n>`+filler[:38]+`</n></o>`, size, "</r>")
	}
	bomb := repeating("", " ", 20*megabyte, "").gzipped(100)
	cell := repeating("1,", "x", 60*megabyte, "\n")
	text := func(size int) body { return repeating(`{"id":1,"a":"\n`, "x", size, `"}`) }
	manyRows := repeating(`[{"id":1,"a":[`, "1,", 1_800_000-2, "1]}]")
	manyElements := repeating("<o><id>1</id>", "<a>1</a>", 8*999_000, "</o>")
	const xlsx, sheetRow = "format = \"xlsx\"\n", `<row><c t="s"><v>1</v></c></row>`
	texts := func(size int) body { return repeating("", "<si><t>"+filler[:33]+"</t></si>", size, "") }
	return []memoryCase{
		{name: "gzip encoding of 2 GB", table: id, body: bomb, gzipEncoded: true, refusal: "max_response_size"},
		{name: "XML record of 10 MB of elements", source: xml, table: id, body: repeating("<r><o>", "<a/>", 10*megabyte, "</o></r>"), refusal: "2,000,000"},
		{name: "record of 900,000 rows", table: flat, body: manyRows, rows: 900_000},
		{name: "140 MB of JSON", table: id, body: json(140 * megabyte), rows: 700_001},
		{name: "CSV cell of 60 MB", source: csv, table: long, body: joined(literally("id,a\n"), cell), rows: 1},

		{thorough: true, name: "workbook with 130 MB of texts", file: true, source: xlsx, table: id, body: workbook(texts(130*megabyte), repeating("", sheetRow, len(sheetRow)*megabyte, "")), rows: megabyte},
		{thorough: true, name: "workbook with 140 MB of texts", source: xlsx, table: id, body: workbook(texts(140*megabyte), literally(sheetRow)), refusal: "128 MiB"},
		{thorough: true, name: "100 MB of XML", source: xml, table: id, body: orders(100 * megabyte), rows: megabyte},
		{thorough: true, name: "100 MB of XML with a column outside", source: xml, table: id + `column "v" { path = "../@v" }`, body: orders(100 * megabyte), rows: megabyte},
		{thorough: true, name: "60 MB of JSON in a string, in parallel", source: parallel + `unwrap = "$.d"`, table: id, body: repeating(`{"d":"[`, `{\"id\":1,\"n\":\"`+strings.Repeat("x", 9978)+`\"},`, 60*megabyte, `{}]"}`), rows: 4 * 6001},
		{thorough: true, name: "60 MB of XML in a string, in parallel", source: xml + parallel + `unwrap = "/s"`, table: id, body: repeating("<s>&lt;r>", "&lt;o>&lt;id>1&lt;/id>"+strings.Repeat("x", 9971)+"&lt;/o>", 60*megabyte, "&lt;/r></s>"), rows: 4 * 6000},
		{thorough: true, name: "250 MB in a string", source: `unwrap = "$.a"`, table: id, body: text(250 * megabyte), refusal: "64 MiB"},
		{thorough: true, name: "gzip file of 2 GB", file: true, source: "compression = \"gzip\"\nstream = false", table: id, body: bomb, refusal: "max_response_size"},
		{thorough: true, name: "gzip of 2 GB in parallel", source: parallel + `compression = "gzip"`, table: id, body: bomb, refusal: "max_response_size"},
		{thorough: true, name: "zip of 300 MB", source: `compression = "zip"`, table: id, body: json(3 * megabyte).zipped(100), refusal: "max_response_size"},
		{thorough: true, name: "zip of 200 XML entries", source: xml + `compression = "zip"`, table: id, body: repeating("<r><o><id>1</id>", "<a/>", 100_000, "</o></r>").zipped(200), rows: 200},
		{thorough: true, name: "265 MB of JSON in parallel", source: parallel, table: id, body: repeating("[", `{"id":1,"n":"`+strings.Repeat("x", 9984)+`"},`, 265*megabyte, "{}]"), rows: 4 * 26_501},
		{thorough: true, name: "265 MB of JSON with a text of 60 MB", table: long, body: joined(literally("["), text(60*megabyte), repeating("", `,{"n":"`+strings.Repeat("x", 9991)+`"}`, 205*megabyte, "]")), rows: 20_501},
		{thorough: true, name: "265 MB of UTF-16", source: ndjson, table: id, body: repeating("\xff\xfe", "{\x00}\x00"+strings.Repeat(" \x00", 4997)+"\n\x00", 265*megabyte, ""), rows: 26_500},
		{thorough: true, name: "text that trebles as UTF-8", source: csv + `encoding = "windows-1252"`, table: id, body: repeating("id\n", strings.Repeat("\x80", 99)+"\n", 200*megabyte, ""), refusal: "as UTF-8"},
		{thorough: true, name: "whole document of 60 MB", table: raw, body: json(60 * megabyte), rows: 1},
		{thorough: true, name: "whole document of 200 MB", table: raw, body: json(200 * megabyte), refusal: "64 MiB"},
		{thorough: true, name: "NDJSON lines of 60 MB in parallel", source: ndjson + stream + parallel, table: long, body: text(60 * megabyte), rows: 4},
		{thorough: true, name: "endless NDJSON line", file: true, source: ndjson, table: long, body: text(100 * megabyte), refusal: "64 MiB"},
		{thorough: true, name: "JSON records of 60 MB, streamed", source: stream, table: long, body: joined(literally("["), text(60*megabyte), literally(","), text(60*megabyte), literally(","), text(60*megabyte), literally("]")), rows: 3},
		{thorough: true, name: "CSV cells of 60 MB", source: csv, table: long, body: joined(literally("id,a\n"), cell, cell, cell, cell), rows: 4},
		{thorough: true, name: "CSV file with a quoted cell of 60 MB", file: true, source: csv, table: `column "a" { type = "NVARCHAR(MAX)" }`, body: repeating("a\n\"", "x", 60*megabyte, "\"\n"), rows: 1},
		{thorough: true, name: "XML text of 60 MB", file: true, source: xml, table: long, body: repeating("<r><o><id>1</id><a>&amp;", "x", 60*megabyte, "</a></o></r>"), rows: 1},
		{thorough: true, name: "XML text of 250 MB", source: xml, table: long, body: repeating("<r><o><a>", "x", 250*megabyte, "</a></o></r>"), refusal: "64 MiB"},
		{thorough: true, name: "XML tag of 60 MB", source: xml, table: id, body: repeating("<r><o", ` a=""`, 60*megabyte, "/></r>"), refusal: "2,000,000"},
		{thorough: true, name: "XML records of 999,000 rows", file: true, source: xml, table: flat, body: joined(literally("<r>"), manyElements, manyElements, literally("</r>")), rows: 2 * 999_000},
		{thorough: true, name: "XML record of 999,000 rows, not streamed", source: xml, table: flat, body: joined(literally("<r>"), manyElements, literally("</r>")), rows: 999_000},
		{thorough: true, name: "XML record of 7 MB of elements in parallel", source: xml + parallel, table: id, body: repeating("<r><o><id>1</id>", "<a/>", 7*megabyte, "</o></r>"), rows: 4},
		{thorough: true, name: "record of 900,000 wide rows", table: wide, body: repeating(`[{"a":[`, `{"c0":1},`, 9*899_999, `{}]}]`), rows: 900_000},
		{thorough: true, name: "records of 900,000 rows in parallel", source: parallel, table: flat, body: manyRows, rows: 3_600_000},
		{thorough: true, name: "record of 30 million rows", table: flat, body: repeating(`[{"id":1,"a":[`, "1,", 60*megabyte, "1]}]"), refusal: "1,000,000 rows"},
	}
}

func TestLargeInputsStayWithin512MB(t *testing.T) {
	for _, c := range memoryCases() {
		t.Run(c.name, func(t *testing.T) {
			if testing.Short() || c.thorough && os.Getenv("DECANT_TEST_MEMORY") != "all" {
				t.Skip("slow; set DECANT_TEST_MEMORY=all, without -short")
			}
			dir := projectWith(t, fmt.Sprintf("%s\n%s\n}\ntable \"t\" {\nsource = source.s\n%s\n}\n", c.beginSource(t), c.source, c.table))
			apply := startDecant(t, dir, "apply", "-auto-approve")
			if c.refusal != "" {
				apply.ends(1, c.refusal)
			} else {
				apply.ends(0)
			}
			peak := apply.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss * 1024
			t.Logf("peak resident memory: %d MB", peak/megabyte)
			if peak > mostMemory {
				t.Errorf("that is more than %d MB", mostMemory/megabyte)
			}
			startDecant(t, dir, "query", "-csv", "SELECT COUNT(*) AS n FROM t").ends(0, fmt.Sprintf("n\n%d\n", c.rows))
		})
	}
}

// beginSource serves or saves the body, and opens the block of a source that reads it.
func (c memoryCase) beginSource(t *testing.T) string {
	if c.file {
		file, err := os.Create(filepath.Join(t.TempDir(), "input"))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		c.body(file)
		return fmt.Sprintf("source \"file\" \"s\" {\npath = %q", file.Name())
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		if c.gzipEncoded {
			w.Header().Set("Content-Encoding", "gzip")
		}
		c.body(w)
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("source \"http\" \"s\" {\nurl = %q", server.URL)
}

package config

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/hcltext"
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/paging"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// HCL returns the file, laid out as Format would.
func (d *Draft) HCL() []byte {
	var parts []string
	if len(d.Comments) > 0 {
		parts = append(parts, strings.Join(each.Map(d.Comments, commentLine), ""))
	}
	if d.Source != nil {
		if d.Source.More.DeclaresBase {
			parts = append(parts, d.Source.localsBlock())
		}
		if d.Source.Auth != nil {
			parts = append(parts, d.Source.Auth.block())
		}
		parts = append(parts, d.Source.block(d.Label))
	}
	for _, table := range d.Tables {
		if other := d.Others[table.Source]; other != nil {
			parts = append(parts, other.block(table.Source))
		}
		parts = append(parts, table.block(cmp.Or(table.Source, d.Label)))
	}
	return hclwrite.Format([]byte(strings.Join(parts, "\n")))
}

// HCL returns the block alone, to be pasted into a table.
func (c DraftColumn) HCL() string { return string(hclwrite.Format([]byte(c.block()))) }

func (a *DraftAuth) block() string {
	var b draftBody
	if a.UsernameEnv != "" {
		b.set("username", envCall(a.UsernameEnv))
	}
	b.Text("header", a.Header)
	b.Text("query", a.Query)
	for _, argument := range cmp.Or(language.Find(auth.Kinds, a.Kind), &auth.Kind{}).Arguments {
		if argument.Type == language.Secret || argument.Type == language.Password {
			b.set(argument.Name, envCall(a.Env))
			break
		}
	}
	return b.block("auth", a.Kind, a.Label)
}

func (s *DraftSource) block(label string) string {
	var b draftBody
	if s.URL != "" {
		b.set("url", s.urlExpression())
	}
	b.Text("path", s.Path)
	b.Text("method", s.More.Method)
	b.params("query", s.Query, cursorParam(s.More.Cursor))
	b.params("headers", s.Headers, "")
	if s.Auth != nil {
		b.set("auth", hcltext.Reference("auth", s.Auth.Label))
	} else if s.More.Auth != "" {
		b.set("auth", hcltext.Reference("auth", s.More.Auth))
	}
	if s.Database != "" {
		b.set("database", hcltext.Reference("database", s.Database))
	}
	if s.Format.Format != format.JSON {
		b.Text("format", string(s.Format.Format))
	}
	b.Text("compression", s.Format.Compression)
	b.Text("encoding", s.Format.Encoding)
	b.Text("sheet", s.Format.Sheet)
	b.Path("unwrap", s.Format.Unwrap)
	b.Path("records", s.Format.Records)
	b.Text("on_incomplete", s.OnIncomplete)
	if s.More.IgnoreStatus != 0 {
		b.set("ignore_status", fmt.Sprintf("[%d]", s.More.IgnoreStatus))
	}
	if s.More.Body != nil {
		b.blocks = append(b.blocks, bodyBlock(s.More.Body))
	}
	if s.More.Control != nil {
		b.blocks = append(b.blocks, controlBlock(s.More.Control))
	}
	if table := csvBody(s.Format); len(table.arguments) > 0 {
		b.blocks = append(b.blocks, table.block("csv"))
	}
	if s.Pagination != nil {
		b.blocks = append(b.blocks, paginationBlock(s.Pagination))
	}
	if s.More.Cursor != nil {
		b.blocks = append(b.blocks, cursorBlock(s.More.Cursor))
	}
	if s.URL == "" {
		return b.block("source", "file", label)
	}
	return b.block("source", "http", label)
}

func csvBody(o format.Options) (b draftBody) {
	if o.Header != nil {
		b.set("header", strconv.FormatBool(*o.Header))
	}
	if o.SkipRows > 0 {
		b.Number("skip_rows", o.SkipRows)
	}
	if o.SkipFooter != nil {
		b.Number("skip_footer", *o.SkipFooter)
	}
	if o.Quote != nil {
		b.set("quote", hcltext.Quote(strings.TrimPrefix(string(*o.Quote), "\x00")))
	}
	return b
}

func paginationBlock(p *providers.Pagination) string {
	var b draftBody
	if draft := paging.KindOf(p).Draft; draft != nil {
		draft(p, &b)
	}
	if p.In == "body" {
		b.Text("in", p.In)
	}
	if p.EndStatus != 0 {
		b.Number("end_status", p.EndStatus)
	}
	if p.StopAt.EmptyPage {
		b.list("stop_at", []string{"empty_page"})
	}
	if p.StopWhen != nil {
		var stop draftBody
		stop.Path("path", p.StopWhen.Path)
		stop.Text("equals", p.StopWhen.Equals[0])
		b.blocks = append(b.blocks, stop.block("stop_when"))
	}
	return b.block("pagination", p.Kind)
}

func (t *DraftTable) block(source string) string {
	var b draftBody
	if t.Parent == nil {
		b.set("source", hcltext.Reference("source", source))
	} else {
		b.set("parent", hcltext.Reference("table", t.Parent.Label))
	}
	b.Text("schema", t.Existing.Schema)
	b.Text("name", t.Existing.Name)
	b.list("parent_key", t.ParentKey)
	b.Text("rows", t.Rows)
	b.Text("mode", string(t.Mode))
	b.list("key", t.Key)
	b.Text("on_missing", t.OnMissing)
	if t.MinRows > 0 {
		b.Number("min_rows", t.MinRows)
	}
	b.Text("max_deleted", t.MaxDeleted)
	if t.Existing.IsUnmanaged {
		b.set("managed", "false")
	} else if t.Existing.Name != "" {
		b.set("prevent_destroy", "true")
	}
	if t.RejectBadRows {
		b.Text("on_bad_row", "reject")
	}
	b.blocks = append(each.Map(t.Columns, DraftColumn.block), each.Map(t.Checks, DraftCheck.block)...)
	return commentLine(t.Comment) + b.block("table", t.Label)
}

func (c DraftCheck) block() string {
	var b draftBody
	value := "field(" + hcltext.Quote(c.Path) + ")"
	if c.IsList {
		value = `join(",", ` + value + ")"
	}
	b.set("condition", value+" == "+hcltext.Quote(c.Equals))
	b.Text("error_message", c.Message)
	if c.Warns {
		b.Text("severity", "warning")
	}
	return "\n" + b.block("check", c.Label)
}

func (c DraftColumn) block() string {
	var b draftBody
	b.Text("type", c.Type.String())
	if c.NotNull {
		b.set("nullable", "false")
	}
	b.Text("collation", c.Collation)
	b.Text("path", c.Path)
	if c.Value[0] != "" {
		b.set("value", hcltext.Reference(c.Value[0], c.Value[1]))
	}
	if c.Collect {
		b.set("collect", "true")
	}
	b.Text("format", c.Spelling.Format)
	b.Text("decimal_separator", c.Spelling.DecimalSeparator)
	return commentLine(c.Comment) + b.block("column", c.Name)
}

// draftBody gathers the inside of any block, and is the paging.Writer. Empty values
// are left out. It keeps text, as hclwrite's own blocks cannot stand on one line.
type draftBody struct{ arguments, blocks []string }

func (b *draftBody) set(name, expression string) {
	b.arguments = append(b.arguments, name+" = "+expression)
}

func (b *draftBody) Text(name, value string) {
	if value != "" {
		b.set(name, hcltext.Quote(value))
	}
}

func (b *draftBody) Number(name string, value int) { b.set(name, strconv.Itoa(value)) }

func (b *draftBody) Path(name string, p *format.Path) {
	if p != nil {
		b.Text(name, p.String())
	}
}

func (b *draftBody) list(name string, values []string) {
	if len(values) > 0 {
		b.set(name, "["+strings.Join(each.Map(values, hcltext.Quote), ", ")+"]")
	}
}

// params ends with a line that is written already.
func (b *draftBody) params(name string, params []DraftParam, last string) {
	var lines strings.Builder
	for _, p := range params {
		value := hcltext.Quote(p.Value)
		if p.Env != "" {
			value = envCall(p.Env)
		}
		fmt.Fprintf(&lines, "%s = %s\n", hcltext.Quote(p.Name), value)
	}
	lines.WriteString(last)
	if text := lines.String(); strings.Count(text, "\n") == 1 {
		b.set(name, "{ "+strings.TrimSpace(text)+" }")
	} else if text != "" {
		b.set(name, "{\n"+text+"}")
	}
}

func (b *draftBody) block(kind string, labels ...string) string {
	head := kind + " " + strings.Join(each.Map(labels, hcltext.Quote), " ")
	if len(b.arguments) == 1 && len(b.blocks) == 0 {
		return head + " { " + b.arguments[0] + " }\n"
	}
	inside := strings.Join(b.arguments, "\n") + "\n"
	if len(b.blocks) > 0 {
		inside += "\n" + strings.Join(b.blocks, "")
	}
	return head + " {\n" + inside + "}\n"
}

func envCall(name string) string {
	if name == "" {
		return `""`
	}
	return "env(" + hcltext.Quote(name) + ")"
}

// commentLine keeps text on one line, whatever an API put in it.
func commentLine(text string) string {
	if text == "" {
		return ""
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
	return "# " + strings.Join(words, " ") + "\n"
}

package config

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers/format"
)

func (s *sourceBlock) readFormat() {
	o := &s.Format
	*o = format.Options{
		Format:          format.Name(s.Text("format")),
		RecordsOptional: s.Flag("records_optional"),
		Encoding:        s.Text("encoding"),
		Compression:     s.Text("compression"),
		Entries:         s.Text("entries"),
		Stream:          s.Flag("stream"),
		MaxSize:         s.size("max_response_size"),
	}.WithOwn(s.Own(language.OwnNames...))
	isText := !o.Format.Notation().Binary
	if namespaces := s.Pairs("namespaces"); namespaces != nil {
		o.Namespaces = map[string]string{}
		for _, namespace := range namespaces {
			o.Namespaces[namespace.Name] = namespace.Value
		}
	}
	if b := s.nested("csv"); b != nil {
		b.readCSV(o)
		b.OnlyWith(isText, `with format = "csv"`, "delimiter", "quote")
	}
	s.readUnwrap()
	if s.Sure("format") {
		for _, name := range format.Names() {
			s.refuseArgumentsOf(format.Name(name))
		}
	}
	s.OnlyWith(o.Compression != "gzip", `to a zip archive, and compression is "gzip"`, "entries")
	s.OnlyWith(isText, fmt.Sprintf("to text, and format %q is none", o.Format), "encoding")
	s.check("encoding", format.Options{Format: format.JSON, Encoding: o.Encoding}.Check())
	s.check("entries", format.Options{Format: format.JSON, Entries: o.Entries}.Check())
	if s.Sure("format", "namespaces") {
		s.documents = o
	}
	o.Records = s.Path("records")
	s.foreign = s.envelopeFormat()
}

// refuseArgumentsOf reports those that only another format takes.
func (s *sourceBlock) refuseArgumentsOf(other format.Name) {
	o := s.Format
	for _, own := range language.OnlyIn(other) {
		isBlock := s.schema.Argument(own) == nil
		// A job's steps have formats of their own, and share the source's arguments.
		applies := slices.Contains(language.OnlyIn(o.Format), own) || !isBlock && (s.Has("start") || s.Has("poll"))
		applies = applies || own == "csv" && o.Format.Traits().Paths == format.Headers // the layout of any table
		applies = applies || o.Unwrap != nil && o.Unwrap.Foreign() == other
		s.OnlyWith(applies, fmt.Sprintf("with format = %q", other), own)
		if !applies && isBlock && s.Has(own) {
			s.unsure["format"] = true // likely forgotten, and then no path would parse
		}
	}
}

func (b *block) readCSV(o *format.Options) {
	switch delimiter := b.Text("delimiter"); {
	case delimiter == "tab":
		o.Delimiter = '\t'
	case utf8.RuneCountInString(delimiter) > 1 || delimiter == `"` || delimiter == "\n" || delimiter == "\r":
		b.Invalid("delimiter", `This must be one character, such as ";" or "\t", and not a quote or line break.`)
	case delimiter != "":
		o.Delimiter, _ = utf8.DecodeRuneInString(delimiter)
	}
	header := b.Flag("header")
	if b.Has("header") && b.Sure("header") {
		o.Header = &header
	}
	o.SkipRows = b.Integer("skip_rows")
	if footer := b.Integer("skip_footer"); b.Has("skip_footer") {
		o.SkipFooter = &footer
	}
	text := b.Text("quote")
	if !b.Has("quote") {
		return
	}
	o.Quote = new(rune)
	if text != "" {
		*o.Quote = rune(text[0])
	}
	if len(text) > 1 || (format.Options{Delimiter: o.Delimiter, Quote: o.Quote}).Check() != nil {
		b.Invalid("quote", `This must be one ASCII character that is no delimiter, such as "'", or "" for a file without quoting.`)
		o.Quote = nil
	}
}

// completeFormat hands the format its fields, checks what it is asked to find,
// and has files stream where they can.
func (s *sourceBlock) completeFormat() {
	o := &s.Format
	projections := s.Projections()
	for _, projection := range projections {
		for _, field := range projection.Fields {
			o.Fields = append(o.Fields, field.Path)
		}
	}
	if s.Cursor != nil && s.Cursor.Type == tokenCursor {
		o.Lookups = withoutNil(append(o.Lookups, s.Cursor.Path))
	}
	o.KeepsRagged = slices.ContainsFunc(s.Tables, func(t *Table) bool { return t.IsRejects })
	if s.HTTP != nil {
		o.Conditions = web.Conditions(s.HTTP)
	}
	if s.documents == nil || !s.Sure("records", "encoding", "entries") {
		return
	}

	culprit := "records"
	if o.Stream {
		culprit = "stream"
	}
	if s.check(culprit, o.Check()) {
		for _, t := range s.tableBlocks {
			t.checkShape(*o)
		}
	}
	if s.failed() {
		return
	}
	selector, err := o.NewSelector(projections)
	if err != nil {
		return // checkShape has said why
	}
	*o = o.ReadBy(selector)
	if s.ListsFiles() && !s.Has("stream") && !s.Has("max_response_size") {
		o.Stream = len(s.tableBlocks) > 0 && selector.Streamable()
	}
}

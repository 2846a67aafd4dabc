package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/providers/format/internal/decode"
	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/limit"
)

// Options say how to read a source's bytes.
type Options struct {
	Format          Name
	Records         *Path // nil: the format's default
	RecordsOptional bool
	Unwrap          *Path // a foreign one, to the text that is the document
	Encoding        string
	Compression     string // "gzip", "zip" or empty
	Entries         string // a glob over a zip archive
	Delimiter       rune   // CSV; 0 finds it
	Header          *bool  // CSV and XLSX; nil finds it
	SkipRows        int    // CSV and XLSX
	SkipFooter      *int   // CSV and XLSX: how many of the last lines with content are no records; nil is none
	KeepsRagged     bool   // CSV: a line of another width is a record with a Flaw, and no error
	Quote           *rune  // CSV; nil is ", and 0 turns quoting off
	Sheet           string // XLSX; empty finds it
	Namespaces      map[string]string
	Stream          bool
	MaxSize         int64 // bytes after decompression, without Stream; 0 is no limit
	Head            int64 // Text; above 0, the document is only its first bytes, to tell its format by

	// Fields are the tables' paths into a record. A CSV header is found by them.
	Fields []*Path
	// Lookups are the paths that Document.Lookup will be asked for. A stream
	// keeps their values as they pass.
	Lookups []*Path
	// Conditions are those that Document.Find will be asked for, likewise.
	Conditions []Condition

	own    own.Arguments // see description.arguments
	readBy *Selector
}

// ReadBy returns o for documents that s will read. Only its paths can tell a
// lone record from an object of records, which Count and Listed need to know.
func (o Options) ReadBy(s *Selector) Options {
	o.readBy = s
	return o
}

// WithOwn returns o with the values of the arguments that the formats declare. It is of no use outside this module.
// Every format decodes them, because the steps of a job may be in any.
func (o Options) WithOwn(values *own.Arguments) Options {
	o.own = *values
	for _, about := range descriptions {
		if about.decode != nil {
			about.decode(&o)
		}
	}
	return o
}

func (o Options) about() *description { return o.Format.about() }

// Check refuses an unknown encoding, a bad glob, and a Records or Lookups path
// that a stream cannot follow.
func (o Options) Check() error {
	if err := decode.CheckEncoding(cmp.Or(o.Encoding, decode.UTF8)); err != nil {
		return err
	}
	switch {
	case o.Format != "" && !slices.Contains(Names(), string(o.Format)):
		return fmt.Errorf("unknown format %q; use %s", o.Format, suggest.List(Names(), "or"))
	case !slices.Contains([]string{"", "gzip", "zip"}, o.Compression):
		return fmt.Errorf("unknown compression %q; use gzip or zip", o.Compression)
	case !doublestar.ValidatePattern(o.Entries):
		return fmt.Errorf("`entries` = %q is not a valid glob, like \"*.csv\"", o.Entries)
	}
	if err := cmp.Or(o.checkCSV(), o.about().check(o)); err != nil {
		return err
	}
	switch {
	case o.Records != nil && o.Records.route.Up > 0:
		return errors.New("`records` cannot step out of the document with ../")
	case o.Unwrap != nil && slices.ContainsFunc(o.Unwrap.json, func(s jsonpath.Step) bool { return s.Many() }):
		return errors.New("`unwrap` must lead to one text, so it cannot have a wildcard or a filter")
	case o.Stream:
		return o.checkStream()
	}
	return nil
}

// checkStream refuses the records and lookups that a stream cannot follow.
func (o Options) checkStream() error {
	if o.Unwrap != nil {
		return needsWhole(o.Unwrap.String())
	}
	list := o.records()
	if err := o.about().streamFinds(list); err != nil {
		return fmt.Errorf("`records` = %q cannot be streamed: %w", list.path, err)
	}
	for _, q := range o.questions() {
		if !o.about().streamAnswers(list, q.Path) {
			return needsWhole(q.String())
		}
	}
	return nil
}

func needsWhole(path string) error { return fmt.Errorf("%s: %w", path, limit.ErrNeedsWhole) }

// Package format turns bytes into records, and follows paths into them.
package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/decant/decant/providers/format/internal/decode"
)

// Name is a format as a configuration spells it.
type Name string

// The formats.
const (
	JSON   Name = "json"
	NDJSON Name = "ndjson"
	XML    Name = "xml"
	CSV    Name = "csv"
	Text   Name = "text"
)

// Options say how to read a source's bytes.
type Options struct {
	Format          Name
	Records         *Path // nil: the format's default
	RecordsOptional bool
	Encoding        string
	Compression     string // "gzip", "zip" or empty
	Entries         string // a glob over a zip archive
	Delimiter       rune   // CSV; 0 finds it
	Header          *bool  // CSV; nil finds it
	SkipRows        int    // CSV
	Quote           *rune  // CSV; nil is ", and 0 turns quoting off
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

	readBy *Selector
}

// ReadBy returns o for documents that s will read. Only its paths can tell a
// lone record from an object of records, which Count and Listed need to know.
func (o Options) ReadBy(s *Selector) Options {
	o.readBy = s
	return o
}

func (o Options) format() Name { return cmp.Or(o.Format, JSON) }

// Check refuses an unknown encoding, a bad glob, and a Records or Lookups path
// that a stream cannot follow.
func (o Options) Check() error {
	if o.Encoding != "" {
		if err := decode.CheckEncoding(o.Encoding); err != nil {
			return err
		}
	}
	switch {
	case !slices.Contains([]Name{JSON, NDJSON, XML, CSV, Text}, o.format()):
		return fmt.Errorf("unknown format %q; use json, ndjson, xml, csv or text", o.Format)
	case !slices.Contains([]string{"", "gzip", "zip"}, o.Compression):
		return fmt.Errorf("unknown compression %q; use gzip or zip", o.Compression)
	case !doublestar.ValidatePattern(o.Entries):
		return fmt.Errorf("`entries` = %q is not a valid glob, like \"*.csv\"", o.Entries)
	case slices.Contains([]rune{'"', '\r', '\n', utf8.RuneError}, o.Delimiter):
		return fmt.Errorf("%q cannot be a CSV delimiter", o.Delimiter)
	case o.Quote != nil && (*o.Quote >= utf8.RuneSelf || *o.Quote != 0 && strings.ContainsRune(",;|\t\r\n "+string(o.Delimiter), *o.Quote)):
		return fmt.Errorf("%q cannot quote CSV fields", *o.Quote)
	case o.format() == CSV && slices.ContainsFunc(o.questions(), func(q question) bool { return q.isFilter() }):
		return errCSVFilter
	case o.Records == nil, o.format() == CSV && o.Records.isFilter():
	case o.format() == CSV:
		return errors.New("`records` has no meaning for format \"csv\", unless it picks lines, like \"$[?@.type == 'V']\"; remove it")
	case o.format() == Text:
		return fmt.Errorf("`records` has no meaning for format %q; remove it", o.Format)
	case o.Records.route.Up > 0:
		return errors.New("`records` cannot step out of the document with ../")
	}
	if o.Stream {
		return o.checkStream()
	}
	return nil
}

// Package format turns bytes into records, and follows paths into them.
package format

import (
	"io"
	"iter"

	"github.com/decant/decant/providers/schema"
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
	Namespaces      map[string]string
	Stream          bool
	MaxSize         int64 // bytes after decompression, without Stream

	// Fields are the tables' paths into a record. A CSV header is found by them.
	Fields []*Path
	// Lookups are the paths that Document.Lookup will be asked for. A stream
	// keeps their values as they pass.
	Lookups []*Path
}

// Check refuses an unknown encoding, a bad glob, and a Records or Lookups path
// that a stream cannot follow.
func (o Options) Check() error { panic("unbuilt") }

// Path is a compiled JSONPath, XPath, or CSV header or position.
type Path struct{}

// ParsePath compiles a path in the syntax of o.Format, with o.Namespaces.
// Whatever is not supported is an error.
func (o Options) ParsePath(text string) (*Path, error) { panic("unbuilt") }

// KeyPath is the path of one literal key, element or header.
func (o Options) KeyPath(key string) *Path { panic("unbuilt") }

func (p *Path) String() string { panic("unbuilt") }

// Shape is where a table's rows and columns are found, for CheckShape.
type Shape struct {
	Rows    []*Path // the rows path of each ancestor that has one, then the table's own
	Columns []*Path // without those that collect
	Collect []*Path
}

// ShapeError is a path of a Shape that cannot work, with the way out.
type ShapeError struct {
	Path   *Path
	Reason string
}

// CheckShape returns the paths that flatten the table into one row per
// element, and those that cannot work: sibling arrays, a step out of the
// document, or, when o.Stream is set, a need for the whole document.
func (o Options) CheckShape(s Shape) (flattening []*Path, mistakes []ShapeError) { panic("unbuilt") }

// Condition tests a value in a document or record, or a response header.
type Condition struct {
	Path   *Path
	Header string
	Equals []string // none: any value that is not null or empty
}

// Holds reports whether the value found at c's path or header satisfies it.
func (c Condition) Holds(found schema.Raw) bool { panic("unbuilt") }

// Input is one response body, file or stored text.
type Input struct {
	Body        io.Reader
	Name        string // a file's name, whose extension implies the compression
	ContentType string
}

// Open yields the documents of in: one, or one for each entry of an archive.
// Without o.Stream each is read and checked whole before it is yielded, and
// stays valid for good, on any goroutine. With it, a document is valid until
// the next. Errors of in.Body are wrapped; input that ends early wraps
// io.ErrUnexpectedEOF.
func Open(in Input, o Options) iter.Seq2[*Document, error] { panic("unbuilt") }

// Document is one parsed input.
type Document struct {
	Entry    string // its name in an archive
	Streamed bool
}

// Count is the number of records; of a streamed document, those read so far.
// A missing record list is reported here and by extraction, not by Open, so
// that conditions can be tested on an error sent with status 200.
func (d *Document) Count() (int, error) { panic("unbuilt") }

// Lookup returns the first value at p, from the document's root. A streamed
// document answers for Options.Lookups, and first reads past any records left.
func (d *Document) Lookup(p *Path) (schema.Raw, error) { panic("unbuilt") }

// Digest identifies the records read, to tell a repeated page from a new one.
func (d *Document) Digest() uint64 { panic("unbuilt") }

// Package format turns bytes into records, and follows paths into them.
package format

import (
	"io"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/own"
)

// Name is a format as a configuration writes it. The empty name is JSON.
type Name string

// The formats.
const (
	JSON   Name = "json"
	NDJSON Name = "ndjson"
	XML    Name = "xml"
	CSV    Name = "csv"
	XLSX   Name = "xlsx"
	Text   Name = "text"
)

// formats lists them all, the default first.
var formats = []format{jsonFormat{}, ndjsonFormat{}, xmlFormat{}, csvFormat{}, xlsxFormat{}, textFormat{}}

var descriptions = each.Map(formats, format.describe)

// format is one way of writing records.
type format interface {
	describe() description
	// contradicts reports whether head, the start of a document, is plainly in another format.
	contradicts(head string) bool
	open(in content, o Options) (reader, error)
}

type description struct {
	name Name
	Traits
	syntax
	resembles        func(head, label string) bool // see tree.Notation
	declaresEncoding bool                          // in its first bytes
	isBinary         bool                          // it is opened as a file, and not as text
	growth           int64                         // if it is parsed into a tree: up to how many times its text that takes

	arguments []own.Declaration // that it adds to a source, and finds in Options.own
	decode    func(*Options)    // for those that also have a field in Options
}

// Traits are what other packages need to know of a format.
type Traits struct {
	Paths      Syntax
	Argument   string // the argument or block of a source that only this format takes
	Streams    bool
	IsTree     bool // the records lie somewhere inside one value
	RootIsLine bool // to a path, $ is each line
	MayBeEmpty bool // a page can only say that it has no records by being empty
}

// content is a document in UTF-8, either held as text or arriving as a stream, or else the file of a binary format.
type content struct {
	text    string
	stream  io.Reader
	file    *io.SectionReader
	answers // what the stream is to keep as it passes
	start   *excerpt
}

// Names lists the formats, the default first.
func Names() []string {
	return each.Map(formats, func(f format) string { return string(f.describe().name) })
}

// Traits describes the format.
func (n Name) Traits() Traits { return n.about().Traits }

func (n Name) format() format      { return formats[n.index()] }
func (n Name) about() *description { return &descriptions[n.index()] }

// index gives the default for a name that Options.Check would refuse.
func (n Name) index() int {
	for i := range descriptions {
		if descriptions[i].name == n {
			return i
		}
	}
	return 0
}

package format

import (
	"strings"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/selector"
	"github.com/decant/decant/providers/format/internal/xmltree"
)

// Path is a compiled JSONPath, XPath, or CSV header or position.
type Path struct {
	route selector.Path
	json  []jsonpath.Step // also of CSV
	xml   *xmltree.Path

	foreign Name
}

func (p *Path) String() string { return p.route.Text }

// FromDocument reports whether the path begins at the document, rather than at a record.
func (p *Path) FromDocument() bool { return p.route.Absolute }

// IsWhole reports whether the path reads a row or document itself, as @ does,
// and so matches whatever that holds.
func (p *Path) IsWhole() bool { return len(p.route.Steps) == 0 || p.xml != nil && p.String() == "." }

// NamesNothing reports whether the path is whole, or has only wildcards. That
// it matches says nothing about what kind of document it is in.
func (p *Path) NamesNothing() bool { return strings.Trim(p.String(), "$@./*[] ") == "" }

// ParsePath compiles a path in the syntax of o.Format, with o.Namespaces.
// Whatever is not supported is an error.
func (o Options) ParsePath(text string) (*Path, error) { return o.about().parse(text, o.Namespaces) }

// ParseForeignPath compiles a path into a body that is in another format than o's
// documents, such as an error or an envelope. It finds nothing in any other.
func (o Options) ParseForeignPath(of Name, text string) (*Path, error) {
	o.Format = of
	p, err := o.ParsePath(text)
	if err == nil {
		p.foreign = of
	}
	return p, err
}

// Foreign is the format that ParseForeignPath was given, and empty for other paths.
func (p *Path) Foreign() Name { return p.foreign }

// KeyPath is the path of one literal key, element or header. In XML it finds
// an attribute where there is no such element, and in text the whole text.
func (o Options) KeyPath(key string) *Path { return o.about().key(key) }

// Syntax is a way of writing paths.
type Syntax uint8

// The syntaxes.
const (
	JSONPath Syntax = iota
	XPath
	Headers // a header, or a position from 1
	NoPaths // only the whole text
)

// syntax is the rules for the paths of one format or more.
type syntax interface {
	parse(text string, namespaces map[string]string) (*Path, error)
	key(name string) *Path
	// records returns the list at a path, which is nil for the default one.
	records(path *Path) recordList

	// check refuses records and lookups that mean nothing in the format, and
	// admit a path to a table's rows or to a field.
	check(o Options) error
	admit(o Options, p *Path, toRows bool) error

	// streamFinds refuses a list of records that a stream cannot follow.
	streamFinds(list recordList) error
	streamAnswers(list recordList, lookup *Path) bool
	// streamServes reports whether a stream may be able to follow p from a row
	// of t. What lies outside the record must also come before it, which only
	// the document can tell.
	streamServes(list recordList, t *selector.Table, p *Path) bool
}

// lenient is embedded in a syntax for the rules that it has no need of.
type lenient struct{}

func (lenient) check(Options) error                                  { return nil }
func (lenient) admit(Options, *Path, bool) error                     { return nil }
func (lenient) streamFinds(recordList) error                         { return nil }
func (lenient) streamAnswers(recordList, *Path) bool                 { return true }
func (lenient) streamServes(recordList, *selector.Table, *Path) bool { return true }

// recordList says where in a document one pass finds its records.
type recordList struct {
	path     *Path // nil: the format's default
	optional bool
	whole    bool            // the document is the one record
	steps    []jsonpath.Step // JSON and NDJSON
	depth    int             // how many repeating levels the steps have
}

// records is the source's own list.
func (o Options) records() recordList {
	if own := o.compiled(); own != nil {
		return own.list
	}
	list := o.about().records(o.Records)
	list.optional = o.RecordsOptional
	return list
}

// expected is, for each of l's steps, what s reads from the values that it selects.
func (l recordList) expected(s *selector.Selector) []jsonpath.Expected {
	all := make([]jsonpath.Expected, len(l.steps))
	level := 0
	for i := range l.steps {
		if l.steps[i].Many() {
			level++
			all[i] = s.Expected(level).Then(l.steps[i+1:])
		}
	}
	return all
}

// rowsAt is the list of a table whose rows path begins at the document.
func (o Options) rowsAt(rows *Path) recordList {
	if len(rows.route.Steps) == 0 {
		return recordList{whole: true}
	}
	o.Records, o.RecordsOptional = rows, true
	return o.records()
}

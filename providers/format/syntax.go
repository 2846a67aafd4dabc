package format

import "github.com/decant/decant/providers/format/internal/selector"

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

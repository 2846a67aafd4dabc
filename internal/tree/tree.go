// Package tree shows a document of any format as the same nodes and paths, for
// code that must look around in it before any path is known.
package tree

import (
	"iter"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/providers/schema"
)

// MaxDepth is how many levels of a document are worth looking into.
const MaxDepth = 64

// Kind says whether a Node holds others.
type Kind uint8

// The kinds.
const (
	Scalar Kind = iota
	Object
	Array
)

// Node is a value in a document. An XML element is an Object when it holds
// elements or attributes, whose names begin with @.
type Node struct {
	Name    string
	Kind    Kind
	Value   schema.Raw
	Members []Node // empty when Value is nested JSON, which Children reads on demand
	Size    int    // in bytes
}

// JSON reads as much of text as there is. Unlike the scanner of loads, gjson
// accepts a document that is cut short.
func JSON(text string) Node { return fromJSON("", gjson.Parse(text)) }

func fromJSON(name string, r gjson.Result) Node {
	n := Node{Name: name, Value: schema.Raw{Kind: schema.Nested, Text: r.Raw}, Size: len(r.Raw)}
	switch {
	case r.IsObject():
		n.Kind = Object
	case r.IsArray():
		n.Kind = Array
	case r.IsBool():
		n.Value.Kind = schema.Bool
	case r.Type == gjson.Number:
		n.Value.Kind = schema.Number
	case r.Type == gjson.String:
		n.Value = schema.Raw{Kind: schema.Text, Text: r.Str}
	default:
		n.Value = schema.Raw{Kind: schema.Null}
	}
	return n
}

// Children yields an object's members or an array's items.
func (n Node) Children() iter.Seq[Node] {
	if n.Value.Kind != schema.Nested {
		return slices.Values(n.Members)
	}
	return func(yield func(Node) bool) {
		gjson.Parse(n.Value.Text).ForEach(func(key, value gjson.Result) bool { return yield(fromJSON(key.Str, value)) })
	}
}

// Notation is what a format says about itself, so that its documents can be
// explored without knowing which format it is.
type Notation struct {
	// Resembles judges the start of a text, which is not empty. The label is
	// its file name and content type in lower case. The first format that matches
	// is taken, and nil matches nothing.
	Resembles func(head, label string) bool
	// Parse reads a record or a document, as far as it goes if it is cut short.
	Parse func(text string) Node
	// ReadPath reduces a path to its names. A filter, or a position that no Step has, counts as all items.
	ReadPath func(text string) (p Path, absolute bool)
	// Relative writes a path from a row, and Absolute one from the top of a document.
	Relative, Absolute func(Path) string
	// Pick is a fmt pattern for a path. Its operands are a list, the member and
	// the value that pick an item of it, and the member to read from that item.
	Pick string

	Enveloped bool // a document is one tree, with its records somewhere inside
	Elements  bool // the root has a name, and a list is a member that repeats
	Tabular   bool // records are flat, and their fields have a header or a position
	Untyped   bool // numbers are written as text is
	Verbatim  bool // a document is one text without fields
	Binary    bool // a document is no text

	Arguments []own.Declaration // that the format adds to a source
}

// A Step goes to the member called Name, or to what a JSONPath Selector selects.
type Step struct{ Name, Selector string }

// The steps that name no member.
var (
	EveryItem   = Step{Selector: "[*]"}
	AfterFirst  = Step{Selector: "[1:]"}
	LastItem    = Step{Selector: "[-1]"}
	EveryMember = Step{Selector: ".*"}
	Outward     = Step{Name: ".."}
)

// Item is the step to one item of an array, counted from 0.
func Item(index int) Step { return Step{Selector: "[" + strconv.Itoa(index) + "]"} }

// Many reports whether s can lead to several nodes.
func (s Step) Many() bool { return s == EveryItem || s == EveryMember || s == AfterFirst }

// leadsTo reports whether s selects the child that is at index among its parent's.
func (s Step) leadsTo(child Node, index int) bool {
	switch s {
	case Step{Name: s.Name}:
		return s.Name == child.Name
	case AfterFirst:
		return index > 0
	case EveryItem, EveryMember, LastItem:
		return true
	}
	return s == Item(index)
}

// Path leads from one node to others.
type Path []Step

// Then returns a longer path, and leaves p as it is.
func (p Path) Then(steps ...Step) Path { return slices.Concat(p, steps) }

// To is Then with the step to one member.
func (p Path) To(name string) Path { return p.Then(Step{Name: name}) }

// Names leaves out the selectors.
func (p Path) Names() []string {
	var names []string
	for _, s := range p {
		if s.Selector == "" {
			names = append(names, s.Name)
		}
	}
	return names
}

// Last returns the last name, if there is one.
func (p Path) Last() string {
	if names := p.Names(); len(names) > 0 {
		return names[len(names)-1]
	}
	return ""
}

// In yields the nodes at p below n. LastItem takes all children.
func (p Path) In(n Node) iter.Seq[Node] {
	return func(yield func(Node) bool) { p.follow(n, yield) }
}

func (p Path) follow(n Node, yield func(Node) bool) bool {
	if len(p) == 0 {
		return yield(n)
	}
	index := 0
	for child := range n.Children() {
		if p[0].leadsTo(child, index) && !p[1:].follow(child, yield) {
			return false
		}
		index++
	}
	return true
}

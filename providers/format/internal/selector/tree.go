// Package selector merges paths into one tree, matches each record against it
// in one walk, and reads the rows of several tables off the matches.
//
// Every step that can select several values begins a level. Each value it
// selects gets a frame, with one cell for each node of the tree down to the
// next such steps. A column is then just a frame and a place in it.
package selector

import (
	"slices"
	"sync"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/xmltree"
)

// Path is a path in any format.
type Path struct {
	Text     string
	Absolute bool
	Up       int // levels to step out first
	Steps    []Step
}

// Step is an XML step or else a JSON one. CSV uses a JSON name or index.
type Step struct {
	JSON jsonpath.Step
	XML  *xmltree.Step
}

// Many reports whether s can select several values.
func (s *Step) Many() bool { return s.XML != nil || s.JSON.Many() }

// flattens reports whether s makes a row of each value, when in a column.
func (s *Step) flattens() bool {
	if s.XML != nil {
		return s.XML.Flattens
	}
	return s.JSON.Kind == jsonpath.Wildcard || s.JSON.Kind == jsonpath.Slice
}

func (s *Step) same(other *Step) bool {
	if s.XML != nil {
		return s.XML.Text == other.XML.Text
	}
	a, b := &s.JSON, &other.JSON
	return a.Kind == b.Kind && a.Name == b.Name && a.From == b.From && a.To == b.To
}

// node is a place in the tree of paths.
type node struct {
	step Step
	path string // of the first field that passes here, for messages

	level *node // the nearest that begins a level, perhaps this one
	cell  int32 // where this node's value is in each frame of level
	list  int32 // if it begins a level: the cell, one level up, that heads the list of its frames
	width int32 // if it begins a level: the number of cells in each of its frames

	wanted  bool // a field ends here
	names   []*node
	buckets [][]*node // names, by hash
	others  []*node

	keyed     bool // a table reads the key of each of its values
	expecting sync.Once
	expects   jsonpath.Expected
}

func newLevel() *node {
	n := &node{width: 1}
	n.level = n
	return n
}

func (n *node) newCell() int32 {
	n.level.width++
	return n.level.width - 1
}

func (n *node) idle() bool { return !n.wanted && len(n.names) == 0 && len(n.others) == 0 }

// child returns the node that step leads to, adding it if it is new.
func (n *node) child(step Step, path string) *node {
	isName := step.XML == nil && step.JSON.Kind == jsonpath.Name
	// A row is known to be one element, so a step that begins at it means its members.
	step.JSON.Members = step.JSON.Members || n.level == n
	siblings := &n.others
	if isName {
		siblings = &n.names
	}
	for _, sibling := range *siblings {
		if sibling.step.same(&step) {
			sibling.step.JSON.Members = sibling.step.JSON.Members || step.JSON.Members
			return sibling
		}
	}
	child := &node{level: n.level, cell: n.newCell()}
	if step.Many() {
		list := child.cell
		child = newLevel()
		child.list = list
	}
	child.step, child.path = step, path
	*siblings = append(*siblings, child)
	if isName {
		n.index(child)
	}
	return child
}

func (n *node) index(added *node) {
	const sparseness = 4
	toPlace := []*node{added}
	if len(n.names)*sparseness > len(n.buckets) {
		n.buckets, toPlace = make([][]*node, max(len(n.buckets)*2, 2*sparseness)), n.names
	}
	for _, child := range toPlace {
		bucket := &n.buckets[hash(child.step.JSON.Name)&(len(n.buckets)-1)]
		*bucket = append(*bucket, child)
	}
}

// named finds the child for a member, if any path wants it.
func (n *node) named(name string) *node {
	if len(n.buckets) == 0 {
		return nil
	}
	for _, child := range n.buckets[hash(name)&(len(n.buckets)-1)] {
		if child.step.JSON.Name == name {
			return child
		}
	}
	return nil
}

// hash samples a name where field names tend to differ. A map would hash all of
// it, which makes BenchmarkOrders about 4% slower.
func hash(name string) int {
	n := len(name)
	if n < 2 {
		return n
	}
	return n*61 + int(name[0])*7 + int(name[n/2])*131 + int(name[n-2])*23 + int(name[n-1])
}

// Expected is what the paths read from each value of an outer level, of which
// the last is the record. No path may be added afterwards.
func (s *Selector) Expected(level int) jsonpath.Expected {
	if level >= len(s.outer) {
		return jsonpath.Expected{}
	}
	return s.outer[level].node.expected()
}

// ReadsKey notes that t reads the key of its innermost level.
func (t *Table) ReadsKey() { t.innermost.node.keyed = true }

func (n *node) expected() jsonpath.Expected {
	n.expecting.Do(func() {
		n.expects = jsonpath.Expected{Keyed: n.keyed, Whole: n.wanted || len(n.others) > 0}
		for _, name := range n.names {
			n.expects.Fields = name.addFields(n.expects.Fields, nil)
		}
	})
	return n.expects
}

// addFields adds each run of names that leads through n.
func (n *node) addFields(fields [][]jsonpath.Step, above []jsonpath.Step) [][]jsonpath.Step {
	here := append(slices.Clip(above), n.step.JSON)
	if len(n.names) == 0 || n.wanted {
		fields = append(fields, here)
	}
	for _, name := range n.names {
		fields = name.addFields(fields, here)
	}
	return fields
}

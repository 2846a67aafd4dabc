// Package jsonpath parses a subset of RFC 9535 and follows it through JSON
// text, in document order and with exact numbers.
package jsonpath

import (
	"math"

	"github.com/decant/decant/providers/format/internal/jsonscan"
)

// Kind is what a Step selects.
type Kind uint8

// The kinds of step. Those from Wildcard on can select several values.
const (
	Name Kind = iota
	Index
	Wildcard
	Slice
	Filter
	// Search is the .. before another step. It selects the value itself and the
	// containers at any depth inside it, wherever that step finds something.
	Search
	// Items is never written. It ends a path to records or rows that stops
	// short of a wildcard: an array's elements, nothing of null, else the value.
	Items
)

// Step is one selector of a path.
type Step struct {
	Kind     Kind
	Name     string // of a Filter, its text; of a Search, that of the next step
	From, To int    // an Index has only From
	// Members is set where an object is never taken for a lone element: on .*,
	// and after a Search.
	Members bool
	// Tested are the names that a Filter reads, each with those that follow it.
	Tested [][]Step
	// Typed is set on a Filter that does more than compare named fields with text.
	Typed bool
	test  predicate
	next  *Step // of a Search
}

// Many reports whether s can select several values.
func (s *Step) Many() bool { return s.Kind >= Wildcard }

// FromEnd reports whether s counts from the end of an array.
func (s *Step) FromEnd() bool { return s.From < 0 || s.To < 0 }

// Child is a member or element of a container.
type Child struct {
	Start, End int
	Index      int
	Key        string
	InObject   bool
}

// Admits reports whether s selects c by its place. A Filter has yet to see the
// value, and s must not count from the end.
func (s *Step) Admits(c Child) bool {
	switch s.Kind {
	case Name:
		return c.InObject && c.Key == s.Name
	case Index:
		return !c.InObject && c.Index == s.From
	case Slice:
		return !c.InObject && s.From <= c.Index && c.Index < s.To
	}
	return true
}

// Passes reports whether the value of a child that s admits is selected.
func (s *Step) Passes(value string) bool { return s.test == nil || s.test(value) }

// Each visits what s selects in the value at i, until visit returns false. Of
// members with one name, a Name selects the first.
func (s *Step) Each(t *jsonscan.Text, i int, visit func(Child) bool) bool {
	opener := t.S[i]
	if s.Kind == Items && opener != '[' {
		return opener == 'n' || visit(Child{Start: i, End: t.End(i)})
	}
	if opener != '[' && opener != '{' {
		return true
	}
	if s.Kind == Search {
		return s.search(t, Child{Start: i, End: t.End(i)}, visit)
	}
	step := *s
	if s.FromEnd() {
		step.From, step.To = s.bounds(t, i)
	}
	c := Child{InObject: opener == '{'}
	for i, more := t.Next(i, true); more; i, more = t.Next(c.End, false) {
		c.Start = i
		if c.InObject {
			c.Key, c.Start = t.Key(i)
		}
		c.End = t.End(c.Start)
		if step.Admits(c) && step.Passes(t.S[c.Start:c.End]) {
			if goOn := visit(c); !goOn || !s.Many() {
				return goOn
			}
		}
		c.Index++
	}
	return true
}

func (s *Step) search(t *jsonscan.Text, at Child, visit func(Child) bool) bool {
	findsNothing := s.next.Each(t, at.Start, func(Child) bool { return false })
	return (findsNothing || visit(at)) && everything.Each(t, at.Start, func(c Child) bool { return s.search(t, c, visit) })
}

// bounds counts From and To from the start of the array at i.
func (s *Step) bounds(t *jsonscan.Text, i int) (from, to int) {
	length := 0
	Members(t, i, func(Child) bool { length++; return true })
	from, to = s.From, s.To
	if from < 0 {
		from += length
	}
	if to < 0 {
		to += length
	}
	return from, to
}

var everything = Step{Kind: Wildcard}

// Members visits every member or element of the value at i, until visit returns false.
func Members(t *jsonscan.Text, i int, visit func(Child) bool) { everything.Each(t, i, visit) }

const toTheEnd = math.MaxInt

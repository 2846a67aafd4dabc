package jsonpath

import (
	"slices"

	"github.com/decant/decant/providers/format/internal/jsonscan"
)

// Expected is what paths read from each element of a list. Where an object
// stands in the list's place, it tells a lone element, as APIs made from XML
// send one, from an object of elements keyed by id.
type Expected struct {
	Fields [][]Step // the runs of names that paths begin with
	Whole  bool     // the element is also read otherwise than by name
	Keyed  bool     // its key is read
}

// Judge decides from an object's members, in order, whether it is a lone element.
type Judge struct {
	Expected

	own, inner int  // fields that the object has, and the most that one member has
	plain      bool // a member cannot be an element with fields
	members    int
	size       int
	filters    bool // the step is a filter, so an expected field with a plain value settles it
	settled    bool // the object is lone, whatever members follow
}

// Judge returns nil if s never takes an object for a lone element.
func (s *Step) Judge(e Expected) *Judge {
	switch {
	case s.Members:
		return nil
	case s.Kind == Wildcard:
	case s.Kind == Filter && len(s.Tested) > 0:
		e = Expected{Fields: slices.Concat(s.Tested, e.Fields), Keyed: e.Keyed}
	case s.Kind == Index && (s.From == 0 || s.From == -1), s.Kind == Slice && s.From <= 0 && s.To > 0:
		e.Whole = true // only an object with an expected field
	default:
		return nil
	}
	if len(e.Fields) == 0 {
		return nil
	}
	return &Judge{Expected: e, filters: s.Kind == Filter}
}

// Begin is shown a member before its value, which begins with opener, is read.
// It reports whether the judge needs to go on.
func (j *Judge) Begin(name string, opener byte) bool {
	if opener != '{' && opener != 'n' {
		j.plain = true
		isField := slices.ContainsFunc(j.Fields, func(field []Step) bool { return field[0].Name == name })
		// An array may be too large to read past.
		j.settled = isField && !j.Keyed && (j.filters || opener == '[')
	}
	return !j.settled
}

// End is shown the same member with its value, and reports the same. It stops
// early in an object that is plainly keyed, which a stream could not hold.
func (j *Judge) End(name, value string) bool {
	const enoughMembers, mostMembers, enoughBytes = 64, 10_000, 1 << 20
	inner := 0
	for _, field := range j.Fields {
		if field[0].Name == name && FirstIn(value, field[1:]) != "" {
			j.own++
		}
		if value[0] == '{' && FirstIn(value, field) != "" {
			inner++
		}
	}
	j.inner = max(j.inner, inner)
	j.members++
	j.size += len(value)
	looksKeyed := j.inner > 0 && j.inner >= j.own
	return j.members < mostMembers && (!looksKeyed || j.members < enoughMembers && j.size < enoughBytes)
}

// IsLone is the verdict on the members shown.
func (j *Judge) IsLone() bool {
	switch {
	case j.settled:
		return true
	case j.Keyed && (j.Whole || j.inner > 0 || j.own == 0):
		return false
	case j.own != j.inner:
		return j.own > j.inner
	}
	return j.plain && (j.own > 0 || !j.Whole)
}

// IsLone reports whether the value at i is an object that s should take for
// the one element of a list.
func (s *Step) IsLone(t *jsonscan.Text, i int, e Expected) bool {
	if t.S[i] != '{' {
		return false
	}
	j := s.Judge(e)
	if j == nil {
		return false
	}
	Members(t, i, func(c Child) bool { return j.Begin(c.Key, t.S[c.Start]) && j.End(c.Key, t.S[c.Start:c.End]) })
	return j.IsLone()
}

// IsNothing reports whether a value is one of those that APIs send in place of an empty list.
func IsNothing(value string) bool { return value == "null" || value == `""` || value == "false" }

// fieldOf returns the run of names that steps begin with, if there is one.
func fieldOf(steps []Step) [][]Step {
	end := 0
	for end < len(steps) && steps[end].Kind == Name {
		end++
	}
	if end == 0 {
		return nil
	}
	return [][]Step{steps[:end]}
}

// Then adds the steps that lead on from each element.
func (e Expected) Then(steps []Step) Expected {
	field := fieldOf(steps)
	return Expected{Fields: slices.Concat(field, e.Fields), Keyed: e.Keyed, Whole: e.Whole || len(steps) > 0 && field == nil}
}

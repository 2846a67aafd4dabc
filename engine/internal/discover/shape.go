package discover

import (
	"strings"

	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/schema"
)

// maxMembers bounds the memory spent on an object whose keys are data.
const maxMembers = 4000

// A shape is all the values met at one path.
type shape struct {
	name            string
	seen            int // nulls too
	filled          int
	example         string
	objects, arrays int
	repeats         bool // an XML element, within one parent
	members         []*shape
	byName          map[string]*shape
	item            *shape
	values          profile // of the scalars
	// The numbers of the last parents that had it at all, and had it filled.
	lastParent, lastFilled int
}

func (s *shape) add(n tree.Node, untyped bool, depth int) {
	s.seen++
	if n.Kind == tree.Scalar || untyped && n.Value.Kind == schema.Text {
		s.values.add(n.Value, s.name, untyped)
	}
	if s.example == "" && isFilled(n) {
		s.example = strings.Clone(n.Value.Text)
	}
	switch n.Kind {
	case tree.Object:
		s.objects++
	case tree.Array:
		s.arrays++
	}
	if n.Kind == tree.Scalar || depth == tree.MaxDepth {
		return
	}
	for child := range n.Children() {
		member := s.child(n.Kind, child.Name)
		if member == nil {
			continue
		}
		member.repeats = member.repeats || untyped && member.lastParent == s.seen
		if n.Kind == tree.Object && member.lastFilled != s.seen && isFilled(child) {
			member.filled++
			member.lastFilled = s.seen
		}
		member.lastParent = s.seen
		member.add(child, untyped, depth+1)
	}
}

func isFilled(n tree.Node) bool {
	if n.Value.Kind == schema.Nested {
		return len(strings.TrimSpace(n.Value.Text[1:])) > 1
	}
	return !n.Value.IsEmpty() || len(n.Members) > 0
}

func (s *shape) child(of tree.Kind, name string) *shape {
	if of == tree.Array {
		if s.item == nil {
			s.item = &shape{}
		}
		return s.item
	}
	member := s.byName[name]
	if member == nil && len(s.members) < maxMembers {
		if s.byName == nil {
			s.byName = map[string]*shape{}
		}
		member = &shape{name: strings.Clone(name)}
		s.byName[member.name], s.members = member, append(s.members, member)
	}
	return member
}

// isRecord reports whether the values are all objects, with something in them.
func (s *shape) isRecord() bool { return len(s.members) > 0 && s.arrays == 0 && s.values.filled == 0 }

// isMap reports whether an object's keys are data, so that new ones will keep coming.
func (s *shape) isMap() bool {
	const many, rarely = 50, 10
	dataKeys, uses := 0, 0
	for _, member := range s.members {
		uses += member.seen
		if countDigits(member.name)*2 > len(member.name) || isGUID(member.name) || strings.ContainsAny(member.name, "/") {
			dataKeys++
		}
	}
	return dataKeys*2 > len(s.members) || len(s.members) > many && uses*rarely < s.objects*len(s.members)
}

func countDigits(text string) (n int) {
	for _, r := range text {
		if '0' <= r && r <= '9' {
			n++
		}
	}
	return n
}

package discover

import (
	"strings"

	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// maxMembers bounds the memory spent on an object whose keys are data.
const maxMembers = 4000

// Survey sums up records without keeping them.
type Survey struct {
	format format.Name
	root   *shape
}

// NewSurvey starts a survey of records in one format.
func NewSurvey(f format.Name) *Survey { return &Survey{format: f, root: &shape{}} }

// Add takes in one record.
func (s *Survey) Add(record Node) { s.root.add(record, s.isUntyped(), 0) }

// Records is how many records were added.
func (s *Survey) Records() int { return s.root.seen }

// isUntyped reports whether the format writes numbers as it writes text.
func (s *Survey) isUntyped() bool { return s.format == format.CSV || s.format == format.XML }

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
	lastParent      int
	lastFilled      int
}

func (s *shape) add(n Node, untyped bool, depth int) {
	s.seen++
	if n.kind == scalar || untyped && n.value.Kind == schema.Text {
		s.values.add(n.value, s.name, untyped)
	}
	if s.example == "" && n.isFilled() {
		s.example = strings.Clone(n.value.Text)
	}
	switch n.kind {
	case object:
		s.objects++
	case array:
		s.arrays++
	}
	if n.kind == scalar || depth == maxDepth {
		return
	}
	for child := range n.children() {
		member := s.child(n.kind, child.name)
		if member == nil {
			continue
		}
		member.repeats = member.repeats || untyped && member.lastParent == s.seen
		if n.kind == object && member.lastFilled != s.seen && child.isFilled() {
			member.filled++
			member.lastFilled = s.seen
		}
		member.lastParent = s.seen
		member.add(child, untyped, depth+1)
	}
}

func (n Node) isFilled() bool {
	if n.value.Kind == schema.Nested {
		return len(strings.TrimSpace(n.value.Text[1:])) > 1
	}
	return !n.value.IsEmpty() || len(n.elements) > 0
}

func (s *shape) child(of nodeKind, name string) *shape {
	if of == array {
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

package unread

import (
	"slices"
	"strings"

	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/format"
)

// longestName bounds what is kept of a key, which may be data.
const longestName = 500

// A Field is one that is not known.
type Field struct {
	Path     tree.Path // from the top of the document
	Position int       // among its siblings, from 1
	Text     string    // its path from the record, as ignore_fields takes it
}

// A Scanner gathers the first fields that are not known, on one goroutine.
// Once it has enough it reads no more, so keys that are ids take no memory.
type Scanner struct {
	Found []Field

	known  *Known
	most   int
	starts []*node // for each of known's lists
	met    map[place]bool
	list   list      // of the record in hand
	path   tree.Path // within it
}

type place struct {
	in   *node
	name string
}

// NewScanner looks for up to most fields.
func (k *Known) NewScanner(most int) *Scanner {
	s := &Scanner{known: k, most: most, met: map[place]bool{}}
	for _, l := range k.lists {
		s.starts = append(s.starts, k.nodeAt(l.at))
	}
	return s
}

// Scan looks through a record that Select hands over.
func (s *Scanner) Scan(record format.Record) {
	if len(s.Found) == s.most {
		return
	}
	for i, l := range s.known.lists {
		if serves, _, _ := record.RowsPath(l.projection); serves {
			s.list = l
			s.walk(s.known.notation.Parse(record.Text()), s.starts[i], !l.isDocument)
			return
		}
	}
}

// walk reports the unknown members of value only once it is inside a record or a row.
func (s *Scanner) walk(value tree.Node, at *node, inside bool) {
	k := s.known
	if value.Kind == tree.Scalar || k.covers(at, "@") || len(s.path) == tree.MaxDepth {
		return
	}
	inside = inside || at.isRow
	position := 0
	for child := range value.Children() {
		position++
		step, next := tree.Step{Name: child.Name}, at
		switch {
		case value.Kind == tree.Object && k.covers(at, child.Name):
			continue
		case value.Kind == tree.Object:
			next = k.member(at, child.Name, position)
			if next != nil && next == at.every {
				step = tree.EveryMember
			}
		case at.every != nil:
			step, next = tree.EveryItem, at.every
		case at.hasPositions && (child.Kind == tree.Scalar || len(s.path) == 0):
			step = tree.Item(position - 1)
			next = at.members[step.Selector]
		default:
			step = tree.EveryItem
		}
		s.path = append(s.path, step)
		if next != nil {
			s.walk(child, next, inside)
		} else if inside && !k.IsPadding(child.Name, !child.Value.IsEmpty()) {
			s.note(at, position)
		}
		s.path = s.path[:len(s.path)-1]
	}
}

// IsPadding reports whether a field of a table has neither header nor value, as after a separator that ends each line.
func (k *Known) IsPadding(name string, isFilled bool) bool {
	return k.notation.Tabular && !isFilled && k.key(name) == ""
}

// note keeps the field at the end of s.path.
func (s *Scanner) note(in *node, position int) {
	last := s.path[len(s.path)-1]
	name := last.Name[:min(len(last.Name), longestName)]
	if len(s.Found) == s.most || s.met[place{in, name + last.Selector}] {
		return
	}
	path := slices.Clone(s.path)
	path[len(path)-1].Name = name
	for i := range path {
		path[i].Name = strings.Clone(path[i].Name) // or it would hold on to its document
	}
	s.met[place{in, path[len(path)-1].Name + last.Selector}] = true
	s.Found = append(s.Found, Field{Path: s.list.at.Then(path...), Position: position, Text: s.known.notation.Relative(path)})
}

package discover

import (
	"cmp"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/apidoc"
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
	varies          bool // a later array was not the example
	objects, arrays int
	repeats         bool // an XML element, within one parent
	members         []*shape
	byName          map[string]*shape
	item            *shape
	slots           []*shape       // of an array's items, by position
	values          profile        // of the scalars
	stated          *apidoc.Schema // what the API's document says of them
	staysWhole      bool           // an object that gets one column, and none for its members
	inPaths         []string       // the sampled values, if they fill the paths of details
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
	s.varies = s.varies || n.Kind == tree.Array && isFilled(n) && n.Value.Text != s.example
	switch n.Kind {
	case tree.Object:
		s.objects++
	case tree.Array:
		s.arrays++
	}
	if depth == tree.MaxDepth {
		return
	}
	position := 0
	for child := range n.Children() {
		if n.Kind == tree.Array {
			s.addSlot(position, child)
			position++
		}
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
		if isDataKey(member.name) {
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

// A row of SQL Server holds 1,024 columns in 8,060 bytes, and so only some 330
// values that are long enough to be moved out of it.
const (
	comfortableColumns = 300
	mostColumns        = 1000
	mostFixedBytes     = 7000
)

// A field is a place in a row that becomes a column, or a list that can become a table.
type field struct {
	path   tree.Path
	shape  *shape
	whole  bool   // an object or array, kept as its text
	rows   *shape // of a list of records
	header header // of such records that are arrays
	// label names what is read by position. Such a field is an inArray item, or in a line of a table.
	label    string
	inArray  bool
	measured bool // it is the value of a series
}

// name is what says most about the values.
func (f field) name() string { return cmp.Or(f.label, f.path.Last()) }

// rowFields is fields for the rows of a table to draft, which h may name.
func (r *Reading) rowFields(row *shape, h header) []field {
	if row.isRow(h) {
		return row.positions(h, nil)
	}
	fields := withoutKeyedLists(r.fields(row), row)
	for i, name := range h.names[:min(len(h.names), len(fields))] {
		if r.notation.Tabular {
			fields[i].label = name
		}
	}
	return fields
}

// fields lists what rows of this shape hold. Objects are spread over columns
// as deep as a table has room for.
func (r *Reading) fields(row *shape) []field {
	fields := r.spread(row, nil, tree.MaxDepth)
	depth := 0
	for _, f := range fields {
		depth = max(depth, len(f.path))
	}
	for depth--; len(fields) > comfortableColumns && depth > 0; depth-- {
		fields = r.spread(row, nil, depth)
	}
	return fields
}

func (r *Reading) spread(of *shape, at tree.Path, depth int) []field {
	var fields []field
	hasValue := of.values.filled > 0 || of.arrays > 0
	if hasValue || len(of.members) == 0 {
		fields = append(fields, field{path: at, shape: of, whole: of.arrays > 0 || of.objects > 0 && !r.hasOnlyAttributes(of)})
	}
	for _, member := range of.members {
		here := at.To(member.name)
		rows, holdsRows := rowsIn(of, member, at)
		switch {
		case member.isListIn(of, r.notation):
			f := field{path: here, shape: member, whole: true}
			if len(member.members) > 0 {
				f.rows = member
			}
			fields = append(fields, f)
		case member.item != nil && member.item.isRecord() && member.objects == 0 && member.values.filled == 0:
			fields = append(fields, field{path: here, shape: member, whole: true, rows: member.item})
		case holdsRows:
			fields = append(fields, rows)
		case len(here) < depth && member.isTuple():
			fields = append(fields, member.positions(header{}, here)...)
		case len(here) < depth && (r.hasOnlyAttributes(member) || member.isRecord() && !member.isMap() && !member.staysWhole):
			fields = append(fields, r.spread(member, here, depth)...)
		default:
			fields = append(fields, field{path: here, shape: member, whole: member.objects+member.arrays > 0})
		}
	}
	return fields
}

// hasOnlyAttributes reports whether an XML element's text is all that it holds besides attributes.
func (r *Reading) hasOnlyAttributes(of *shape) bool {
	return r.notation.Elements && !slices.ContainsFunc(of.members, func(m *shape) bool { return m.name[0] != '@' })
}

// column drafts f, named by names.
func (r *Reading) column(f field, names *namer) config.DraftColumn {
	column := config.DraftColumn{Type: anyText, Collect: f.shape.repeats && len(f.path) > 0}
	switch values := &f.shape.values; {
	case f.whole || r.notation.Verbatim:
	case f.measured:
		column = values.measurement(f.name())
	default: // an array of texts is a line of CSV in other punctuation
		column = values.column(f.name(), r.notation.Untyped || f.inArray && values.kind == schema.Text)
	}
	column = f.shape.asWritten(f.shape.asStated(column))
	switch parts := f.path.Names(); {
	case len(f.path) == 0:
		column.Name = names.take("value")
	case f.inArray:
		column.Name = names.take(slices.Compact(append(parts, f.label))...)
	case f.label != "":
		column.Name = names.take(f.label)
	default:
		column.Name = names.take(parts...)
	}
	if len(f.path) != 1 || f.path[0].Name != column.Name || column.Collect {
		column.Path = r.notation.Relative(f.path)
	}
	return column
}

package discover

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/schema"
)

// An array without names that is longer than this is a vector, and no row.
const widestUnnamed = 50

// coordinates are GeoJSON's, which nest as deep as each geometry's type says.
const coordinates = "coordinates"

var headerWords = vocabularyOf("columns column cols fields field headers header headings names keys labels schema meta")

// A header names the fields of rows that are read by position.
type header struct {
	names []string
	at    tree.Path // of its array, if a document has it as one
	below tree.Path // from each item of that to its name
}

// readHeader reads ["town", …] or [{"name": "town"}, …], which is at that path.
func readHeader(n tree.Node, at tree.Path) header {
	h := header{at: at}
	for item := range n.Children() {
		if item.Kind == tree.Object {
			item = firstMember(item, "fieldname", "columnname", "name", "id", "key", "field", "label", "title", "text")
			h.below = tree.Path{{Name: item.Name}}
		}
		if n.Kind != tree.Array || item.Kind != tree.Scalar || item.Value.Kind == schema.Missing {
			return header{}
		}
		h.names = append(h.names, item.Value.Text)
	}
	return h
}

// firstMember is like memberOf, but prefers the earlier names.
func firstMember(n tree.Node, names ...string) tree.Node {
	for _, name := range names {
		if member, ok := memberOf(n, name); ok {
			return member
		}
	}
	return tree.Node{}
}

func namesHeader(member string) bool {
	return headerWords.within(member) && !slices.Contains(words(member), "types")
}

// check fails a load whose fields are no longer where they were. path is the
// text of a path to the header's names. Fields may be added at the end.
func (h header) check(path func(tree.Path) string) []config.DraftCheck {
	names := strings.Join(h.names, ",")
	if h.at == nil || slices.Contains(h.names, "") || !norm.NFC.IsNormalString(names) { // HCL would normalise them
		return nil
	}
	first := tree.Step{Selector: fmt.Sprintf("[0:%d]", len(h.names))}
	return []config.DraftCheck{{
		Label: "same_header", Path: path(h.at.Then(first).Then(h.below...)), IsList: true, Equals: names,
		Message: "The columns are read by position, and the header has changed. Correct their paths, and this check.",
	}}
}

// holdsRows reports whether n is an array of arrays of plain values, with at least one.
func holdsRows(n tree.Node) bool {
	for row := range n.Children() {
		return n.Kind == tree.Array && isRow(row)
	}
	return false
}

func isRow(n tree.Node) bool {
	isPlain := func(cell tree.Node) bool { return cell.Kind == tree.Scalar }
	return n.Kind == tree.Array && slices.ContainsFunc(slices.Collect(n.Children()), isPlain)
}

// findHeader names the fields of records that are arrays, by an array beside the
// list or else, unless it is known to have none, by its first line.
func (l *list) findHeader(none bool) {
	lines := linesOf(l.records())
	if len(l.path) == 0 || len(lines) == 0 {
		return
	}
	width := len(slices.MaxFunc(lines, func(a, b []tree.Node) int { return len(a) - len(b) }))
	for at, n := range l.beside() {
		if !namesHeader(at.Last()) {
			continue
		}
		if h := readHeader(n, at); len(h.names) >= width {
			l.header = h
			return
		}
	}
	toList, step := l.path[:len(l.path)-1], l.path[len(l.path)-1]
	if none || step == tree.EveryMember || slices.ContainsFunc(toList, tree.Step.Many) {
		return
	}
	if step == tree.EveryItem {
		l.firstLine = judgeFirstLine(lines)
		if l.firstLine == isRecord {
			return
		}
		l.path, l.count = toList.Then(tree.AfterFirst), l.count-1
	}
	at := toList.Then(tree.Item(0))
	for line := range at.In(l.document) {
		l.header = readHeader(line, at)
	}
}

// linesOf returns the fields of the first records, if those are all arrays.
func linesOf(records iter.Seq[tree.Node]) (lines [][]tree.Node) {
	for _, record := range firstOf(records) {
		if record.Kind != tree.Array {
			return nil
		}
		lines = append(lines, slices.Collect(record.Children()))
	}
	return lines
}

// nameSlots comes before the survey, which watches only what is named like a key for repeats.
func (s *shape) nameSlots(h header) {
	s.slots = nil
	for _, name := range h.names[:min(len(h.names), mostColumns)] {
		s.slots = append(s.slots, &shape{name: name})
	}
}

// addSlot surveys the item at position i of an array on its own.
func (s *shape) addSlot(i int, n tree.Node) {
	if i >= mostColumns {
		return
	}
	if i == len(s.slots) {
		s.slots = append(s.slots, &shape{})
	}
	s.slots[i].add(n, false, tree.MaxDepth)
	if isFilled(n) {
		s.slots[i].filled++
	}
}

// isRow reports whether the values are all arrays that h names, or else short and equally long.
func (s *shape) isRow(h header) bool {
	hasPlain := slices.ContainsFunc(s.slots, func(slot *shape) bool { return slot.values.filled > 0 })
	if s.objects > 0 || s.values.filled > 0 || !hasPlain {
		return false
	}
	last := len(s.slots) - 1
	return len(h.names) > 0 || last > 0 && last < widestUnnamed && s.slots[last].seen == s.arrays
}

// isTuple reports whether an array is one row rather than a list, as each position has its own kind of value.
func (s *shape) isTuple() bool {
	isUneven := func(slot *shape) bool { return slot.values.mixed || slot.objects+slot.arrays > 0 }
	return s.isRow(header{}) && s.item.values.mixed && !slices.ContainsFunc(s.slots, isUneven)
}

// rowsIn returns member as a list of rows, if it is one. It is a member of the object of, which is at that path.
func rowsIn(of, member *shape, at tree.Path) (field, bool) {
	f := field{path: at.To(member.name), shape: member, whole: true, rows: member.item}
	if member.item == nil || member.objects+member.values.filled > 0 || member.name == coordinates {
		return f, false
	}
	for _, other := range of.members {
		if other == member || !namesHeader(other.name) {
			continue
		}
		if h := readHeader(tree.JSON(other.example), at.To(other.name)); len(h.names) > 0 {
			f.header = h
			return f, !other.varies && member.item.isRow(h)
		}
	}
	return f, member.item.isRow(header{}) && judgeFirstLine(linesOf(tree.JSON(member.example).Children())) != isHeader
}

// positions lists the fields of rows that are arrays, at a path.
func (s *shape) positions(h header, at tree.Path) []field {
	var fields []field
	for i, slot := range s.slots {
		f := field{path: at.Then(tree.Item(i)), shape: slot, whole: slot.objects+slot.arrays > 0, label: strconv.Itoa(i + 1), inArray: true}
		if i < len(h.names) && h.names[i] != "" {
			f.label = h.names[i]
		}
		fields = append(fields, f)
	}
	if len(h.names) > 0 {
		return fields
	}
	// A series has its time first, or as the second of two.
	time := slices.IndexFunc(s.slots, func(slot *shape) bool { return slot.values.epochFormat() != "" })
	if time == 0 || time == 1 && len(fields) == 2 {
		fields[time].label = "time"
		if len(fields) == 2 {
			fields[1-time].label, fields[1-time].measured = "value", true
		}
	}
	return fields
}

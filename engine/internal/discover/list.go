package discover

import (
	"cmp"
	"iter"
	"slices"

	"github.com/decant/decant/internal/tree"
)

// listDepth is how deep in a response a list of records is looked for.
const listDepth = 6

// minimumInMap is how many alike members make an object a list.
const minimumInMap = 3

var (
	listWords   = vocabularyOf("data results result records value values rows hits edges nodes features entries entry docs content elements")
	sideWords   = vocabularyOf("errors warnings messages links link included facets aggregations meta metadata pagination paging columns")
	pagingNames = vocabularyOf("next nextpage nextlink nextcursor nextpagetoken cursor offset totalcount totalpages")
	idWords     = vocabularyOf("id uuid guid sysid gid objectid recordid")
)

// A list is where a document keeps its records.
type list struct {
	notation *tree.Notation
	document tree.Node
	path     tree.Path
	count    int
	size     int
	rank     int
}

// String is the value for records. It is empty when the default finds the list.
func (l list) String() string {
	if len(l.path) == 0 || slices.Equal(l.path, tree.Path{tree.EveryItem}) {
		return ""
	}
	return l.write(l.path)
}

// write returns the text of a path from the document's root.
func (l list) write(p tree.Path) string {
	if l.notation.Elements {
		p = tree.Path{{Name: l.document.Name}}.Then(p...)
	}
	return l.notation.Absolute(p)
}

func (l list) records() iter.Seq[tree.Node] { return l.path.In(l.document) }

// name is what the document calls its records, unless that is a word like "data".
func (l list) name() string {
	for _, name := range slices.Backward(l.path.Names()) {
		if !listWords.names(name) && squash(name) != "items" && len(name) > 1 {
			return name
		}
	}
	return ""
}

// A placing says how a record's place in its document tells it from the others.
type placing uint8

const (
	byIndex placing = iota
	byKey
	scattered // over several lists, so that places repeat
)

func (l list) placing() placing {
	if len(l.path) == 0 {
		return byIndex
	}
	toList, step := l.path[:len(l.path)-1], l.path[len(l.path)-1]
	switch {
	case !l.notation.Enveloped || len(toList.Names()) < len(toList):
		return scattered
	case l.notation.Elements && (l.document.Kind != tree.Object || countOf(toList.In(l.document)) != 1):
		return scattered // only the document shows whether an element on the way repeats
	case step == tree.EveryMember && !l.notation.Elements:
		return byKey
	}
	return byIndex
}

// findLists returns the lists in a document, the likeliest to be its records
// first. That is the document itself when it is one record. name is the last
// part of its URL.
func findLists(notation *tree.Notation, document tree.Node, name string) []list {
	whole := list{notation: notation, document: document, count: 1}
	if document.Kind == tree.Array {
		return []list{listAt(notation, document, "$")}
	}
	finder := listFinder{base: whole, name: squash(name)}
	finder.search(document, nil, false)
	slices.SortStableFunc(finder.found, func(a, b list) int { return cmp.Or(b.rank-a.rank, b.size-a.size) })
	if len(finder.found) > 0 && finder.found[0].rank > 0 {
		return finder.found
	}
	// {"order": {...}} wraps one record.
	for members := slices.Collect(document.Children()); len(members) == 1 && members[0].Kind == tree.Object; {
		whole.path = whole.path.To(members[0].Name)
		members = slices.Collect(members[0].Children())
	}
	return append([]list{whole}, finder.found...)
}

// listInPair is the path of the records in [{"page": 1}, [...]], and empty for any other document.
func listInPair(document tree.Node) string {
	if document.Kind != tree.Array || countOf(document.Children()) != 2 {
		return ""
	}
	if pair := slices.Collect(document.Children()); pair[0].Kind == tree.Object && holdsObjects(pair[1]) {
		return "$[1][*]"
	}
	return ""
}

// listAt returns the list at a records path that a user gave.
func listAt(notation *tree.Notation, document tree.Node, records string) list {
	l := list{notation: notation, document: document}
	l.path, _ = notation.ReadPath(records)
	if notation.Elements && len(l.path) > 0 {
		l.path = l.path[1:]
	}
	for n := range l.records() {
		if n.Kind == tree.Array && !slices.Contains(l.path, tree.EveryItem) {
			l.path = l.path.Then(tree.EveryItem)
		}
		break
	}
	l.count = countOf(l.records())
	return l
}

// memberOf returns the first member with one of the names, compared by their letters and digits.
func memberOf(n tree.Node, names ...string) (tree.Node, bool) {
	for child := range n.Children() {
		if slices.Contains(names, squash(child.Name)) {
			return child, true
		}
	}
	return tree.Node{}, false
}

func countOf(nodes iter.Seq[tree.Node]) (count int) {
	for range nodes {
		count++
	}
	return count
}

type listFinder struct {
	base  list
	name  string
	found []list
}

// search looks at n's members. inRecord is set below an object that has an id,
// whose lists are more likely its children than the records.
func (f *listFinder) search(n tree.Node, at tree.Path, inRecord bool) {
	if len(at) > listDepth {
		return
	}
	members := slices.Collect(n.Children())
	if !f.base.notation.Elements && isMapOfRecords(members) {
		f.add(at.Then(tree.EveryMember), len(members), n.Size, inRecord)
		inRecord = true
	}
	_, hasID := memberOf(n, idWords...)
	isPaged := slices.ContainsFunc(members, func(m tree.Node) bool {
		return m.Kind == tree.Scalar && (pagingNames.names(m.Name) || moreNames.names(m.Name))
	})
	inRecord = inRecord || hasID && !isPaged
	counts, sizes := map[string]int{}, map[string]int{}
	for _, member := range members {
		counts[member.Name]++
		sizes[member.Name] += member.Size
	}
	for _, member := range members {
		here, count := at.To(member.Name), counts[member.Name]
		delete(counts, member.Name)
		switch {
		case count == 0 || sideWords.names(member.Name):
		case holdsObjects(member):
			f.add(here.Then(tree.EveryItem), countOf(member.Children()), member.Size, inRecord)
		case member.Kind == tree.Object && f.base.notation.Elements && (count > 1 || isItemOf(n.Name, member.Name)):
			f.add(here, count, sizes[member.Name], inRecord)
		case member.Kind == tree.Object:
			f.search(member, here, inRecord)
		}
	}
}

func isItemOf(parent, element string) bool {
	return squash(parent) != squash(element) && singular(squash(parent)) == squash(element)
}

// holdsObjects reports whether n is an array of nothing but objects and nulls.
func holdsObjects(n tree.Node) bool {
	for item := range n.Children() {
		if item.Kind != tree.Object && !item.Value.IsNull() {
			return false
		}
	}
	return n.Kind == tree.Array
}

// isMapOfRecords reports whether members are all objects with much the same first key, or keyed by ids.
func isMapOfRecords(members []tree.Node) bool {
	withID, firstKeys := 0, map[string]bool{}
	for _, member := range members {
		if member.Kind != tree.Object {
			return false
		}
		if _, ok := memberOf(member, idWords...); ok {
			withID++
		}
		for child := range member.Children() {
			firstKeys[child.Name] = true
			break
		}
	}
	return len(members) >= minimumInMap && (len(firstKeys) == 1 || withID*2 > len(members))
}

func (f *listFinder) add(at tree.Path, count, size int, inRecord bool) {
	l := f.base
	l.path, l.count, l.size = at, count, size
	name := squash(at.Last())
	switch {
	case name != "" && name == f.name && (!inRecord || len(at.Names()) == 1):
		l.rank = 4
	case inRecord && (!listWords.has(name) || len(at.Names()) > 1):
	case listWords.has(name) || name == "items":
		l.rank = 3
	case count > 0:
		l.rank = 2
	default:
		l.rank = 1
	}
	f.found = append(f.found, l)
}

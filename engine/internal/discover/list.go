package discover

import (
	"cmp"
	"iter"
	"slices"

	"github.com/decant/decant/internal/tree"
)

// listDepth is how deep in a response a list of records is looked for.
const listDepth = 6

// How likely a list is to be the records.
const (
	partRank = iota // it is part of a record
	sideRank
	emptyRank
	filledRank
	wordRank  // it has a name like "data"
	namedRank // it is named like the URL or the file
)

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
	// owner is an object around the list that is likelier to be the record, unless the list comes in pages.
	owner *list
	// These are for records that are arrays.
	header    header
	firstLine verdict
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
	case !l.notation.Enveloped || slices.ContainsFunc(toList, tree.Step.Many):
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
		return []list{listInArray(whole)}
	}
	finder := listFinder{base: whole, name: squash(name)}
	finder.search(document, nil, surroundings{})
	slices.SortStableFunc(finder.found, func(a, b list) int { return cmp.Or(b.rank-a.rank, b.size-a.size) })
	if len(finder.found) > 0 && finder.found[0].rank > partRank {
		return finder.found
	}
	// {"order": {...}} wraps one record.
	for members := slices.Collect(document.Children()); len(members) == 1 && members[0].Kind == tree.Object; {
		whole.path = whole.path.To(members[0].Name)
		members = slices.Collect(members[0].Children())
	}
	return append([]list{whole}, finder.found...)
}

// listInArray finds the records of a document that is an array: its items, or as in
// [{"page": 1}, [...]] those of the one list among them.
func listInArray(l list) list {
	const mostBesideList = 2
	l.path = tree.Path{tree.EveryItem}
	items := firstOf(l.document.Children())
	isArray := func(n tree.Node) bool { return n.Kind == tree.Array }
	i := slices.IndexFunc(items, isArray)
	if i >= 0 && len(items) > 1 && len(items) <= 1+mostBesideList && holdsObjects(items[i]) && !slices.ContainsFunc(items[i+1:], isArray) {
		l.path = tree.Path{tree.Item(i), tree.EveryItem}
	}
	return l.unwrapped()
}

// unwrapped goes on to the real records where those of l only hold them, and counts them.
func (l list) unwrapped() list {
	if !l.notation.Elements {
		l.path = l.path.Then(intoWrappers(firstOf(l.records()))...)
	}
	l.count = countOf(l.records())
	return l
}

// listAt returns the list at a records path that a user gave.
func listAt(notation *tree.Notation, document tree.Node, records string) list {
	l := list{notation: notation, document: document}
	l.path, _ = notation.ReadPath(records)
	if notation.Elements && len(l.path) > 0 {
		l.path = l.path[1:]
	}
	for n := range l.records() {
		if n.Kind == tree.Array && (len(l.path) == 0 || !l.path[len(l.path)-1].Many()) {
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

// surroundings are what lies around a place in a document.
type surroundings struct {
	inRecord bool  // an object that has an id, whose lists are more likely its children than the records
	owner    *list // one that only looks like a record
}

// search looks at n's members.
func (f *listFinder) search(n tree.Node, at tree.Path, around surroundings) {
	if len(at) > listDepth {
		return
	}
	members, elements := slices.Collect(n.Children()), f.base.notation.Elements
	if steps := intoMap(members); steps != nil && !elements {
		f.add(at.Then(steps...), n.Size, around)
		if len(members) > fewInMap || isDataKey(members[0].Name) {
			return
		}
		around.inRecord = true
	}
	_, hasID := memberOf(n, idWords...)
	isPaged := slices.ContainsFunc(members, func(m tree.Node) bool {
		return m.Kind == tree.Scalar && (pagingNames.names(m.Name) || moreNames.names(m.Name))
	})
	around.inRecord = around.inRecord || hasID && !isPaged
	if around.owner == nil && !isPaged && looksLikeRecord(n.Name, members) {
		around.owner = &list{notation: f.base.notation, document: f.base.document, path: at, count: 1}
	}
	counts, sizes := map[string]int{}, map[string]int{}
	for _, member := range members {
		counts[member.Name]++
		sizes[member.Name] += member.Size
	}
	for _, member := range members {
		here, count := at.To(member.Name), counts[member.Name]
		delete(counts, member.Name)
		switch {
		case count == 0:
		case holdsObjects(member), holdsRows(member) && member.Name != coordinates:
			f.add(here.Then(tree.EveryItem), member.Size, around)
		case member.Kind != tree.Object:
		case elements && (count > 1 || isItemOf(n.Name, member.Name) || isEntry(member.Name)):
			f.add(here, sizes[member.Name], around)
		case !sideWords.names(member.Name):
			before := len(f.found)
			f.search(member, here, around)
			if elements && isPaged && len(f.found) == before { // a page with one record
				f.add(here, member.Size, around)
			}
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

func (f *listFinder) add(at tree.Path, size int, around surroundings) {
	// A longer list is better read a record at a time.
	const mostParts = 200
	l := f.base
	l.path, l.size = at, size
	l = l.unwrapped()
	name := squash(at.Last())
	switch {
	case name != "" && name == f.name && (!around.inRecord || len(at.Names()) == 1):
		l.rank = namedRank
	case around.inRecord && (!listWords.has(name) || len(at.Names()) > 1):
	case name == "messages" && l.count > 0:
		l.rank = sideRank
	case sideWords.has(name):
	case listWords.has(name) || name == "items":
		l.rank = wordRank
	case l.count > 0:
		l.rank = filledRank
	default:
		l.rank = emptyRank
	}
	if l.rank < namedRank && !listWords.has(name) && l.count <= mostParts {
		l.owner = around.owner
	}
	f.found = append(f.found, l)
}

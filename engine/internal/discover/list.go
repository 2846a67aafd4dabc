package discover

import (
	"cmp"
	"iter"
	"slices"

	"github.com/decant/decant/providers/format"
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

// List is where a document keeps its records.
type List struct {
	format format.Name
	root   string // XML's root element
	path   path
	count  int
	size   int
	rank   int
}

// String is the value for records. It is empty when the default finds the list.
func (l List) String() string {
	switch {
	case len(l.path) == 0 || len(l.path) == 1 && l.path[0] == everyItem:
		return ""
	case l.format == format.XML:
		return path{{name: l.root}}.then(l.path...).absolute(l.format)
	}
	return l.path.absolute(l.format)
}

// Name is what the document calls its records, unless that is a word like "data".
func (l List) Name() string {
	for _, name := range slices.Backward(l.path.names()) {
		if !listWords.names(name) && squash(name) != "items" && len(name) > 1 {
			return name
		}
	}
	return ""
}

// IsRivalOf reports whether l is left out when the records are those of chosen.
func (l List) IsRivalOf(chosen List) bool { return !overlaps(l.path, chosen.path) }

// A Placing is what a record's place in its document can tell it from the others by.
type Placing uint8

// The placings. Scattered records come from several lists, so their places repeat.
const (
	byIndex Placing = iota
	byKey
	scattered
)

// Placing works out how the records are placed. Only the document can tell that of XML.
func (l List) Placing(document Node) Placing {
	if len(l.path) == 0 {
		return byIndex
	}
	toList := l.path[:len(l.path)-1]
	switch {
	case l.format == format.NDJSON || len(toList.names()) < len(toList):
		return scattered
	case l.format == format.XML && (document.kind != object || countOf(List{path: toList}.Records(document)) != 1):
		return scattered
	case l.path[len(toList)] == everyMember && l.format != format.XML:
		return byKey
	}
	return byIndex
}

// Records yields the list's records in a document.
func (l List) Records(document Node) iter.Seq[Node] {
	return func(yield func(Node) bool) { l.path.follow(document, yield) }
}

// FindLists returns the lists in a document, the likeliest to be its records
// first. That is the document itself when it is one record. name is the last
// part of its URL.
func FindLists(f format.Name, document Node, name string) []List {
	whole := List{format: f, root: document.name, count: 1}
	if document.kind == array {
		whole.path = path{everyItem}
		whole.count = countOf(whole.Records(document))
		return []List{whole}
	}
	finder := listFinder{base: whole, name: squash(name)}
	finder.search(document, nil, false)
	slices.SortStableFunc(finder.found, func(a, b List) int { return cmp.Or(b.rank-a.rank, b.size-a.size) })
	if len(finder.found) > 0 && finder.found[0].rank > 0 {
		return finder.found
	}
	// {"order": {...}} wraps one record.
	for members := slices.Collect(document.children()); len(members) == 1 && members[0].kind == object; {
		whole.path = whole.path.then(step{name: members[0].name})
		members = slices.Collect(members[0].children())
	}
	return append([]List{whole}, finder.found...)
}

// ListInPair is the path of the records in [{"page": 1}, [...]], and empty for any other document.
func ListInPair(document Node) string {
	if document.kind != array || countOf(document.children()) != 2 {
		return ""
	}
	if pair := slices.Collect(document.children()); pair[0].kind == object && pair[1].kind == array {
		if _, all := countObjects(pair[1]); all {
			return "$[1][*]"
		}
	}
	return ""
}

// ListAt returns the list at a records path that a user gave.
func ListAt(f format.Name, document Node, records string) List {
	list := List{format: f, root: document.name}
	list.path, _ = parsePath(f, records)
	if f == format.XML && len(list.path) > 0 {
		list.path = list.path[1:]
	}
	for n := range list.Records(document) {
		if n.kind == array && !slices.Contains(list.path, everyItem) {
			list.path = list.path.then(everyItem)
		}
		break
	}
	list.count = countOf(list.Records(document))
	return list
}

func countOf(nodes iter.Seq[Node]) (count int) {
	for range nodes {
		count++
	}
	return count
}

type listFinder struct {
	base  List
	name  string
	found []List
}

// search looks at n's members. inRecord is set below an object that has an id,
// whose lists are more likely its children than the records.
func (f *listFinder) search(n Node, at path, inRecord bool) {
	if len(at) > listDepth {
		return
	}
	members := slices.Collect(n.children())
	if f.base.format != format.XML && isMapOfRecords(members) {
		f.add(at.then(everyMember), len(members), n.size, inRecord)
		inRecord = true
	}
	_, hasID := n.member(idWords...)
	isPaged := slices.ContainsFunc(members, func(m Node) bool { return m.kind == scalar && (pagingNames.names(m.name) || moreNames.names(m.name)) })
	inRecord = inRecord || hasID && !isPaged
	counts, sizes := map[string]int{}, map[string]int{}
	for _, member := range members {
		counts[member.name]++
		sizes[member.name] += member.size
	}
	for _, member := range members {
		here, count := at.then(step{name: member.name}), counts[member.name]
		delete(counts, member.name)
		switch {
		case count == 0 || sideWords.names(member.name):
		case member.kind == array:
			if count, ok := countObjects(member); ok {
				f.add(here.then(everyItem), count, member.size, inRecord)
			}
		case member.kind == object && f.base.format == format.XML && (count > 1 || isItemOf(n.name, member.name)):
			f.add(here, count, sizes[member.name], inRecord)
		case member.kind == object:
			f.search(member, here, inRecord)
		}
	}
}

func isItemOf(parent, element string) bool {
	return squash(parent) != squash(element) && singular(squash(parent)) == squash(element)
}

func countObjects(list Node) (count int, all bool) {
	for item := range list.children() {
		if item.kind != object && !item.value.IsNull() {
			return 0, false
		}
		count++
	}
	return count, true
}

// isMapOfRecords reports whether members are all objects with much the same first key, or keyed by ids.
func isMapOfRecords(members []Node) bool {
	withID, firstKeys := 0, map[string]bool{}
	for _, member := range members {
		if member.kind != object {
			return false
		}
		if _, ok := member.member(idWords...); ok {
			withID++
		}
		for child := range member.children() {
			firstKeys[child.name] = true
			break
		}
	}
	return len(members) >= minimumInMap && (len(firstKeys) == 1 || withID*2 > len(members))
}

func (f *listFinder) add(at path, count, size int, inRecord bool) {
	list := f.base
	list.path, list.count, list.size = at, count, size
	name := squash(at.last())
	switch {
	case name != "" && name == f.name && (!inRecord || len(at.names()) == 1):
		list.rank = 4
	case inRecord && (!listWords.has(name) || len(at.names()) > 1):
	case listWords.has(name) || name == "items":
		list.rank = 3
	case count > 0:
		list.rank = 2
	default:
		list.rank = 1
	}
	f.found = append(f.found, list)
}

// Count is how many records the document held.
func (l List) Count() int { return l.count }

package discover

import (
	"slices"
	"strings"

	"github.com/decant/decant/internal/tree"
)

// minimumInMap is how many alike members make an object a list.
const minimumInMap = 3

// fewInMap is how many members of such an object are still worth a look of their own.
const fewInMap = 100

// isDataKey reports whether a member's name is an id, a date or the like.
func isDataKey(name string) bool {
	return countDigits(name)*2 > len(name) || isGUID(name) || strings.Contains(name, "/")
}

// intoMap is the way from an object to the records in its members, if their names are data.
func intoMap(members []tree.Node) tree.Path {
	namedByData := !slices.ContainsFunc(members, func(m tree.Node) bool { return !isDataKey(m.Name) })
	switch {
	case len(members) == 0:
	case all(members, isObject) && (namedByData || areAlike(members)):
		return tree.Path{tree.EveryMember}
	case all(members, holdsObjects):
		if lists, kinds := kindsOfRecord(members); lists > 0 && (namedByData || lists > 1 && kinds == 1 && areNamedAlike(members)) {
			return tree.Path{tree.EveryMember, tree.EveryItem}
		}
	}
	return nil
}

func all(nodes []tree.Node, test func(tree.Node) bool) bool {
	return !slices.ContainsFunc(nodes, func(n tree.Node) bool { return !test(n) })
}

func isObject(n tree.Node) bool { return n.Kind == tree.Object }

// areAlike reports whether there are enough objects, with much the same first key or with ids.
func areAlike(objects []tree.Node) bool {
	withID, firstKeys := 0, map[string]bool{}
	for _, object := range objects {
		if _, ok := memberOf(object, idWords...); ok {
			withID++
		}
		for child := range object.Children() {
			firstKeys[child.Name] = true
			break
		}
	}
	return len(objects) >= minimumInMap && (len(firstKeys) == 1 || withID*2 > len(objects))
}

// areNamedAlike takes two names for data only if they are codes, such as EUR or shop-7.
func areNamedAlike(members []tree.Node) bool {
	isCode := func(m tree.Node) bool { return countDigits(m.Name) > 0 || m.Name == strings.ToUpper(m.Name) }
	return len(members) >= minimumInMap || all(members, isCode)
}

// kindsOfRecord counts the lists that have records, and the sets of fields that they begin with.
func kindsOfRecord(lists []tree.Node) (filled, kinds int) {
	sets := map[string]bool{}
	for _, list := range lists {
		for record := range list.Children() {
			var names []string
			for member := range record.Children() {
				names = append(names, member.Name)
			}
			slices.Sort(names)
			sets[strings.Join(names, "\x00")] = true
			filled++
			break
		}
	}
	return filled, len(sets)
}

// intoWrappers is the way to the real records from those that only hold them: arrays, or objects keyed by data.
func intoWrappers(records []tree.Node) tree.Path {
	if all(records, holdsObjects) && slices.ContainsFunc(records, isFilled) {
		return tree.Path{tree.EveryItem}
	}
	var members []tree.Node
	names := map[string]bool{}
	for _, record := range records {
		for member := range record.Children() {
			members, names[member.Name] = append(members, member), true
		}
	}
	isField := func(m tree.Node) bool { return !isDataKey(m.Name) }
	namesRecur := len(records) == 1 || len(names)*2 <= len(members)
	if !all(records, isObject) || namesRecur && slices.ContainsFunc(members, isField) {
		return nil
	}
	// A lone name that is new in every record is data, whatever it looks like.
	if len(names) == len(records) && len(members) == len(records) && all(members, holdsObjects) && shareField(members) {
		return tree.Path{tree.EveryMember, tree.EveryItem}
	}
	return intoMap(members)
}

// shareField reports whether the records of several lists all begin with the same field.
func shareField(lists []tree.Node) bool {
	firstKeys := map[string]bool{}
	for _, list := range lists {
		for member := range (tree.Path{tree.Item(0), tree.Item(0)}).In(list) {
			firstKeys[member.Name] = true
		}
	}
	return len(lists) > 1 && len(firstKeys) == 1
}

// withoutKeyedLists keeps a row whole in place of lists that stand among its fields under
// names that are data. A table for each would miss the names that come later.
func withoutKeyedLists(fields []field, row *shape) []field {
	isKeyed := func(f field) bool { return isList(f) && len(f.path) == 1 && isDataKey(f.path.Last()) }
	if !slices.ContainsFunc(fields, isKeyed) {
		return fields
	}
	return append(slices.DeleteFunc(fields, isKeyed), field{shape: row, whole: true})
}

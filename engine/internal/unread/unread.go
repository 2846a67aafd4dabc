// Package unread finds the fields of a source's records that its configuration
// knows nothing of, for new_fields, plan -sample and discover -update.
package unread

import (
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/format"
)

// Known is what a source reads or ignores. Its paths lead from the top of a document.
type Known struct {
	// Rows are those of each table that lie within its records, parents first.
	Rows []Rows

	notation *tree.Notation
	uses     []use
	root     *node
	lists    []list
}

// Rows says where a table's rows are.
type Rows struct {
	Table        *config.Table
	Projection   int       // which takes the records
	Records, Row tree.Path // Row begins with Records
}

// A list is records that a load walks: the source's own, or the rows of a table that begin at the document.
type list struct {
	projection int
	at         tree.Path
	// isDocument is set if each may be a whole response, whose totals and links are no fields.
	isDocument bool
}

// Of compiles the paths of source.
func Of(source *config.Source) *Known {
	k := &Known{notation: source.Format.Format.Notation()}
	own := list{projection: -1, isDocument: source.Format.Records == nil && k.notation.Enveloped}
	if source.Format.Records != nil {
		own.at = k.repeating(k.resolve(nil, source.Format.Records.String()))
	} else if k.notation.Elements {
		own.at = tree.Path{tree.EveryMember}
	}
	placed := map[*config.Table]Rows{}
	for i, table := range slices.DeleteFunc(slices.Clone(source.Tables), func(t *config.Table) bool { return t.IsRejects }) {
		rows, isChild := placed[table.Parent]
		switch {
		case isChild:
		case table.Rows != nil && table.Rows.FromDocument() && !k.notation.Verbatim:
			rows = Rows{Projection: i, Records: k.rowOf(table, nil)}
			k.lists = append(k.lists, list{projection: i, at: rows.Records})
		default:
			if own.projection < 0 {
				own.projection = i
				k.lists = append(k.lists, own)
			}
			rows = Rows{Projection: own.projection, Records: own.at, Row: own.at}
		}
		rows.Table, rows.Row = table, k.rowOf(table, rows.Row)
		placed[table] = rows
		k.addTable(rows)
	}
	if c := source.Cursor; c != nil && c.Path != nil {
		k.addField(own.at, c.Path.String())
	}
	for _, ignored := range source.IgnoreFields {
		for _, l := range k.lists {
			k.uses = append(k.uses, use{k.resolve(l.at, ignored.String()), ignores})
		}
	}
	k.root = k.merge(k.uses)
	return k
}

func (k *Known) rowOf(table *config.Table, from tree.Path) tree.Path {
	if table.Rows == nil {
		return from
	}
	row := k.repeating(k.resolve(from, table.Rows.String()))
	if last := len(row) - 1; table.UsesRowKey && last >= 0 && row[last] == tree.EveryItem && !table.Rows.IsWhole() {
		row = row[:last].Then(tree.EveryMember)
	}
	return row
}

func (k *Known) addTable(rows Rows) {
	table := rows.Table
	if len(rows.Row) >= len(rows.Records) && slices.Equal(rows.Row[:len(rows.Records)], rows.Records) {
		k.Rows = append(k.Rows, rows)
	}
	k.uses = append(k.uses, use{rows.Row, holdsRows})
	var paths []*format.Path
	for _, column := range slices.Concat(table.Columns, table.Fields) {
		if column.Path != nil {
			paths = append(paths, column.Path)
		}
		if column.Path != nil && column.Path.String() == column.Name {
			k.addKey(rows.Row, column.Name)
		}
	}
	if table.DeleteWhen != nil && table.DeleteWhen.Path != nil {
		paths = append(paths, table.DeleteWhen.Path)
	}
	namesFields := false
	for _, path := range paths {
		// A column that keeps the whole row does not make its fields columns.
		if !path.IsWhole() {
			namesFields = k.addField(rows.Row, path.String()) || namesFields
		}
	}
	if !namesFields && len(rows.Row) > len(rows.Records) {
		k.uses = append(k.uses, use{rows.Row, reads})
	}
}

// addKey is for a column without a path, which reads one key, or an XML attribute.
func (k *Known) addKey(row tree.Path, name string) {
	k.uses = append(k.uses, use{row.To(name), reads})
	if k.notation.Elements {
		k.uses = append(k.uses, use{row.To("@" + name), reads})
	}
}

// addField reports whether the field lies inside the row.
func (k *Known) addField(row tree.Path, path string) (isInside bool) {
	// What a filter passes over was left out on purpose.
	filter := "[?"
	if k.notation.Elements {
		filter = "["
	}
	effect := reads
	if before, _, picks := strings.Cut(path, filter); picks && before != "" && !k.notation.Tabular {
		path, effect = before, ignores
	}
	p := k.resolve(row, path)
	isInside = len(p) > len(row) && slices.Equal(p[:len(row)], row)
	if last := len(p) - 1; isInside && last == len(row) && p[last].Selector != "" && !p[last].Many() {
		p = row.To(p[last].Selector) // the row is an array, and its positions are its fields
		k.uses = append(k.uses, use{row, hasPositions})
	}
	// Nor do the fields of a row count as read by a path to something around it.
	if len(p) > len(row) || !slices.Equal(p, row[:len(p)]) {
		k.uses = append(k.uses, use{p, effect})
	}
	return isInside
}

// Add makes known what new columns of rows would read.
func (k *Known) Add(rows Rows, columns []config.DraftColumn) {
	for _, column := range columns {
		if column.Path == "" {
			k.addKey(rows.Row, column.Name)
		} else {
			k.addField(rows.Row, column.Path)
		}
	}
	k.root = k.merge(k.uses)
}

// resolve follows a declared path from a row.
func (k *Known) resolve(row tree.Path, text string) tree.Path {
	p, absolute := k.notation.ReadPath(text)
	if absolute {
		if k.notation.Elements && len(p) > 0 && !strings.Contains(text, "//") {
			p[0] = tree.EveryMember // there is one root, whether a path names it or not
		}
		return p
	}
	for ; len(p) > 0 && p[0] == tree.Outward; p = p[1:] {
		row = row[:max(0, len(row)-1)]
		// In JSON, ../ leaves a repeating level.
		for !k.notation.Elements && len(row) > 0 && !row[len(row)-1].Many() {
			row = row[:len(row)-1]
		}
	}
	return row.Then(p...)
}

// repeating makes a path to an array mean its items, as records and rows do.
func (k *Known) repeating(p tree.Path) tree.Path {
	if k.notation.Elements || len(p) == 0 || p[len(p)-1].Many() {
		return p
	}
	return p.Then(tree.EveryItem)
}

// Has reports whether the field at p, or something in it, is read or ignored.
// position is the field's in a line of a table, from 1, and 0 if it is not known.
func (k *Known) Has(p tree.Path, position int) bool {
	at := k.root
	for i, step := range p {
		switch {
		case k.covers(at, step.Name):
			return true
		case step == tree.EveryMember, step.Selector != "" && at.every != nil && !k.notation.Elements:
			at = at.every
		case step.Selector == "":
			at = k.member(at, step.Name, position)
		case at.hasPositions && i == len(p)-1:
			at = at.members[step.Selector]
		}
		if at == nil {
			return false
		}
	}
	return true
}

// An effect is what a declared path does at its end.
type effect uint8

const (
	reads effect = iota
	ignores
	holdsRows
	hasPositions
)

type use struct {
	path tree.Path
	effect
}

// A node is a place that declared paths lead to or through. An array shares one with its items.
type node struct {
	members map[string]*node
	every   *node // for the other members, where a path has a wildcard

	isRead, isIgnored, isRow, hasPositions bool
}

// merge builds the tree of uses, which lead from its root.
func (k *Known) merge(uses []use) *node {
	n := &node{members: map[string]*node{}}
	named := map[string][]use{}
	var wild []use
	for _, u := range uses {
		for len(u.path) > 0 && u.path[0].Selector != "" && u.path[0] != tree.EveryMember {
			u.path = u.path[1:]
		}
		switch {
		case len(u.path) == 0:
			n.isRead, n.isIgnored = n.isRead || u.effect == reads, n.isIgnored || u.effect == ignores
			n.isRow, n.hasPositions = n.isRow || u.effect == holdsRows, n.hasPositions || u.effect == hasPositions
		case u.path[0] == tree.EveryMember:
			wild = append(wild, use{u.path[1:], u.effect})
		default:
			name := k.key(u.path[0].Name)
			named[name] = append(named[name], use{u.path[1:], u.effect})
		}
	}
	for name, below := range named {
		n.members[name] = k.merge(slices.Concat(below, wild))
	}
	if len(wild) > 0 {
		n.every = k.merge(wild)
	}
	return n
}

// key folds a header as loads do.
func (k *Known) key(name string) string {
	if !k.notation.Tabular {
		return name
	}
	name, _, _ = strings.Cut(name, "\x00") // which a position follows
	return strings.ToLower(strings.TrimSpace(name))
}

// member is nil for a field that is not known.
func (k *Known) member(of *node, name string, position int) *node {
	found := of.members[k.key(name)]
	if found == nil && k.notation.Tabular {
		found = of.members[strconv.Itoa(position)]
	}
	if found == nil {
		return of.every
	}
	return found
}

// covers reports whether a member comes with the value at n. An element's text comes without its attributes.
func (k *Known) covers(n *node, member string) bool {
	return n.isIgnored || n.isRead && (!k.notation.Elements || !strings.HasPrefix(member, "@"))
}

// nodeAt follows a path that is among the uses.
func (k *Known) nodeAt(p tree.Path) *node {
	at := k.root
	for _, step := range p {
		if step == tree.EveryMember {
			at = at.every
		} else if step.Selector == "" {
			at = k.member(at, step.Name, 0)
		}
		if at == nil { // its tables read only what lies outside it
			return &node{}
		}
	}
	return at
}

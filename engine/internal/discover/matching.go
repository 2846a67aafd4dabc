package discover

import (
	"cmp"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/unread"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/internal/tree"
)

// A candidate is a field that a live column may read.
type candidate struct {
	column config.DraftColumn // as it was drafted
	field  Field
	path   string   // from the row
	names  []string // folded; the earlier ones are the likelier
	isOwn  bool     // it is in the row, and not around it
}

// A matching pairs a table's columns with the fields of the records, or of one of their lists.
type matching struct {
	rows       string
	checks     []config.DraftCheck
	candidates []*candidate
	read       map[string]*candidate // by live column
	own        int                   // how many of those are isOwn
}

// folded is the same for OrderID, order_id and "Order Id".
func folded(name ...string) string { return collated(squash(strings.Join(name, " "))) }

// bestMatch tries the rows of each drafted table. A list's rows win only if their own fields fill at least half of the columns.
func (d *discovery) bestMatch(e *existing) (best *matching) {
	notation := d.Format.Notation()
	tried := map[*config.DraftTable]*matching{}
	for _, table := range d.Draft.Tables {
		m := &matching{rows: table.Rows, checks: table.Checks, candidates: d.candidatesOf(table, e.name.Table)}
		if parent := tried[table.Parent]; parent != nil {
			rows, _ := notation.ReadPath(table.Rows)
			m.inherit(parent, []string{table.Parent.Label, ownerIn(e.name.Table)}, rows, notation)
		}
		m.pair(e)
		tried[table] = m
		if best == nil || len(m.read) > len(best.read) && 2*m.own >= len(m.read) {
			best = m
		}
	}
	return best
}

// candidatesOf lists the fields of a drafted table, and its lists as texts. In a table Orders, OrderID may be id.
func (d *discovery) candidatesOf(table *config.DraftTable, liveName string) (candidates []*candidate) {
	notation := d.Format.Notation()
	add := func(column config.DraftColumn, field Field) {
		c := &candidate{column: column, field: field, path: cmp.Or(column.Path, column.Name), isOwn: true}
		p, _ := notation.ReadPath(c.path)
		c.names = []string{folded(p.Names()...), folded(column.Name)}
		for _, owner := range []string{liveName, table.Label} {
			c.names = append(c.names, singular(folded(owner))+folded(column.Name))
		}
		candidates = append(candidates, c)
	}
	for _, column := range table.Columns {
		if i := slices.IndexFunc(d.Fields, func(f Field) bool { return f.Table == table.Label && f.Column == column.Name }); i >= 0 {
			add(column, d.Fields[i])
		} else if column.Value[0] == "each" || column.Value == [2]string{"row", "key"} {
			add(column, Field{Path: column.Value[0] + "." + column.Value[1], Filled: d.Records, Rows: d.Records})
		}
	}
	for _, child := range d.Draft.Tables {
		if child.Parent == table && !notation.Elements {
			list := strings.TrimSuffix(child.Rows, tree.EveryItem.Selector)
			add(config.DraftColumn{Name: list, Type: anyText}, Field{Path: list, Filled: d.Records, Rows: d.Records})
		}
	}
	return candidates
}

// ownerIn is Order for OrderLines.
func ownerIn(table string) string {
	all := words(table)
	return strings.Join(all[:max(0, len(all)-1)], " ")
}

// inherit makes m's rows lead from where its parent's do, and lets it read the fields around
// them. The parent goes by the names of owners.
func (m *matching) inherit(parent *matching, owners []string, rows tree.Path, notation *tree.Notation) {
	up := "../"
	if notation.Elements {
		up = strings.Repeat(up, len(rows))
	}
	if parent.rows != "" {
		outer, absolute := notation.ReadPath(parent.rows)
		m.rows = notation.Relative(outer.Then(rows...))
		if absolute {
			m.rows = notation.Absolute(outer.Then(rows...))
		}
	}
	for _, outer := range parent.candidates {
		c := *outer
		c.path, c.isOwn = up+c.path, false
		c.names = append([]string{""}, outer.names...) // a nearer field comes first
		if outer.isOwn {
			c.names = make([]string, len(outer.names))
			for _, owner := range owners {
				c.names = append(c.names, singular(folded(owner))+outer.names[1])
			}
			c.names = append(c.names, outer.names[:2]...)
			// A column called Id is the row's own.
			c.names = each.Map(c.names, func(name string) string {
				if keyWords.has(name) {
					return ""
				}
				return name
			})
		}
		if c.column.Value != [2]string{"row", "key"} {
			m.candidates = append(m.candidates, &c)
		}
	}
}

// pair gives each field to one column at most, the closest names first.
func (m *matching) pair(e *existing) {
	m.read = map[string]*candidate{}
	taken := map[*candidate]bool{}
	ranks := 0
	for _, c := range m.candidates {
		ranks = max(ranks, len(c.names))
	}
	isInDoubt := map[string]bool{}
	for rank := range ranks {
		for _, live := range e.Columns {
			name := folded(live.Name)
			if m.read[live.Name] != nil || isInDoubt[live.Name] || name == "" {
				continue
			}
			var alike []*candidate
			for _, c := range m.candidates {
				if !taken[c] && rank < len(c.names) && c.names[rank] == name {
					alike = append(alike, c)
				}
			}
			if i := slices.IndexFunc(alike, func(c *candidate) bool { return c.path == live.Name }); i >= 0 {
				alike = alike[i : i+1]
			}
			isInDoubt[live.Name] = len(alike) > 1
			// An identity column called Id does not take the API's id from a column OrderId.
			if len(alike) == 1 && live.Generated == "" {
				m.read[live.Name], taken[alike[0]] = alike[0], true
			}
		}
	}
	for c := range taken {
		if c.isOwn {
			m.own++
		}
	}
}

func (m *matching) spare() (spare []*candidate) {
	taken := map[*candidate]bool{}
	for _, c := range m.read {
		taken[c] = true
	}
	return slices.DeleteFunc(slices.Clone(m.candidates), func(c *candidate) bool { return taken[c] })
}

// doubts lists the fields that a column without a match may be meant for. Choosing one could load the wrong values.
func (m *matching) doubts(column string) (paths []string) {
	const most = 3
	name := folded(column)
	for _, c := range m.spare() {
		isNear := func(other string) bool {
			return other != "" && name != "" && (strings.HasSuffix(other, name) || suggest.Nearest(name, []string{other}) != "")
		}
		if len(paths) < most && (slices.ContainsFunc(c.names, isNear) || !c.isOwn && c.field.Key && idWords.ends(column)) {
			paths = append(paths, c.path)
		}
	}
	return paths
}

// unused lists the first of the row's fields that no column reads.
func (m *matching) unused() (paths []string) {
	for _, c := range m.spare() {
		if c.isOwn && c.column.Value[0] == "" {
			paths = append(paths, c.path)
		}
	}
	if len(paths) > unread.MostShown {
		return append(paths[:unread.MostShown], "and more")
	}
	return paths
}

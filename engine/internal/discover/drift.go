package discover

import (
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/unread"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/tree"
)

// Drift compares a survey with the tables that read its source.
type Drift struct {
	*Reading
	records tree.Path
	rows    map[*config.Table]tree.Path // of the tables whose rows lie within a record
	read    []tree.Path
	known   *unread.Known
}

// Compare notes what source's tables read.
func (r *Reading) Compare(source *config.Source) *Drift {
	d := &Drift{Reading: r, rows: map[*config.Table]tree.Path{}, known: unread.Of(source)}
	if source.Format.Records != nil {
		records, _ := r.notation.ReadPath(source.Format.Records.String())
		d.records = withoutItems(records)
	} else if r.notation.Elements {
		d.records = tree.Path{tree.EveryMember}
	}
	for _, table := range source.Tables {
		from, inside := d.rows[table.Parent]
		row, ok := d.below(from, table.Rows)
		if table.IsRejects || !ok || table.Parent != nil && !inside {
			continue
		}
		var read []tree.Path
		for _, column := range slices.Concat(table.Columns, table.Fields) {
			if column.Path == nil {
				continue
			}
			// A column that keeps the whole row does not make its fields columns.
			if p, ok := d.columnPath(row, column); ok && len(p) > 0 && !slices.Equal(p, row) {
				read = append(read, p)
			}
		}
		if len(read) > 0 {
			d.rows[table] = row
		} else if len(row) > 0 {
			read = append(read, row)
		}
		d.read = append(d.read, read...)
	}
	return d
}

// shapeAt looks through arrays. It is nil where the survey met nothing, and past a wildcard.
func (r *Reading) shapeAt(p tree.Path) *shape {
	at := r.root
	for i := 0; at != nil; i++ {
		for at.item != nil && len(at.members) == 0 {
			at = at.item
		}
		if i == len(p) {
			break
		}
		at = at.byName[p[i].Name]
	}
	return at
}

// TakeNewColumns drafts the fields of table's rows that no table reads, and
// that no earlier call has drafted.
func (d *Drift) TakeNewColumns(table *config.Table) []config.DraftColumn {
	row, ok := d.rows[table]
	in := d.shapeAt(row)
	if !ok || in == nil {
		return nil
	}
	names := columnNamer(each.Map(table.Columns, func(c *config.Column) string { return c.Name })...)
	var columns []config.DraftColumn
	for _, f := range d.fields(in) {
		p := row.Then(f.path...)
		isRead := slices.ContainsFunc(d.read, func(read tree.Path) bool { return overlaps(p, read) })
		if len(f.path) > 0 && !isRead && !d.isKnown(table, f) {
			columns, d.read = append(columns, d.column(f, names)), append(d.read, p)
		}
	}
	return columns
}

// isKnown reports whether new_fields would pass over a field of table's rows, as it does for ignore_fields.
func (d *Drift) isKnown(table *config.Table, f field) bool {
	return slices.ContainsFunc(d.known.Rows, func(rows unread.Rows) bool {
		return rows.Table == table && d.known.Has(rows.Row.Then(f.path...), slices.Index(d.root.members, f.shape)+1)
	})
}

// HasRows reports whether the sample held any row of table, as far as can be told.
func (d *Drift) HasRows(table *config.Table) bool {
	row, ok := d.rows[table]
	if !ok || slices.Contains(row, tree.EveryMember) {
		return true
	}
	in := d.shapeAt(row)
	return in != nil && in.objects > 0
}

// MissingRows reports whether table's rows path names something that its parent's rows never had.
func (d *Drift) MissingRows(table *config.Table) (nearest string, missing bool) {
	row, ok := d.rows[table]
	if !ok || slices.Contains(row, tree.EveryMember) || d.shapeAt(row) != nil || table.Parent != nil && !d.HasRows(table.Parent) {
		return "", false
	}
	return d.nearest(d.rows[table.Parent], row, true), true
}

// Nearest returns the real path that is most like column's, if any is like it.
func (d *Drift) Nearest(table *config.Table, column *config.Column) string {
	row, inside := d.rows[table]
	if wanted, ok := d.columnPath(row, column); ok && inside {
		return d.nearest(row, wanted, false)
	}
	return ""
}

// nearest searches below row for a value, or for a list of records.
func (d *Drift) nearest(row, wanted tree.Path, list bool) (best string) {
	in := d.shapeAt(row)
	if in == nil || len(wanted) <= len(row) {
		return ""
	}
	bestScore := 0.49 // less is chance
	var search func(in *shape, at tree.Path)
	search = func(in *shape, at tree.Path) {
		for _, member := range in.members {
			here, inside := at.To(member.name), member
			full := row.Then(withoutItems(here)...)
			score := likeness(wanted[len(row):], here)
			// A field that was renamed is not read by another column, nor is it the object that held it.
			if slices.ContainsFunc(d.read, func(read tree.Path) bool { return slices.Equal(read, full) }) || overlaps(full, wanted) {
				score /= 2
			}
			if member.item != nil && len(member.item.members) > 0 {
				here, inside = here.Then(tree.EveryItem), member.item
			}
			if score > bestScore && (!list || len(inside.members) > 0) {
				best, bestScore = d.notation.Relative(here), score
			}
			search(inside, here)
		}
	}
	search(in, nil)
	return best
}

// likeness is from 0 to 1. A field that has moved keeps its name, and one that was renamed often keeps a part.
func likeness(a, b tree.Path) float64 {
	wholeA, wholeB := squash(strings.Join(a.Names(), " ")), squash(strings.Join(b.Names(), " "))
	score := levenshtein.Similarity(wholeA, wholeB, nil)
	if squash(a.Last()) == squash(b.Last()) || wholeA != "" && strings.Contains(wholeB, wholeA) {
		score = 0.6 + 0.4*score
	}
	return score
}

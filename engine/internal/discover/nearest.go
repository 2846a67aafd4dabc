package discover

import (
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/tree"
)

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

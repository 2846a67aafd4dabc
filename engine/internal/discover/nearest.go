package discover

import (
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/decant/decant/config"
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
func (d *Drift) nearest(row, wanted path, list bool) (best string) {
	in := d.shapeAt(row)
	if in == nil || len(wanted) <= len(row) {
		return ""
	}
	bestScore := 0.49 // less is chance
	var search func(in *shape, at path)
	search = func(in *shape, at path) {
		for _, member := range in.members {
			here, inside := at.then(step{name: member.name}), member
			full := row.then(withoutItems(here)...)
			score := likeness(wanted[len(row):], here)
			// A field that was renamed is not read by another column, nor is it the object that held it.
			if slices.ContainsFunc(d.read, func(read path) bool { return slices.Equal(read, full) }) || overlaps(full, wanted) {
				score /= 2
			}
			if member.item != nil && len(member.item.members) > 0 {
				here, inside = here.then(everyItem), member.item
			}
			if score > bestScore && (!list || len(inside.members) > 0) {
				best, bestScore = here.relative(d.format), score
			}
			search(inside, here)
		}
	}
	search(in, nil)
	return best
}

// likeness is from 0 to 1. A field that has moved keeps its name, and one that was renamed often keeps a part.
func likeness(a, b path) float64 {
	wholeA, wholeB := squash(strings.Join(a.names(), " ")), squash(strings.Join(b.names(), " "))
	score := levenshtein.Similarity(wholeA, wholeB, nil)
	if squash(a.last()) == squash(b.last()) || wholeA != "" && strings.Contains(wholeB, wholeA) {
		score = 0.6 + 0.4*score
	}
	return score
}

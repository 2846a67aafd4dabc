package diff

import (
	"slices"

	"github.com/decant/decant/providers"
)

// A wish is one renamed_from, of a table or a column. It may stay in the files
// long after the rename is made, so its verdict says whether it is still to do.
type wish[N comparable] struct {
	from, to   N    // as the database compares them
	fromExists bool // in the live database
	toExists   bool
	recorded   bool // the state says that this very rename was made
	reused     bool // the state knows another table or column by the old name
	verdict    renameVerdict
}

type renameVerdict int

const (
	alreadyMade renameVerdict = iota
	pending
	circular   // pending, unless made already: the names are the same before and after
	bothExist  // the new name is taken, and will stay so
	noneExists // neither name is there
	contested  // another wish has the same old name
)

// settle gives each wish its verdict.
func settle[N comparable](wishes []*wish[N]) {
	leaving := map[N]*wish[N]{}
	for _, w := range wishes {
		switch {
		case w.from == w.to, w.recorded && w.reused, w.toExists && (w.recorded || !w.fromExists):
			w.verdict = alreadyMade
		case !w.fromExists:
			w.verdict = noneExists
		case leaving[w.from] != nil:
			w.verdict = contested
		default:
			leaving[w.from] = w
		}
	}
	for _, w := range leaving {
		w.verdict = follow(w, leaving)
	}
}

// follow walks a chain of renames to its end: a free name, a taken one, or
// its own start.
func follow[N comparable](start *wish[N], leaving map[N]*wish[N]) renameVerdict {
	w := start
	for range leaving {
		next := leaving[w.to]
		switch {
		case !w.toExists:
			return pending
		case next == nil:
			return bothExist
		case next == start:
			return circular
		}
		w = next
	}
	return bothExist
}

// inOrder sorts renames so that each finds its name free, and breaks circles
// by way of a spare name.
func inOrder[N comparable](moves []providers.Renaming[N], key func(N) N, spare func(from N, n int) N) []providers.Renaming[N] {
	var ordered []providers.Renaming[N]
	moves = slices.Clone(moves)
	for len(moves) > 0 {
		taken := map[N]bool{}
		for _, m := range moves {
			taken[key(m.From)] = true
		}
		free := slices.IndexFunc(moves, func(m providers.Renaming[N]) bool { return !taken[key(m.To)] })
		if free < 0 {
			parked := spare(moves[0].From, len(ordered))
			ordered = append(ordered, providers.Renaming[N]{From: moves[0].From, To: parked})
			moves[0].From = parked
			continue
		}
		ordered = append(ordered, moves[free])
		moves = slices.Delete(moves, free, free+1)
	}
	return ordered
}

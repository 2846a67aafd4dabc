package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// edge is a reference to something that must come first.
type edge[T any] struct {
	to T
	at hcl.Range
}

// inOrder returns each item after those it needs, and reports cycles.
func inOrder[T comparable](l *loader, items []T, needs func(T) []edge[T], address func(T) string) []T {
	var ordered, trail []T
	done := map[T]bool{}
	var place func(T)
	place = func(item T) {
		if done[item] {
			return
		}
		trail = append(trail, item)
		for _, need := range needs(item) {
			start := slices.Index(trail, need.to)
			if start < 0 {
				place(need.to)
				continue
			}
			var cycle []string
			for _, member := range trail[start:] {
				cycle = append(cycle, address(member))
			}
			l.fail(need.at, "Cycle", "Each of these needs the next, so none can come first: %s -> %s. Remove one of the references.", strings.Join(cycle, " -> "), cycle[0])
		}
		trail, done[item], ordered = trail[:len(trail)-1], true, append(ordered, item)
	}
	for _, item := range items {
		place(item)
	}
	return ordered
}

func (l *loader) orderSources(sources []*sourceBlock) []*Source {
	var ordered []*Source
	for _, s := range inOrder(l, sources, (*sourceBlock).dependencies, (*sourceBlock).Address) {
		ordered = append(ordered, s.Source)
	}
	return ordered
}

// dependencies reads depends_on, adds the sources of the tables that s names
// in SQL, and fills DependsOn.
func (s *sourceBlock) dependencies() (needed []edge[*sourceBlock]) {
	need := func(other *sourceBlock, at hcl.Range) {
		if other != nil && !slices.Contains(s.DependsOn, other.Source) {
			needed, s.DependsOn = append(needed, edge[*sourceBlock]{other, at}), append(s.DependsOn, other.Source)
		}
	}
	for _, x := range s.listed("depends_on") {
		if written := strings.TrimPrefix(s.source(x.Range()), `"`); strings.HasPrefix(written, "source") {
			need(resolve(s.loader, x, "source", s.sources), x.Range())
		} else if table := resolve(s.loader, x, "table", s.tables); table != nil {
			need(table.from, x.Range())
		}
	}
	for _, use := range s.tableUses {
		if use.check(s); use.table.from != s {
			need(use.table.from, use.at)
		}
	}
	return needed
}

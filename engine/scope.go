package engine

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/decant/decant/config"
)

// scope is the part of a configuration that a plan covers.
type scope struct {
	sources  []*config.Source // in the configuration's order, perhaps with fewer tables
	targets  []string         // none: everything
	warnings []string
	// addresses has those of the sources and their tables.
	addresses map[string]bool
}

// covers reports whether a table block, present or deleted, is in the plan.
func (s *scope) covers(address string) bool {
	return len(s.targets) == 0 || s.addresses[address] || slices.Contains(s.targets, address)
}

// names reports whether source was asked for, rather than brought along to load first.
func (s *scope) names(source *config.Source) bool {
	targeted := func(table *config.Table) bool { return slices.Contains(s.targets, table.Address()) }
	return len(s.targets) == 0 || slices.Contains(s.targets, source.Address()) || slices.ContainsFunc(source.Tables, targeted)
}

func tableAt(source *config.Source, address string) *config.Table {
	for _, table := range source.Tables {
		if table.Address() == address {
			return table
		}
	}
	return nil
}

// newScope follows -target: to a table's relatives, and to the sources that must load first.
func (e *Engine) newScope(opts Options) (*scope, error) {
	s := &scope{sources: e.Config.Sources, targets: opts.Targets}
	if len(opts.Targets) > 0 {
		known := e.addresses()
		for _, db := range e.State.Databases {
			for _, table := range db.Tables {
				known = append(known, table.Address)
			}
		}
		for _, target := range opts.Targets {
			if !slices.Contains(known, target) {
				return nil, unknownAddress("-target=", target, known)
			}
		}
		s.narrow(opts.Destroy)
	}
	s.addresses = map[string]bool{}
	for _, address := range addressesOf(s.sources) {
		s.addresses[address] = true
	}
	for _, address := range opts.Replace {
		tables := slices.DeleteFunc(e.addresses(), func(a string) bool { return !strings.HasPrefix(a, "table.") })
		if !slices.Contains(tables, address) {
			return nil, unknownAddress("-replace=", address, tables)
		}
		if !s.covers(address) {
			return nil, fmt.Errorf("-replace=%s lies outside every -target: add -target=%[1]s", address)
		}
	}
	return s, nil
}

func (s *scope) narrow(destroy bool) {
	needed := map[*config.Source]bool{}
	var kept []*config.Source
	for _, source := range slices.Backward(s.sources) {
		part := source
		if !needed[source] && !slices.Contains(s.targets, source.Address()) {
			if part = s.targetedPart(source, destroy); part == nil {
				continue
			}
		}
		// A source "sql" is targeted to parse what has landed, without landing more.
		if !destroy && source.Query == nil {
			for _, first := range source.DependsOn {
				needed[first] = true
			}
		}
		kept = append(kept, part)
	}
	slices.Reverse(kept)
	s.sources = kept
}

// targetedPart is source with only the tables that the targets need, or nil.
func (s *scope) targetedPart(source *config.Source, destroy bool) *config.Source {
	wanted := func(table *config.Table) bool {
		if destroy {
			// Dropping a table takes its children, and leaves its parent.
			for ; table != nil && !slices.Contains(s.targets, table.Address()); table = table.Parent {
			}
			return table != nil
		}
		return slices.ContainsFunc(source.Tables, func(target *config.Table) bool {
			return slices.Contains(s.targets, target.Address()) && family(target) == family(table)
		})
	}
	part := *source
	part.Tables = slices.DeleteFunc(slices.Clone(source.Tables), func(table *config.Table) bool { return !wanted(table) })
	switch {
	case len(part.Tables) == 0:
		return nil
	case len(part.Tables) == len(source.Tables):
		return source
	case !destroy && (isIncremental(source) || len(source.PreSQL)+len(source.PostSQL) > 0):
		s.warnings = append(s.warnings, fmt.Sprintf(
			"-target takes all tables of %s, as they share its cursor, files or hooks.", source.Address()))
		return source
	}
	return &part
}

// family returns the top table of those that load together: a parent, its children and their rejects.
func family(table *config.Table) *config.Table {
	if table.IsRejects {
		tables := table.Source.Tables
		table = tables[slices.IndexFunc(tables, func(t *config.Table) bool { return t.Rejects == table })]
	}
	for table.Parent != nil {
		table = table.Parent
	}
	return table
}

func (e *Engine) addresses() []string { return addressesOf(e.Config.Sources) }

func addressesOf(sources []*config.Source) []string {
	var addresses []string
	for _, source := range sources {
		addresses = append(addresses, source.Address())
		for _, table := range source.Tables {
			addresses = append(addresses, table.Address())
		}
	}
	return addresses
}

func unknownAddress(prefix, address string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("%s%s is not in the configuration, which is empty", prefix, address)
	}
	const closeEnough = 3
	for _, candidate := range known {
		if strings.HasSuffix(candidate, "."+address) || levenshtein.Distance(address, candidate, nil) < closeEnough {
			return fmt.Errorf("%s%s is not in the configuration. Did you mean %s?", prefix, address, candidate)
		}
	}
	return fmt.Errorf("%s%s is not in the configuration, which has: %s", prefix, address, strings.Join(slices.Compact(slices.Sorted(slices.Values(known))), ", "))
}

// ancestry has, for each source, a bit for every source that it waits for, directly or through others.
type ancestry struct {
	number    map[string]int // by label
	ancestors []big.Int
}

// newAncestry takes sources in the order of their dependencies.
func newAncestry(sources []*config.Source) ancestry {
	a := ancestry{number: map[string]int{}, ancestors: make([]big.Int, len(sources))}
	for i, source := range sources {
		a.number[source.Label] = i
		own := &a.ancestors[i]
		for _, first := range source.DependsOn {
			j := a.number[first.Label]
			own.Or(own, &a.ancestors[j])
			own.SetBit(own, j, 1)
		}
	}
	return a
}

// follows reports whether source waits for first.
func (a ancestry) follows(source, first *config.Source) bool {
	return len(source.DependsOn) > 0 && a.ancestors[a.number[source.Label]].Bit(a.number[first.Label]) == 1
}

package engine

import (
	"fmt"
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
}

// covers reports whether a table block, present or deleted, is in the plan.
func (s *scope) covers(address string) bool {
	return len(s.targets) == 0 || slices.Contains(s.targets, address) ||
		slices.ContainsFunc(s.sources, func(source *config.Source) bool { return tableAt(source, address) != nil })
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

func (e *Engine) addresses() []string {
	var addresses []string
	for _, source := range e.Config.Sources {
		addresses = append(addresses, source.Address())
		for _, table := range source.Tables {
			addresses = append(addresses, table.Address())
		}
	}
	return addresses
}

func unknownAddress(prefix, address string, known []string) error {
	const closeEnough = 3
	for _, candidate := range known {
		if strings.HasSuffix(candidate, "."+address) || levenshtein.Distance(address, candidate, nil) < closeEnough {
			return fmt.Errorf("%s%s is not in the configuration. Did you mean %s?", prefix, address, candidate)
		}
	}
	return fmt.Errorf("%s%s is not in the configuration, which has: %s", prefix, address, strings.Join(slices.Compact(slices.Sorted(slices.Values(known))), ", "))
}

// follows reports whether source waits for first, directly or through others.
func follows(source, first *config.Source) bool {
	seen := map[*config.Source]bool{}
	for queue := slices.Clone(source.DependsOn); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; next.Label == first.Label {
			return true
		} else if !seen[next] {
			seen[next] = true
			queue = append(queue, next.DependsOn...)
		}
	}
	return false
}

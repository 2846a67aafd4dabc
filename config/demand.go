package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/providers"
)

// Use is the part of a configuration that a command is about to rely on.
type Use struct {
	Databases []*Database // to connect to
	Tables    []*Table    // to know their names
	Sources   []*Source   // with all their tables, and without their auth
	SignIns   []*Source   // only for their auth
	Statuses  []*Source   // only for what decant status reads of them
	Login     *providers.Auth
	Tags      bool // of all sources, to choose among them
	// Everything is set to conclude that what the configuration lacks has been removed from it.
	Everything bool
}

// MissingError tells of the variables and env() calls that a command uses, and that have no value.
type MissingError struct{ Diagnostics []Diagnostic }

func (e *MissingError) Error() string {
	var lines []string
	for _, d := range e.Diagnostics {
		lines = append(lines, fmt.Sprintf("%s line %d: %s: %s", d.File, d.Line, d.Summary, d.Detail))
	}
	return strings.Join(lines, "\n")
}

// Demand returns a *MissingError unless all of use has its values. It never does without Options.OnDemand.
func (c *Config) Demand(use Use) error {
	if c == nil || c.incomplete == nil {
		return nil
	}
	return c.incomplete.demand(use)
}

// incomplete is a configuration in which some value is missing.
type incomplete struct {
	*shared
	// These are by address, as the engine copies sources.
	sources map[string]*sourceBlock
	tables  map[string]*tableBlock
}

func (s *shared) newIncomplete() *incomplete {
	s.lacks.closed = true
	if len(s.lacks.postponed) == 0 {
		return nil
	}
	c := &incomplete{s, map[string]*sourceBlock{}, map[string]*tableBlock{}}
	for _, source := range s.allSources {
		c.sources[source.Address()] = source
	}
	for _, l := range s.loaders {
		for _, t := range l.tables {
			c.tables[t.Address()] = t
		}
	}
	return c
}

func (c *incomplete) demand(use Use) error {
	var needed []expr.Lack
	for _, db := range use.Databases {
		if b := c.databaseBlocks[db]; b != nil { // else its source waits for it
			namesTables := func(name string) bool { return slices.Contains(schemaArguments, name) }
			needed = append(needed, b.lacksIn(slices.DeleteFunc(b.schema.ArgumentNames(), namesTables)...)...)
		}
	}
	for _, table := range use.Tables {
		needed = append(needed, c.tables[table.Address()].lacksForName()...)
	}
	for _, source := range use.Sources {
		needed = append(needed, c.sources[source.Address()].lacksToRead()...)
	}
	for _, source := range use.Statuses {
		s := c.sources[source.Address()]
		needed = append(needed, slices.Concat(s.lacksIn("database", "enabled", "freshness"), s.lacksInCalls())...)
	}
	for _, source := range use.SignIns {
		needed = append(needed, c.sources[source.Address()].auth.lacksToSignIn()...)
	}
	for _, source := range c.allSources {
		if use.Tags {
			needed = append(needed, source.lacksForTags()...)
		}
	}
	if use.Login != nil {
		needed = append(needed, c.lacksToLogIn(use.Login)...)
	}
	for _, t := range c.allTables {
		// A table whose source is not known may be any source's.
		if use.Everything || len(use.Sources) > 0 && t.from == nil {
			needed = append(needed, slices.Concat(t.lacksInAll(), t.lacksInCalls())...)
		}
	}
	for _, l := range c.allInstances {
		if use.Everything {
			needed = append(needed, l.lacksInCalls()...)
		}
	}
	if len(needed) == 0 {
		return nil
	}
	told := c.report
	told.found = nil
	for _, lack := range slices.Compact(slices.Sorted(slices.Values(needed))) {
		told.found = append(told.found, c.lacks.postponed[lack])
	}
	return &MissingError{told.diagnostics()}
}

func (t *tableBlock) lacksForName() []expr.Lack {
	if t == nil {
		return nil
	}
	found := slices.Concat(t.lacksIn("name", "schema", "source", "parent", "history", "on_bad_row"), t.lacksInCalls(), t.parent.lacksForName())
	if from := t.declaredSource(); from != nil {
		found = slices.Concat(found, from.lacksIn("database"), from.lacksInCalls())
		if from.Database != nil {
			found = append(found, t.databaseBlocks[from.Database].lacksIn(schemaArguments...)...)
		}
	}
	return found
}

// declaredSource is from, also for a history or a table of rejects.
func (t *tableBlock) declaredSource() *sourceBlock {
	for _, owner := range []*tableBlock{t, t.rejectsOf, t.historyOf} {
		if owner != nil && owner.from != nil {
			return owner.from
		}
	}
	return nil
}

func (s *sourceBlock) lacksToRead() []expr.Lack {
	found := slices.Concat(s.lacksInAll(), s.lacksInCalls())
	if s.auth != nil && len(s.auth.eachUses) > 0 { // it says which control columns are credentials
		found = append(found, s.auth.block.lacksIn("enabled")...)
	}
	for _, t := range s.tableBlocks {
		found = slices.Concat(found, t.lacksInAll(), t.lacksInCalls())
	}
	for _, use := range s.tableUses {
		found = append(found, use.table.lacksForName()...)
	}
	return found
}

func (a *authBlock) lacksToSignIn() []expr.Lack {
	if a == nil {
		return nil
	}
	return slices.Concat(a.block.lacksInAll(), a.block.lacksInCalls())
}

// lacksToLogIn includes the certificates, which are in the sources that use spec.
func (c *incomplete) lacksToLogIn(spec *providers.Auth) (found []expr.Lack) {
	for _, l := range c.loaders {
		for _, a := range l.auths {
			if a != nil && a.Auth == spec {
				found = append(found, a.lacksToSignIn()...)
			}
		}
	}
	for _, s := range c.allSources {
		if s.auth != nil && s.auth.Auth == spec {
			found = append(found, s.lacksIn("tls")...)
		}
	}
	return found
}

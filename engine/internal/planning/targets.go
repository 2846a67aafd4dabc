package planning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Selection is the part of a configuration that a plan covers.
type Selection struct {
	Sources  []*config.Source // in the configuration's order, perhaps with fewer tables
	Disabled []string         // addresses of the sources that were asked for and have enabled = false
	isWhole  bool             // nothing narrows it, so it covers the tables of deleted blocks too
	// targets and excluded have each module's sources and tables in its place.
	targets, excluded map[string]bool
	warnings          []string
	// addresses has those of the sources and their tables.
	addresses       map[string]bool
	formerHistories map[string]bool
}

// covers reports whether a table block, present or deleted, is in the plan.
func (s *Selection) covers(table string) bool {
	return s.isWhole || s.addresses[table] || s.targets[table] || s.formerHistories[table]
}

// findFormerHistories brings the history that a table no longer declares into that table's
// plan. Left out, it would miss the table's changes and still seem up to date.
func (s *Selection) findFormerHistories(p *project.Project) {
	s.formerHistories = map[string]bool{}
	for _, db := range p.State.Databases {
		for _, table := range db.Tables {
			owner := strings.TrimSuffix(table.Address, "_history")
			isHistory := slices.ContainsFunc(table.Definition.Columns, func(c schema.Column) bool { return c.Name == providers.ValidTo })
			if isHistory && s.addresses[owner] && p.Table(table.Address) == nil && !s.excluded[table.Address] {
				s.formerHistories[table.Address] = true
			}
		}
	}
}

// names reports whether source was asked for, rather than brought along to load first.
func (s *Selection) names(source *config.Source) bool {
	targeted := func(table *config.Table) bool { return s.targets[table.Address()] }
	return s.targets[source.Address()] || slices.ContainsFunc(project.Tables(source), targeted)
}

// Select follows what the options choose: to a table's relatives, and to the sources that must load first.
func Select(p *project.Project, opts Options) (*Selection, error) {
	s := &Selection{Sources: p.Config.Sources}
	if err := s.choose(p, opts); err != nil {
		return nil, err
	}
	s.isWhole = len(opts.Targets)+len(opts.Tags)+len(s.excluded) == 0
	if err := s.narrow(opts); err != nil {
		return nil, err
	}
	s.indexAddresses()
	s.findFormerHistories(p)
	if err := s.refuseEmpty(opts); err != nil {
		return nil, err
	}
	s.warnOfDisabled(p, opts)
	if err := cmp.Or(checkAllowDelete(p, opts.AllowDelete), s.checkReplace(p, opts)); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Selection) indexAddresses() {
	s.addresses = map[string]bool{}
	for _, selected := range project.Addresses(s.Sources) {
		s.addresses[selected] = true
	}
}

// checkReplace refuses a -replace that names no table of the plan.
func (s *Selection) checkReplace(p *project.Project, opts Options) error {
	for _, replaced := range opts.Replace {
		switch {
		case p.Table(replaced) == nil:
			return fmt.Errorf("-replace=%w", unknownTable(p, replaced))
		case s.excluded[replaced], len(opts.Tags) > 0 && !s.covers(replaced):
			return fmt.Errorf("-replace=%s is not selected: -tag or -exclude leaves it out", replaced)
		case !s.covers(replaced):
			return fmt.Errorf("-replace=%s lies outside every -target: add -target=%s", replaced, address.Argument(replaced))
		}
	}
	return nil
}

func unknownTable(p *project.Project, typed string) error {
	tables := slices.DeleteFunc(project.Addresses(p.Config.Sources), address.Source.Matches)
	return project.UnknownAddress(typed, tables)
}

func (s *Selection) narrow(opts Options) (err error) {
	needed := map[*config.Source]bool{}
	var kept []*config.Source
	for _, source := range slices.Backward(s.Sources) {
		if s.excluded[source.Address()] {
			continue
		}
		part := source
		if isNeeded := needed[source] && !source.Disabled; !isNeeded && !s.targets[source.Address()] {
			part = s.targetedPart(source, opts.Destroy)
		}
		if part != nil {
			part, err = s.withoutExcluded(part, opts.Destroy)
		}
		if err != nil {
			return err
		}
		if part == nil {
			delete(s.targets, source.Address()) // when all its tables are excluded
			continue
		}
		// A source "sql" is targeted to parse what has landed, without landing more.
		if !opts.Destroy && !opts.NoDeps && !source.Disabled && source.Query == nil {
			for _, first := range source.DependsOn {
				needed[first] = true
			}
		}
		kept = append(kept, part)
	}
	slices.Reverse(kept)
	s.Sources = kept
	return nil
}

// loadsAsOne reports whether source cannot load some of its tables without the others.
func loadsAsOne(source *config.Source) bool {
	return project.IsIncremental(source) || len(source.PreSQL)+len(source.PostSQL) > 0
}

// targetedPart is source with only the tables that the targets need, or nil.
func (s *Selection) targetedPart(source *config.Source, destroy bool) *config.Source {
	targeted := slices.DeleteFunc(project.Tables(source), func(table *config.Table) bool { return !s.targets[table.Address()] })
	wanted := func(table *config.Table) bool {
		return slices.ContainsFunc(targeted, func(target *config.Table) bool {
			if destroy {
				return isWithin(table, target) // dropping a table takes its children, and leaves its parent
			}
			return project.Family(target) == project.Family(table)
		})
	}
	part := *source
	part.Tables = slices.DeleteFunc(slices.Clone(source.Tables), func(table *config.Table) bool { return !wanted(table) })
	switch {
	case len(part.Tables) == 0:
		return nil
	case len(part.Tables) == len(source.Tables):
		return source
	case !destroy && loadsAsOne(source):
		s.warnings = append(s.warnings, fmt.Sprintf(
			"-target takes all tables of %s, as they share its cursor, files or hooks.", source.Address()))
		return source
	}
	return &part
}

// isWithin reports whether table is top or one of its descendants.
func isWithin(table, top *config.Table) bool {
	return table == top || table.Parent != nil && isWithin(table.Parent, top)
}

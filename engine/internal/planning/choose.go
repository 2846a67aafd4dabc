package planning

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/internal/tags"
)

// This file turns -target, -tag and -exclude into the addresses that were asked for, and those that were ruled out.

// choose fills targets and excluded.
func (s *Selection) choose(p *project.Project, opts Options) error {
	known := project.Addresses(p.Config.Sources)
	for _, db := range p.State.Databases {
		for _, table := range db.Tables {
			known = append(known, table.Address)
		}
	}
	expand := func(flag string, typed []string) (map[string]bool, error) {
		named, unknown := address.Expand(typed, known)
		if len(unknown) > 0 {
			return nil, fmt.Errorf("%s=%w", flag, project.UnknownAddress(unknown[0], known))
		}
		set := map[string]bool{}
		for _, text := range named {
			set[p.Config.Moves.Current(text)] = true
		}
		return set, nil
	}
	var err error
	if s.targets, err = expand("-target", opts.Targets); err != nil {
		return err
	}
	if s.excluded, err = expand("-exclude", opts.Exclude); err != nil {
		return err
	}
	// Only what is declared: a table without a block may be an excluded one under its former name.
	if len(opts.Targets) == 0 {
		for _, source := range p.Config.Sources {
			s.targets[source.Address()] = true
		}
	}
	if err := s.keepTagged(p, opts); err != nil {
		return err
	}
	for _, source := range p.Config.Sources {
		if err := s.exclude(source, opts); err != nil {
			return err
		}
	}
	maps.DeleteFunc(s.targets, func(target string, _ bool) bool { return s.excluded[target] })
	return nil
}

// keepTagged narrows the targets to the sources that have one of the tags.
func (s *Selection) keepTagged(p *project.Project, opts Options) error {
	if len(opts.Tags) == 0 {
		return nil
	}
	tagged, err := tags.Sources(p.Config, opts.Tags)
	if err != nil {
		return err
	}
	addresses := project.Addresses(tagged)
	// Someone who took the flags to add up would miss that target's load.
	if _, untagged := address.Expand(opts.Targets, addresses); len(untagged) > 0 {
		return fmt.Errorf("-target=%s has no source tagged %s. Together, -target and -tag choose only what fits both", untagged[0], suggest.List(opts.Tags, "or"))
	}
	kept := map[string]bool{}
	for _, text := range addresses {
		if s.targets[text] {
			kept[text] = true
		}
	}
	s.targets = kept
	return nil
}

// exclude widens an exclusion to the tables that cannot load without what it names.
func (s *Selection) exclude(source *config.Source, opts Options) error {
	if source.Disabled && s.names(source) && !s.excluded[source.Address()] {
		s.Disabled = append(s.Disabled, source.Address())
	}
	if source.Disabled && opts.LoadOnly { // so that changes to its tables stop nothing
		s.excluded[source.Address()] = true
	}
	for _, table := range project.Tables(source) {
		top := project.Family(table).Address()
		if s.excluded[source.Address()] || s.excluded[top] {
			s.excluded[table.Address()] = true
		} else if s.excluded[table.Address()] {
			return fmt.Errorf("-exclude cannot part %s from %s, as they load together. To leave both out, use -exclude=%s", table.Address(), top, address.Argument(top))
		}
	}
	return nil
}

// withoutExcluded is source without the excluded tables, or nil if it is left with none.
func (s *Selection) withoutExcluded(source *config.Source, destroy bool) (*config.Source, error) {
	isExcluded := func(table *config.Table) bool { return s.excluded[table.Address()] }
	first := slices.IndexFunc(source.Tables, isExcluded)
	if first < 0 {
		return source, nil
	}
	part := *source
	part.Tables = slices.DeleteFunc(slices.Clone(source.Tables), isExcluded)
	switch {
	case len(part.Tables) == 0:
		return nil, nil
	case !destroy && loadsAsOne(source):
		return nil, fmt.Errorf("-exclude cannot part %s from the other tables of %s, as they share its cursor, files or hooks. To leave all out, use -exclude=%s",
			source.Tables[first].Address(), source.Address(), address.Argument(source.Address()))
	}
	return &part, nil
}

// refuseEmpty keeps a run that would do nothing from passing for a load.
func (s *Selection) refuseEmpty(opts Options) error {
	hasWork := slices.ContainsFunc(s.Sources, func(source *config.Source) bool { return !source.Disabled || !opts.loads() })
	switch {
	case hasWork, !opts.LoadOnly && s.mayDrop():
		return nil
	case len(s.Disabled) == 1:
		return fmt.Errorf("nothing would load: %s has enabled = false. Enable it, or use -schema-only to change only its tables", s.Disabled[0])
	case len(s.Disabled) > 1:
		return fmt.Errorf("nothing would load: %s and the other selected sources have enabled = false. Enable one, or use -schema-only to change only their tables", s.Disabled[0])
	case len(opts.Exclude) > 0:
		return errors.New("nothing is selected: -exclude=" + strings.Join(opts.Exclude, " -exclude=") + " leaves no source")
	}
	return nil
}

// warnOfDisabled tells of the disabled sources that -target asks for by name, as opposed to by module.
func (s *Selection) warnOfDisabled(p *project.Project, opts Options) {
	for _, typed := range opts.Targets {
		target := p.Config.Moves.Current(address.Typed(typed))
		if table := p.Table(target); table != nil {
			target = project.Family(table).Source.Address()
		}
		if opts.loads() && slices.Contains(s.Disabled, target) {
			s.warnings = append(s.warnings, fmt.Sprintf("-target=%s is not loaded: %s has enabled = false.", address.Typed(typed), target))
		}
	}
}

func (o Options) loads() bool { return !o.SchemaOnly && !o.Destroy }

// loads reports whether the run is to load source, and not only to change its tables.
func (p *Work) loads(source *config.Source) bool { return p.Options.loads() && !source.Disabled }

// queriesControl reports whether the run needs the rows of source's control query. Those of a disabled source only name tables.
func (p *Work) queriesControl(source *config.Source) bool {
	namesTables := slices.ContainsFunc(source.Tables, func(table *config.Table) bool { return table.NameUsesEach })
	return hasControlQuery(source) && !p.Options.Destroy && (!source.Disabled || namesTables)
}

func hasControlQuery(source *config.Source) bool {
	return source.Control != nil && source.Control.Query != nil
}

// Disabled lists the selected sources whose loads the run skips.
func (p *Work) Disabled() []string {
	if !p.Options.loads() {
		return nil
	}
	return p.selection.Disabled
}

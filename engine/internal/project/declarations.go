package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/internal/words"
)

// Source returns the source at an address.
func (p *Project) Source(address string) (*config.Source, error) {
	for _, source := range p.Config.Sources {
		if source.Address() == address {
			return source, nil
		}
	}
	return nil, cmp.Or(p.Config.Demand(config.Use{Everything: true}), UnknownAddress(address, Addresses(p.Config.Sources)))
}

// Table returns the table at an address, or nil.
func (p *Project) Table(address string) *config.Table {
	for _, source := range p.Config.Sources {
		for _, table := range Tables(source) {
			if table.Address() == address {
				return table
			}
		}
	}
	return nil
}

// Tables lists those that source loads, each followed by its history if it has one.
func Tables(source *config.Source) []*config.Table {
	var tables []*config.Table
	for _, table := range source.Tables {
		tables = append(tables, table)
		if table.History != nil {
			tables = append(tables, table.History)
		}
	}
	return tables
}

// Addresses lists those of sources and their tables.
func Addresses(sources []*config.Source) []string {
	var addresses []string
	for _, source := range sources {
		addresses = append(addresses, source.Address())
		for _, table := range Tables(source) {
			addresses = append(addresses, table.Address())
		}
	}
	return addresses
}

// mostListed keeps the addresses of hundreds of instances out of a message.
const mostListed = 30

// UnknownAddress is the error for an address that is not among known.
func UnknownAddress(typed string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("%s is not in the configuration, which is empty", typed)
	}
	var modules []string
	for _, candidate := range known {
		inModules := address.Modules(candidate)
		if slices.Contains(inModules, typed) {
			return fmt.Errorf("%s is a module. Name one thing in it, such as %s", typed, candidate)
		}
		modules = append(modules, inModules...)
	}
	meant := suggest.Nearest(typed, slices.Concat(known, modules))
	if i := slices.IndexFunc(known, func(candidate string) bool { return strings.HasSuffix(candidate, "."+typed) }); i >= 0 {
		meant = known[i]
	}
	if meant != "" {
		return fmt.Errorf("%s is not in the configuration. Did you mean %s?", typed, meant)
	}
	listed := slices.Compact(slices.Sorted(slices.Values(known)))
	listed = words.Abridge(listed, mostListed, "and %d more")
	return fmt.Errorf("%s is not in the configuration, which has: %s", typed, strings.Join(listed, ", "))
}

// IsIncremental reports whether source has checkpoints.
func IsIncremental(source *config.Source) bool {
	return source.Cursor != nil || source.OnlyNew || source.ChangedColumn() != ""
}

// Family returns the top table of those that load together: a parent, its children, their histories and their rejects.
func Family(table *config.Table) *config.Table {
	table = cmp.Or(table.HistoryOf, table)
	if table.IsRejects {
		tables := table.Source.Tables
		table = tables[slices.IndexFunc(tables, func(t *config.Table) bool { return t.Rejects == table })]
	}
	for table.Parent != nil {
		table = table.Parent
	}
	return table
}

package planning

import (
	"context"
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file has what a plan says of the stored rows that a load replaces.

// StoredRows is engine.StoredRows.
type StoredRows struct {
	Address              string
	Rows                 int64
	InPlace, Partitioned bool
}

// storedTables gives the live tables of each block whose rows outlast the schema changes.
type storedTables map[*config.Table][]*providers.LiveTable

// describeStoredRows counts the rows that a full refresh puts at stake, and
// warns of the foreign keys that a replace would hit.
func (p *Work) describeStoredRows(ctx context.Context, source *Source) error {
	replaces := func(table *config.Table) bool { return load.Mode(table, source.Refresh) == providers.Replace }
	if !slices.ContainsFunc(source.Tables, replaces) {
		return nil
	}
	stored, err := p.findStoredTables(ctx, source)
	if err != nil {
		return err
	}
	for _, table := range source.Tables {
		if !replaces(table) {
			continue
		}
		p.warnOfForeignKeys(source, table, stored)
		if !source.Refresh {
			continue
		}
		stake := StoredRows{Address: table.Address(), InPlace: load.InPlace(table, source.Refresh), Partitioned: len(project.Family(table).Partition) > 0}
		for _, live := range stored[table] {
			rows, _, err := source.DB.CountValues(ctx, live.Name, nil)
			if err != nil {
				return fmt.Errorf("counting the rows of %s: %w", live.Name, err)
			}
			stake.Rows += rows
		}
		source.AtStake = append(source.AtStake, stake)
	}
	return nil
}

func (p *Work) findStoredTables(ctx context.Context, source *Source) (storedTables, error) {
	work := p.WorkOn(source.DB)
	stored := storedTables{}
	for _, table := range source.Layout.Tables {
		if live := work.Changes.Surviving[table.Definition.Name]; live != nil {
			stored[table.Declared] = append(stored[table.Declared], live)
		}
	}
	if source.ControlRows != nil {
		return stored, nil
	}
	// Until the control rows are known, the tables that they named before stand in.
	for _, table := range source.Tables {
		if !table.NameUsesEach {
			continue
		}
		var names []schema.Name
		for _, remembered := range work.Kept {
			if remembered.Address == table.Address() {
				names = append(names, remembered.Definition.Name)
			}
		}
		if len(names) == 0 {
			continue
		}
		snapshot, err := source.DB.Inspect(ctx, names)
		if err != nil {
			return nil, fmt.Errorf("reading the catalog: %w", err)
		}
		for _, name := range names {
			if live := snapshot.Tables[name]; live != nil {
				stored[table] = append(stored[table], live)
			}
		}
	}
	return stored, nil
}

// deleteEffects says what becomes of the table that holds a foreign key.
var deleteEffects = map[providers.DeleteRule]string{
	providers.NoAction:   "makes the load fail while a row of %s refers to one of them",
	providers.Cascade:    "then deletes the rows of %s that refer to them (ON DELETE CASCADE)",
	providers.SetNull:    "then clears the references to them in %s (ON DELETE SET NULL)",
	providers.SetDefault: "then resets the references to them in %s (ON DELETE SET DEFAULT)",
}

func (p *Work) warnOfForeignKeys(source *Source, table *config.Table, stored storedTables) {
	inPlace := load.InPlace(table, source.Refresh)
	deletes, advice := "replace deletes the stored rows of %s, also those that come again", ` With mode = "merge" and a key, rows that come again stay in place.`
	if inPlace {
		deletes, advice = "the full refresh deletes the stored rows of %s that do not come again", ""
	} else if source.Refresh {
		advice = " With a key, rows that come again stay in place."
	}
	for _, live := range stored[table] {
		for _, key := range live.Dependents {
			effect, acts := deleteEffects[key.OnDelete]
			// In place there may be nothing to delete, and a key that only refuses loses nothing.
			if !acts || stored.goesWith(table, key.Owner) || inPlace && key.OnDelete == providers.NoAction {
				continue
			}
			p.Warnings = append(p.Warnings, fmt.Sprintf("%s: %s, and the foreign key %s %s.%s",
				table.Address(), fmt.Sprintf(deletes, live.Name), key.Name, fmt.Sprintf(effect, key.Owner), advice))
		}
	}
}

// goesWith reports whether name is table or one of its descendants, whose rows a replace deletes first.
func (s storedTables) goesWith(table *config.Table, name schema.Name) bool {
	named := func(live *providers.LiveTable) bool { return load.Folded(live.Name) == load.Folded(name) }
	for block, tables := range s {
		if !slices.ContainsFunc(tables, named) {
			continue
		}
		for ancestor := block; ancestor != nil; ancestor = ancestor.Parent {
			if ancestor == table {
				return true
			}
		}
	}
	return false
}

package planning

import (
	"context"
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/diff"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

// planTables compares the declared tables with the live and remembered ones.
func (p *Work) planTables(ctx context.Context, work *Database) (err error) {
	input := diff.Input{Destroy: p.Options.Destroy, NoPartitionIndex: p.NoPartitionIndex, NoCaseIndex: p.NoCaseIndex}
	namedByRows := map[string]*config.Table{}
	owners := map[schema.Name]string{}
	var laidOut []*load.Table
	for _, source := range work.sources {
		laidOut = append(laidOut, source.Layout.Tables...)
		for _, table := range source.Layout.WithHistories() {
			name := load.Folded(table.Definition.Name)
			if owner, taken := owners[name]; taken {
				p.Errors = append(p.Errors, fmt.Sprintf("%s and %s would both be the table %s: rename one.", owner, table.Declared.Address(), table.Definition.Name))
				continue
			}
			owners[name] = table.Declared.Address()
			input.Declared = append(input.Declared, Declare(work.DB, table, p.Options))
		}
		for _, table := range project.Tables(source.Source) {
			if !table.NameUsesEach {
				continue
			}
			namedByRows[table.Address()] = table
			if source.ControlRows == nil && !p.Options.Destroy {
				work.Deferred = append(work.Deferred, table.Address())
			}
		}
	}
	p.warnOfAnotherDatabase(work)
	work.namedByRows = namedByRows
	work.Kept = p.recall(&input, p.moveTables(work, &input), namedByRows)
	work.Changes, err = reconcile.Plan(ctx, work.DB, input)
	if err != nil {
		return err
	}
	p.Warnings = append(p.Warnings, reconcile.Warnings(work.Changes.Tables)...)
	p.refuseTakeovers(work, input.Declared)
	if err := p.refuseLeftBehind(ctx, work, input); err != nil {
		return err
	}
	if err := p.warnOfOtherSchema(ctx, work, input, laidOut); err != nil {
		return err
	}
	for _, source := range work.sources {
		if err := source.adopt(work.Changes.Types); err != nil {
			p.Errors = append(p.Errors, err.Error())
		}
	}
	for _, table := range laidOut {
		work.stored.add(table.Declared, work.Changes.Surviving[table.Definition.Name])
	}
	for _, address := range work.Deferred {
		if err := p.foresee(ctx, work, namedByRows[address]); err != nil {
			return err
		}
	}
	return nil
}

// recall adds to input the remembered tables that the plan covers, and returns the others.
func (p *Work) recall(input *diff.Input, remembered []state.Table, namedByRows map[string]*config.Table) (kept []state.Table) {
	known, claimed := map[schema.Name]bool{}, map[schema.Name]bool{}
	for _, table := range remembered {
		known[load.Folded(table.Definition.Name)] = true
	}
	for _, table := range input.Declared {
		name := load.Folded(table.Table.Name)
		claimed[name] = true
		if table.MovedFrom != nil {
			continue // its renamed_from tells of an earlier name
		}
		// A rename that is yet to be made takes the old table along, whatever its address and -target say.
		if table.RenamedFrom != nil && table.Managed && !known[name] && !input.Destroy {
			claimed[load.Folded(*table.RenamedFrom)] = true
		}
	}
	for _, table := range remembered {
		block := namedByRows[table.Address]
		switch {
		case claimed[load.Folded(table.Definition.Name)], block == nil && p.selection.covers(table.Address):
			input.Remembered = append(input.Remembered, table)
		case block == nil:
			kept = append(kept, table)
		case input.Destroy:
			input.Remembered = append(input.Remembered, table)
			input.Declared = append(input.Declared, diff.Declared{
				Address: table.Address, Table: table.Definition, Managed: block.Managed, PreventDestroy: block.PreventDestroy,
			})
		case block.Managed:
			// A table outlives the control row that named it, under its block's guard.
			table.PreventDestroy = block.PreventDestroy
			kept = append(kept, table)
		}
	}
	return kept
}

// Declare is what the configuration asks of one physical table.
func Declare(db providers.Dialect, table *load.Table, opts Options) diff.Declared {
	block := table.Declared
	declared := diff.Declared{
		Address: block.Address(), Table: table.Definition, OldColumnNames: map[string]string{}, Partition: block.Partition,
		Managed: block.Managed, PreventDestroy: block.PreventDestroy, Replace: slices.Contains(opts.Replace, block.Address()),
		IsHistory: block.HistoryOf != nil,
	}
	declareDefaults(&declared, block)
	if block.RenamedFrom != nil {
		declared.RenamedFrom = new(db.Resolve(*block.RenamedFrom))
	}
	for _, column := range block.Columns {
		if column.RenamedFrom != "" {
			declared.OldColumnNames[column.Name] = column.RenamedFrom
		}
	}
	return declared
}

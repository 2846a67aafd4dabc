package planning

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/advice"
	"github.com/decant/decant/engine/internal/diff"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

// This file has what a plan should say, though its changes do not show it.

// mostForeseen keeps thousands of control rows from burying a plan.
const mostForeseen = 10

// warnOfAnotherDatabase explains a plan that drops nothing because the host or file has another name now.
func (p *Work) warnOfAnotherDatabase(work *Database) {
	hadTables := func(other *state.Database) bool { return other.Label == work.Declared.Label && len(other.Tables) > 0 }
	if len(p.State.Database(work.DB.Identity()).Tables) == 0 && slices.ContainsFunc(p.State.Databases, hadTables) {
		p.warn("%s was last applied to another server, database or file. The state knows no tables in this one, so nothing is dropped.", work.Address())
	}
}

// warnOfSecondStart is for a source without checkpoints, as when it has a new label or a new cursor.
func (p *Work) warnOfSecondStart(ctx context.Context, source *Source) {
	for _, table := range source.Layout.Tables {
		if !extract.IsKeyless(table.Declared) || source.Into.Changes.Surviving[table.Definition.Name] == nil {
			continue
		}
		hasRows := false
		// A table that cannot be read under this name yet goes without the warning.
		_ = source.DB.Query(ctx, providers.Statement{SQL: source.DB.SelectFirst(table.Definition.Name, 1)},
			func([]string) error { return nil }, func([]schema.Raw) error { hasRows = true; return nil })
		// Another shard may have committed its first rows since the checkpoints were read.
		if hasRows && (source.Share == nil || !source.Checkpoints.HasAdvancedSince(ctx)) {
			p.warn("%s has no checkpoint and loads from its start, but %s has rows and no key, so it may get them again. "+
				"To load them once, use %s.", source.Address(), table.Declared.Address(), advice.Reread(source.Source, advice.Fill))
			return
		}
	}
}

// foresee tries block on the tables that its control rows named before, and warns of the changes.
func (p *Work) foresee(ctx context.Context, work *Database, block *config.Table) error {
	columns := each.Map(block.Columns, func(column *config.Column) schema.Column { return column.Column })
	definition := schema.Table{Columns: columns, Key: block.Key, Indexes: block.Indexes, Description: block.Description}
	var input diff.Input
	for _, table := range work.Kept {
		if table.Address == block.Address() {
			definition.Name = table.Definition.Name
			input.Declared = append(input.Declared, Declare(work.DB, &load.Table{Declared: block, Definition: definition}, p.Options))
			input.Remembered = append(input.Remembered, table)
		}
	}
	result, err := reconcile.Plan(ctx, work.DB, input)
	if err != nil {
		return err
	}
	var lines []string
	for _, table := range result.Tables {
		work.stored.add(block, result.Surviving[table.Name])
		if table.Action == schema.Update || table.Action == schema.Replace {
			lines = append(lines, fmt.Sprintf("%s: %s", table.Name, inBrief(table)))
		}
	}
	lines = words.Abridge(lines, mostForeseen, "and %d more")
	if len(lines) > 0 && !p.Options.LoadOnly { // with -load-only they would be refused
		p.warn("%s: apply will change these tables, if the control rows name them again:\n%s",
			block.Address(), strings.Join(lines, "\n"))
	}
	return nil
}

// inBrief puts a table's changes, losses and errors on one line.
func inBrief(table schema.TableChange) string {
	changes := table.Changes
	if table.Action == schema.Replace {
		changes = []schema.Change{{Action: schema.Replace, Object: "the table", Hazards: table.Hazards}}
	}
	var parts []string
	for _, change := range changes {
		part := strings.TrimSpace(fmt.Sprintf("%s %s %s", change.Action, change.Object, change.Name))
		for _, hazard := range change.Hazards {
			if hazard.Risk == schema.LosesData {
				part += fmt.Sprintf(" (%s: %s)", hazard.Risk, hazard.Detail)
			}
		}
		parts = append(parts, part)
	}
	return strings.Join(append(parts, table.Errors...), "; ")
}

// warnOfSplitFamilies is for a child or parent that starts empty while the other keeps its rows.
func (p *Work) warnOfSplitFamilies(source *Source) {
	isNew, isKept := map[string]bool{}, map[string]bool{}
	surviving := source.Into.Changes.Surviving
	for _, table := range source.Layout.Tables {
		if surviving[table.Definition.Name] == nil {
			isNew[table.Declared.Address()] = true
		} else {
			isKept[table.Declared.Address()] = true
		}
	}
	for _, table := range source.Tables {
		if table.Parent == nil || table.IsRejects {
			continue
		}
		child, parent, mode := table.Address(), table.Parent.Address(), source.Backfill.Mode(project.Family(table), source.Refresh)
		switch {
		case mode == providers.Append && isNew[child] && !isKept[child] && isKept[parent]:
			p.warn("%s starts empty, and append writes children only for new rows of %s. "+
				"To load the others too, use %s.", child, parent, advice.Reread(source.Source, advice.Fill))
		case mode != providers.Replace && isNew[parent] && !isKept[parent] && isKept[child]:
			p.warn("%s starts empty, and %s keeps the children of rows that do not come back. To empty it too, add -replace=%s.", parent, child, address.Argument(child))
		}
	}
}

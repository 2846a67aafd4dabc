package planning

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/advice"
	"github.com/decant/decant/engine/internal/checkpoint"
	"github.com/decant/decant/engine/internal/diff"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/bookkeeping"
	"github.com/decant/decant/internal/moves"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

// This file plans what moved blocks ask for, and suggests those that seem to be missing.

// Move has the fields of engine.Move.
type Move struct{ From, To string }

func (p *Work) newCarrier(work *Database) *checkpoint.Carrier {
	return &checkpoint.Carrier{
		Project: p.Project, Reader: work.checkpoints, Renamed: map[string]schema.Name{}, Remade: map[string]bool{},
		Table: work.DB.Resolve(schema.Name{Schema: work.Declared.OwnSchema, Table: bookkeeping.CheckpointTable}),
	}
}

// moveTables returns the remembered tables under their present addresses, and has input rename those whose
// names change. The state itself stays as it is until the database has changed.
func (p *Work) moveTables(work *Database, input *diff.Input) []state.Table {
	remembered := slices.Clone(p.State.Database(work.DB.Identity()).Tables)
	formerNames := map[string][]schema.Name{}
	for i, table := range remembered {
		if current := p.Config.Moves.Current(table.Address); current != table.Address && p.selection.covers(current) {
			work.Moves = append(work.Moves, Move{table.Address, current})
			remembered[i].Address, formerNames[current] = current, append(formerNames[current], table.Definition.Name)
		}
	}
	p.refuseOtherDatabase(work, formerNames)
	namedNow := map[string][]schema.Name{}
	for i, table := range input.Declared {
		names := formerNames[table.Address]
		namedNow[table.Address] = append(namedNow[table.Address], load.Folded(table.Table.Name))
		if len(names) == 1 && names[0] != table.Table.Name && table.Managed && work.namedByRows[table.Address] == nil {
			input.Declared[i].MovedFrom, work.carrier.Renamed[table.Address] = &names[0], names[0]
		}
	}
	for _, current := range slices.Sorted(maps.Keys(formerNames)) {
		if block := work.namedByRows[current]; block != nil && !keepsNames(work, block, formerNames[current], namedNow[current]) {
			p.Errors = append(p.Errors, fmt.Sprintf("%s: its tables are named after control rows, so a move cannot rename them, and %s would be left behind. "+
				"Give it the schema and table_prefix that it had.", current, formerNames[current][0]))
		}
	}
	return remembered
}

// refuseOtherDatabase is for tables that work has, and whose blocks have moved out of its database.
func (p *Work) refuseOtherDatabase(work *Database, formerNames map[string][]schema.Name) {
	for _, source := range p.Sources {
		at := slices.IndexFunc(source.Tables, func(table *config.Table) bool { return len(formerNames[table.Address()]) > 0 })
		if source.Into != work && at >= 0 {
			table := source.Tables[at].Address()
			p.Errors = append(p.Errors, fmt.Sprintf("%s is in %s, and a moved block cannot bring the rows of %s there from %s. To load it anew, remove the moved block.",
				table, source.Into.Address(), formerNames[table][0], work.Address()))
		}
	}
}

// keepsNames reports whether block can still name a table that it had. now is empty until the control rows are known.
func keepsNames(work *Database, block *config.Table, had, now []schema.Name) bool {
	start, known := block.NameStart()
	start = load.Folded(work.DB.Resolve(start))
	return slices.ContainsFunc(had, func(name schema.Name) bool {
		name = load.Folded(name)
		if len(now) > 0 {
			return slices.Contains(now, name)
		}
		return !known || name.Schema == start.Schema && strings.HasPrefix(name.Table, start.Table)
	})
}

// moveCheckpoints adds the checkpoints that move to the changes of the schema.
func (p *Work) moveCheckpoints(ctx context.Context, work *Database) {
	carrier := work.carrier
	carrier.FindDeparted(work.Changes.Tables, slices.Concat(work.Kept, work.Changes.Applied))
	for i, change := range work.Changes.Tables {
		namedByRows := work.namedByRows[change.Address] != nil
		if change.Action == schema.Replace || change.Action == schema.Create && !namedByRows {
			carrier.Remade[change.Address] = true
		}
		formers := p.Config.Moves.Formers(change.Address)
		if change.Action == schema.Create && len(formers) > 0 && len(p.State.Database(work.DB.Identity()).Tables) == 0 {
			work.Changes.Tables[i].Notes = append(change.Notes, fmt.Sprintf("The state does not know %s, so a table that it had under another name is not renamed.", formers[0]))
		}
	}
	for _, source := range work.sources {
		before := carrier.Planned()
		from, err := carrier.Carry(ctx, source.Source, source.Layout, source.Refresh || p.Options.Destroy)
		if err != nil {
			p.Errors = append(p.Errors, fmt.Sprintf("%s: %v", source.Address(), err))
		}
		source.Moves = carrier.Planned() > before
		for _, former := range from {
			work.Moves = append(work.Moves, Move{former, source.Address()})
		}
	}
	slices.SortFunc(work.Moves, func(a, b Move) int { return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.From, b.From)) })
	work.Moves = slices.Compact(work.Moves)
	carrier.DeleteDeparted(ctx, work.Declared.Checkpoints && !p.Options.LoadOnly)
	work.Changes.MoveStreams(work.DB, carrier.InDatabase)
	switch {
	case p.Options.Destroy && len(work.Moves) > 0:
		p.Errors = append(p.Errors, fmt.Sprintf("%s has yet to move to %s. Before destroying, make the move with decant apply -schema-only.", work.Moves[0].From, work.Moves[0].To))
	case p.Options.LoadOnly && len(carrier.InDatabase) > 0:
		p.Errors = append(p.Errors, "-load-only was given, and moved blocks have cursors to move. Apply those first, or leave the flag out.")
	}
}

// RememberMoves gives the state's cursors their new addresses.
func (d *Database) RememberMoves(in *state.Database) { d.carrier.Remember(in) }

// suggestTableMoves is for a table that is dropped, while one of its label is made in another module.
// It also has the carrier take the two for one, so that their source's move can be suggested.
func suggestTableMoves(work *Database) {
	created := map[string]string{}
	for _, change := range slices.Backward(work.Changes.Tables) {
		if change.Action == schema.Create {
			created[address.Table.Read(change.Address).Name] = change.Address
		}
	}
	for i, change := range work.Changes.Tables {
		if change.Action != schema.Drop {
			continue
		}
		if heir := created[address.Table.Read(change.Address).Name]; heir != "" && heir != change.Address {
			work.Changes.Tables[i].Notes = append(change.Notes, fmt.Sprintf("If it has become %s, a moved block for it, its source or its module keeps its rows.", heir))
			work.carrier.Renamed[heir] = change.Name
		}
	}
}

// suggestMove is for a source without checkpoints, whose tables another address has some for.
func (p *Work) suggestMove(ctx context.Context, source *Source) error {
	former := source.Into.carrier.Predecessor(ctx, source.Source)
	if former == "" {
		return nil
	}
	block := moves.Block(former, source.Address())
	keyless := advice.Keyless(source.Source)
	inModule := len(address.Modules(former))+len(address.Modules(source.Address())) > 0
	// In the root a new label has always meant a new start, and warnOfSecondStart tells of that.
	if inModule && keyless != nil && len(source.Into.stored[project.Family(keyless)]) > 0 {
		return fmt.Errorf("it would load from its start, and %s, which has no key, would get again the rows that %s loaded. "+
			"To load them once more in place of those, use -full-refresh %s. To keep the cursors, add:\n%s", keyless.Address(), former, advice.Target(source.Source), block)
	}
	p.warn("%s has no cursors and loads from its start. If it was %s, which has some, keep them with:\n%s", source.Address(), former, block)
	return nil
}

package planning

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/state"
)

// Connect opens the databases that the selected sources, or the state, have tables in.
func Connect(ctx context.Context, of *project.Project, opts Options, readOnly bool) (*Work, error) {
	if err := cmp.Or(opts.checkRereading(), opts.checkRetry()); err != nil {
		return nil, err
	}
	part, err := opts.readShard()
	if err != nil {
		return nil, err
	}
	opts.Replace, opts.AllowDelete = each.Map(opts.Replace, address.Typed), each.Map(opts.AllowDelete, address.Typed)
	selection, err := Select(of, opts)
	if err != nil { // what it did not find may wait for a value
		return nil, cmp.Or(of.Config.Demand(config.Use{Everything: true}), err)
	}
	p := &Work{Project: of, Options: opts, Shard: part, Run: project.NewRun(), Warnings: selection.warnings, selection: selection}
	if err := p.demand(!readOnly); err != nil {
		return nil, err
	}
	if err := p.divide(); err != nil {
		return nil, err
	}
	switch err := p.open(ctx, readOnly); {
	case err == nil:
		return p, nil
	case readOnly:
		return nil, err
	default:
		return nil, p.NoteUnreached(err)
	}
}

// open gives p its Databases and Sources.
func (p *Work) open(ctx context.Context, readOnly bool) error {
	byIdentity, err := p.openDatabases(ctx, readOnly)
	if err != nil {
		return err
	}
	lineages := lineagesOf(p.Config.Sources)
	for _, source := range p.selection.Sources {
		work := &Source{Source: copyOf(source), Configured: source, lineage: lineages[source.Address()]}
		work.Refresh = p.Options.FullRefresh && p.selection.names(source) && !source.Disabled
		for _, first := range source.DependsOn {
			if p.selection.addresses[first.Address()] && !first.Disabled {
				work.After = append(work.After, first.Address())
			} else {
				work.Without = append(work.Without, first.Address())
			}
		}
		work.DB, err = p.Database(ctx, source.Database, readOnly)
		if err != nil {
			return err
		}
		work.Into = byIdentity[work.DB.Identity()]
		work.Into.sources = append(work.Into.sources, work)
		if control := source.Control; p.queriesControl(source) {
			work.ControlDB, err = p.Database(ctx, control.Database, readOnly || control.Database != source.Database)
			if err != nil {
				return err
			}
		}
		p.Sources = append(p.Sources, work)
	}
	return nil
}

// openDatabases gives p one Database for all the blocks that have one URL, and returns them by their identities.
func (p *Work) openDatabases(ctx context.Context, readOnly bool) (map[string]*Database, error) {
	byIdentity := map[string]*Database{}
	for _, declared := range p.Config.Databases {
		if !p.touches(declared) {
			continue
		}
		db, err := p.Database(ctx, declared, readOnly)
		if err != nil {
			return nil, err
		}
		work := &Database{Declared: declared, DB: db, stored: storedTables{}}
		if other := byIdentity[db.Identity()]; other == nil {
			byIdentity[db.Identity()], p.Databases = work, append(p.Databases, work)
		} else if other.DB != db {
			return nil, fmt.Errorf("%s and %s are the same database under different URLs: give both the same url, or its sources one of them",
				other.Address(), work.Address())
		}
	}
	return byIdentity, nil
}

// lineagesOf gives Source.lineage by address.
func lineagesOf(sources []*config.Source) map[string]*big.Int {
	lineages := map[string]*big.Int{}
	for place, source := range sources {
		lineage := new(big.Int).Lsh(big.NewInt(1), uint(place))
		for _, first := range source.DependsOn {
			lineage.Or(lineage, lineages[first.Address()])
		}
		lineages[source.Address()] = lineage
	}
	return lineages
}

func (p *Work) touches(declared *config.Database) bool {
	if slices.ContainsFunc(p.selection.Sources, func(source *config.Source) bool { return source.Database == declared }) {
		return true
	}
	return slices.ContainsFunc(p.State.Databases, func(remembered *state.Database) bool {
		return (remembered.Label == declared.Label || len(p.Config.Databases) == 1) &&
			slices.ContainsFunc(remembered.Tables, func(table state.Table) bool { return p.selection.covers(p.Config.Moves.Current(table.Address)) })
	})
}

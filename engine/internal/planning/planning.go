// Package planning works out what an apply would do: which tables change, and which sources load from where.
package planning

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/checkpoint"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/engine/internal/runlog"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/locks"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/internal/shard"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

// Options is engine.Options.
type Options struct {
	Targets, Tags, Exclude                                   []string
	NoDeps                                                   bool
	Replace, AllowDelete                                     []string
	Destroy, AllowDestroy, SchemaOnly, LoadOnly, FullRefresh bool
	Backfill                                                 bool
	From, To                                                 string
	AcceptChanges                                            bool
	Shard                                                    string
	RetryFailed                                              bool
}

// Work is a plan, with what it takes to carry it out.
type Work struct {
	*project.Project
	Options   Options
	Shard     shard.Shard // Options.Shard, read
	Run       providers.Run
	Databases []*Database
	Sources   []*Source // each after those it depends on
	Loads     []*Source // those of Sources that will load

	// These are for a saved plan that adds no such index, as those of the first release do not.
	NoPartitionIndex, NoCaseIndex bool

	Warnings, Errors []string
	selection        *Selection
}

// Database is the work on one database.
type Database struct {
	Declared *config.Database
	DB       providers.Database
	Changes  *reconcile.Result
	// Setup is the script for those of decant's own tables that are missing.
	Setup      string
	own        ownTables
	Log        *runlog.Log // nil without a run log
	missingLog providers.Migration
	Deferred   []string      // addresses of tables whose names are known after apply
	Kept       []state.Table // remembered, and outside the plan
	Moves      []Move
	sources    []*Source // those of the Work's that load into it
	stored     storedTables

	locker      locks.Locker             // nil unless other runs may be using the database
	namedByRows map[string]*config.Table // by address
	checkpoints *checkpoint.Reader
	carrier     *checkpoint.Carrier
	indexed     checkpoint.Changes
}

// Address is how messages name the database.
func (d *Database) Address() address.Address { return address.Database.Named(d.Declared.Label) }

// Source is the work on one source.
type Source struct {
	*config.Source                // the work's own copy
	Configured     *config.Source // what that was copied from
	Into           *Database
	DB, ControlDB  providers.Database
	Refresh        bool     // -full-refresh applies to it
	After          []string // addresses of the sources in the plan that it depends on
	Without        []string // and of those that it depends on, and that do not load in this run
	// lineage has a bit for the source's place in the configuration, and for each that it waits for.
	lineage *big.Int

	ControlRows *load.Control // nil when they are known only after apply
	Share       *load.Share   // nil unless ControlRows are a shard's part of them
	controlErr  error
	Layout      *load.Layout
	Checkpoints *checkpoint.Set // of an incremental source
	Moves       bool            // the change of the schema moves its checkpoints
	Resume      []string
	Removals    []Removal
	Checks      []string
	AtStake     []StoredRows

	Backfill  *load.Backfill // nil unless it is read again
	Behind    []BehindRows
	Reminders []string // those of the plan's warnings that are about Behind
	accepts   bool     // -accept-changes applies to it

	// Recall sets how its last loads ended, and which of those records are the run log's.
	Latest runs.Latest
	Logged []runs.Record
	Debt   runs.Debt // under -retry-failed
}

// Follows reports whether s waits for first, directly or through sources that may be outside the plan.
func (s *Source) Follows(first *Source) bool {
	place := first.lineage.BitLen() - 1 // a source comes after all that it waits for
	return s != first && s.lineage.Bit(place) == 1
}

// Plan reads the databases and writes nothing. What keeps the plan from being applied goes to Errors.
func (p *Work) Plan(ctx context.Context) error {
	for _, source := range p.Sources {
		if err := p.layOut(ctx, source); err != nil {
			p.Errors = append(p.Errors, fmt.Sprintf("%s: %v", source.Address(), err))
			source.Layout, err = load.NewLayout(source.Source, nil, source.DB, p.Secrets)
			if err != nil {
				return err
			}
			source.ControlRows, source.Share = nil, nil
		}
		if err := source.LockTables(ctx); err != nil {
			return fmt.Errorf("%s: %w", source.Address(), err)
		}
	}
	for _, work := range p.Databases {
		if err := p.planDatabase(ctx, work); err != nil {
			return fmt.Errorf("%s: %w", work.Address(), err)
		}
	}
	if p.Options.RetryFailed {
		if err := errors.Join(p.Recall(ctx)...); err != nil {
			return err
		}
	}
	for _, source := range p.Sources {
		if err := p.planLoad(ctx, source); err != nil {
			p.Errors = append(p.Errors, fmt.Sprintf("%s: %v", source.Address(), err))
		}
	}
	for _, work := range p.Databases {
		p.planOwnTables(work)
		p.refuseOwnMoves(work)
	}
	if p.Options.LoadOnly && reconcile.Pending(p.changes()) {
		remedy := "Apply those first, or leave the flag out."
		if p.Shard.IsSet() {
			remedy = "Run decant apply -schema-only before the shards."
		}
		p.Errors = append(p.Errors, "-load-only was given, and the tables have changes pending. "+remedy)
	}
	p.Errors, p.Warnings = each.Map(p.Errors, p.Secrets.Scrub), each.Map(p.Warnings, p.Secrets.Scrub)
	return context.Cause(ctx)
}

// planDatabase works out the changes to the declared tables, and what follows from those for decant's own.
func (p *Work) planDatabase(ctx context.Context, work *Database) error {
	work.checkpoints = p.checkpointReader(work)
	work.carrier = p.newCarrier(work)
	if err := p.planTables(ctx, work); err != nil {
		return err
	}
	if err := p.findOwnTables(ctx, work); err != nil {
		return err
	}
	p.moveCheckpoints(ctx, work)
	suggestTableMoves(work)
	work.indexed = checkpoint.IndexChanges(work.Changes.Tables)
	return p.planRunLog(ctx, work)
}

func (p *Work) checkpointReader(work *Database) *checkpoint.Reader {
	reader := &checkpoint.Reader{DB: work.DB}
	for _, source := range work.sources {
		reader.Expect(p.Project, source.Source)
	}
	return reader
}

func (p *Work) changes() (tables []schema.TableChange) {
	for _, work := range p.Databases {
		tables = append(tables, work.Changes.Tables...)
	}
	return tables
}

func (p *Work) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

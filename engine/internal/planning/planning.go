// Package planning works out what an apply would do: which tables change, and which sources load from where.
package planning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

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
func (p *Work) open(ctx context.Context, readOnly bool) (err error) {
	byIdentity := map[string]*Database{}
	for _, declared := range p.Config.Databases {
		if !p.touches(declared) {
			continue
		}
		db, err := p.Database(ctx, declared, readOnly)
		if err != nil {
			return err
		}
		work := &Database{Declared: declared, DB: db, stored: storedTables{}}
		if other := byIdentity[db.Identity()]; other == nil {
			byIdentity[db.Identity()], p.Databases = work, append(p.Databases, work)
		} else if other.DB != db {
			return fmt.Errorf("%s and %s are the same database under different URLs: give both the same url, or its sources one of them",
				other.Address(), work.Address())
		}
	}
	lineages := map[string]*big.Int{}
	for place, source := range p.Config.Sources {
		lineage := new(big.Int).Lsh(big.NewInt(1), uint(place))
		for _, first := range source.DependsOn {
			lineage.Or(lineage, lineages[first.Address()])
		}
		lineages[source.Address()] = lineage
	}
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

func (p *Work) touches(declared *config.Database) bool {
	if slices.ContainsFunc(p.selection.Sources, func(source *config.Source) bool { return source.Database == declared }) {
		return true
	}
	return slices.ContainsFunc(p.State.Databases, func(remembered *state.Database) bool {
		return (remembered.Label == declared.Label || len(p.Config.Databases) == 1) &&
			slices.ContainsFunc(remembered.Tables, func(table state.Table) bool { return p.selection.covers(p.Config.Moves.Current(table.Address)) })
	})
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
		work.checkpoints = p.checkpointReader(work)
		work.carrier = p.newCarrier(work)
		if err := p.planDatabase(ctx, work); err != nil {
			return fmt.Errorf("%s: %w", work.Address(), err)
		}
		if err := p.findOwnTables(ctx, work); err != nil {
			return fmt.Errorf("%s: %w", work.Address(), err)
		}
		p.moveCheckpoints(ctx, work)
		suggestTableMoves(work)
		work.indexed = checkpoint.IndexChanges(work.Changes.Tables)
		if err := p.planRunLog(ctx, work); err != nil {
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

func (p *Work) checkpointReader(work *Database) *checkpoint.Reader {
	reader := &checkpoint.Reader{DB: work.DB}
	for _, source := range p.Sources {
		if source.Into == work {
			reader.Expect(p.Project, source.Source)
		}
	}
	return reader
}

// layOut reads the control rows, unless this run may yet change them, and names the tables.
func (p *Work) layOut(ctx context.Context, source *Source) (err error) {
	inPlan := func(first *config.Source) bool { return p.selection.addresses[first.Address()] }
	loadedFirst := source.ControlDB != nil && slices.ContainsFunc(source.DependsOn, inPlan) && p.loads(source.Source)
	isUnused := hasControlQuery(source.Source) && source.ControlDB == nil
	if !p.Options.Destroy && !loadedFirst && !isUnused {
		source.ControlRows, source.controlErr = load.ReadControl(ctx, source.Control, source.ControlDB, p.Run, p.Secrets)
	}
	if source.controlErr != nil {
		source.ControlRows = nil
	}
	source.Layout, err = load.NewLayout(source.Source, source.ControlRows, source.DB, p.Secrets)
	if err != nil {
		return err
	}
	return p.takeShare(source)
}

func (p *Work) planLoad(ctx context.Context, source *Source) (err error) {
	if err := checkpoint.FindFillings(ctx, p.Project, source.Source, source.Layout, source.Into.checkpoints); err != nil {
		return err
	}
	if project.IsIncremental(source.Source) {
		layout := source.Layout
		if source.ControlRows == nil {
			layout = nil
		}
		source.Checkpoints, err = checkpoint.Read(ctx, p.Project, source.Source, layout, source.Into.checkpoints)
		if err != nil {
			return err
		}
		source.Checkpoints.NoteCreated(source.Layout, source.Into.indexed)
	}
	if p.Options.Destroy {
		return nil
	}
	if source.controlErr != nil {
		if add, change, _ := reconcile.Count(p.changes()); add+change == 0 && p.loads(source.Source) {
			return source.controlErr
		}
		p.warn("%s: its control rows are known after apply, if the changes above mend this: %v",
			source.Address(), source.controlErr)
	}
	if err := p.planRereading(ctx, source); err != nil {
		return err
	}
	p.warnOfSplitFamilies(source)
	if source.Checkpoints != nil {
		source.Resume, err = p.resume(ctx, source)
		if err != nil {
			return err
		}
	}
	if err := p.planShare(ctx, source); err != nil {
		return err
	}
	if !p.loads(source.Source) || p.Options.RetryFailed && !p.planRetry(source) {
		return nil
	}
	if err := source.checkMirror(); err != nil {
		return err
	}
	if err := p.describeStoredRows(ctx, source); err != nil {
		return err
	}
	if err := p.foreseeLoad(source); err != nil {
		return err
	}
	source.Removals = p.removals(source)
	p.Loads = append(p.Loads, source)
	return nil
}

// resume says where each control row resumes, or why the source cannot.
func (p *Work) resume(ctx context.Context, source *Source) ([]string, error) {
	if !source.Refresh {
		if err := source.Checkpoints.Refusal(); err != nil {
			return nil, err
		}
		if !source.Checkpoints.Advanced() {
			if err := p.suggestMove(ctx, source); err != nil {
				return nil, err
			}
			p.warnOfSecondStart(ctx, source)
		}
	}
	if source.ControlRows == nil && source.Cursor == nil && !source.OnlyNew {
		return nil, nil
	}
	if source.ControlRows == nil {
		return []string{"where it resumes is known after apply"}, nil
	}
	if source.Backfill != nil {
		return source.Layout.BackfillStarts(source.Backfill, source.StartsFrom(), p.Run.StartedAt)
	}
	return source.Layout.Resume(source.StartsFrom(), p.Run.StartedAt)
}

// StartsFrom returns the checkpoints that the load of an incremental source begins with.
func (s *Source) StartsFrom() map[string]string {
	if s.Refresh {
		return nil
	}
	if s.Share != nil {
		return s.Share.Checkpoints(s.Checkpoints.Values)
	}
	return s.Checkpoints.Values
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

package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

// runsKept bounds the history in the state file.
const runsKept = 50

// ApplyOptions are the settings that a saved plan leaves open.
type ApplyOptions struct {
	Parallelism int           // sources side by side
	LockTimeout time.Duration // for another apply's lock in the database
}

// ErrLoadsFailed is returned by Apply when a source failed or was skipped.
var ErrLoadsFailed = errors.New("not every source loaded")

// Apply locks the databases, checks that plan still holds, alters and loads,
// and saves the state. The run is nil when nothing was begun. ErrLoadsFailed
// says that the run's sources hold the errors.
func (e *Engine) Apply(ctx context.Context, plan *Plan, opts ApplyOptions) (*state.Run, error) {
	if plan.ConfigFingerprint != e.Config.Fingerprint {
		return nil, stale("the configuration or its variables have changed")
	}
	if err := obstacles(plan.Errors, plan.tables(), plan.Options); err != nil {
		return nil, err
	}
	p, err := e.connect(ctx, plan.Options, false)
	if err != nil {
		return nil, err
	}
	for _, work := range p.databases {
		release, err := work.db.Lock(ctx, opts.LockTimeout)
		if err != nil {
			return nil, fmt.Errorf("database.%s: %w", work.declared.Label, err)
		}
		defer func() { _ = release() }() // it ends with the connection in any case
	}
	if err := e.planAgain(ctx, p, plan); err != nil {
		return nil, err
	}

	run := &state.Run{ID: p.run.ID, StartedAt: p.run.StartedAt}
	if err = e.alter(ctx, p, run); err != nil {
		run.Error = e.Secrets.Scrub(err.Error())
	} else if len(p.Loads) > 0 {
		err = e.loadSources(ctx, p, run, opts.Parallelism)
	}
	run.Duration = time.Since(run.StartedAt)
	e.State.Runs = append(e.State.Runs[max(0, len(e.State.Runs)-runsKept+1):], *run)
	if saveErr := e.State.Save(); saveErr != nil {
		return run, saveErr
	}
	return run, err
}

func stale(reason string) error {
	return fmt.Errorf("the plan is stale: %s since it was made. Nothing was changed; run decant plan again", reason)
}

// planAgain asks the database once more, under the lock, as rows and schema may have changed.
func (e *Engine) planAgain(ctx context.Context, p *planning, approved *Plan) error {
	if err := e.plan(ctx, p); err != nil {
		return err
	}
	if len(p.Errors) == 0 && !slices.EqualFunc(p.Databases, approved.Databases, func(a, b DatabasePlan) bool {
		return a.Fingerprint == b.Fingerprint && a.Script == b.Script
	}) {
		return stale("the database, its tables or the state have changed")
	}
	if err := obstacles(p.Errors, p.tables(), p.Options); err != nil {
		return fmt.Errorf("the plan no longer holds, and nothing was changed: %w", err)
	}
	return nil
}

func (e *Engine) alter(ctx context.Context, p *planning, run *state.Run) error {
	for _, source := range p.sources {
		if source.stream != nil && !p.Options.Destroy {
			if err := e.settle(ctx, source.Source, source.db, source.stream); err != nil {
				return err
			}
		}
	}
	for _, work := range p.databases {
		if err := e.migrate(ctx, work, work.result, run, func([]state.Table) []state.Table { return work.kept }); err != nil {
			return fmt.Errorf("database.%s: %w", work.declared.Label, err)
		}
	}
	for _, source := range p.sources {
		// A table that outlives its siblings keeps the checkpoints, which hold for it.
		if s := source.stream; s != nil && p.Options.Destroy && !e.hasTablesLeft(source) {
			if err := e.clearStreams(ctx, source.Source, source.db, append(s.stale, s.id)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Engine) hasTablesLeft(source *sourceWork) bool {
	whole := source.Tables[0].Source
	return slices.ContainsFunc(whole.Tables, func(table *config.Table) bool {
		return !table.IsRejects && (!table.Managed || !slices.Contains(source.Tables, table))
	})
}

// migrate applies result and records it. keep picks, from the tables
// remembered so far, those that result does not speak of.
func (e *Engine) migrate(ctx context.Context, work *databaseWork, result *reconcile.Result, run *state.Run, keep func([]state.Table) []state.Table) error {
	if err := result.Apply(ctx, work.db); err != nil {
		return err
	}
	for _, table := range result.Tables {
		if table.Action != schema.NoChange {
			e.notify(Altered{Database: work.declared.Label, Table: table})
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	add, change, destroy := count(result.Tables)
	run.Added, run.Changed, run.Destroyed = run.Added+add, run.Changed+change, run.Destroyed+destroy
	remembered := e.State.Database(work.db.Identity())
	remembered.Label = work.declared.Label
	remembered.Tables = slices.Concat(keep(remembered.Tables), result.Applied)
	slices.SortStableFunc(remembered.Tables, func(a, b state.Table) int { return strings.Compare(a.Address, b.Address) })
	return e.State.Save()
}

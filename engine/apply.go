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
	"github.com/decant/decant/providers"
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
func (e *Engine) Apply(ctx context.Context, plan *Plan, settings ApplyOptions) (*state.Run, error) {
	if plan.ConfigFingerprint != e.Config.Fingerprint {
		return nil, stale("the configuration or its variables have changed")
	}
	if err := obstacles(plan.Errors, plan.tables(), plan.Options); err != nil {
		return nil, err
	}
	return e.apply(ctx, plan.Options, settings, plan.stillHolds)
}

// PlanAndApply is Apply for a plan that nobody has to approve. It plans under
// the locks, so a run that waited for another starts from what that one left.
// An error from review ends it before anything is begun.
func (e *Engine) PlanAndApply(ctx context.Context, opts Options, settings ApplyOptions, review func(*Plan) error) (*state.Run, error) {
	return e.apply(ctx, opts, settings, func(plan *Plan) error {
		if err := review(plan); err != nil {
			return err
		}
		return obstacles(plan.Errors, plan.tables(), opts)
	})
}

func (e *Engine) apply(ctx context.Context, opts Options, settings ApplyOptions, check func(*Plan) error) (*state.Run, error) {
	p, err := e.connect(ctx, opts, false)
	if err != nil {
		return nil, err
	}
	// A run that has lost a lock stops at once, rather than fetch and send what it cannot commit.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for _, work := range p.databases {
		if watcher, ok := work.db.(providers.LockWatcher); ok {
			watcher.OnLockLost(func(loss error) { stop(lostLock{fmt.Errorf("database.%s: %w", work.declared.Label, loss)}) })
		}
		release, err := e.lock(ctx, work, settings.LockTimeout)
		if err != nil {
			return nil, fmt.Errorf("database.%s: %w", work.declared.Label, err)
		}
		defer func() { _ = release() }() // it ends with the connection in any case
	}
	if err := e.plan(ctx, p); err != nil {
		return nil, blameLock(ctx, err)
	}
	if err := check(p.Plan); err != nil {
		return nil, err
	}

	run := &state.Run{ID: p.run.ID, StartedAt: p.run.StartedAt}
	err = e.alter(ctx, p, run)
	if err == nil && len(p.Loads) > 0 {
		err = e.loadSources(ctx, p, run, settings.Parallelism)
	}
	err = blameLock(ctx, err)
	if err != nil && !errors.Is(err, ErrLoadsFailed) {
		run.Error = e.Secrets.Scrub(err.Error())
	}
	run.Duration = time.Since(run.StartedAt)
	e.State.Runs = append(e.State.Runs[max(0, len(e.State.Runs)-runsKept+1):], *run)
	if saveErr := e.State.Save(); saveErr != nil {
		return run, saveErr
	}
	return run, err
}

// lostLock is why a run was stopped that nobody interrupted.
type lostLock struct{ error }

// blameLock names a lost lock as the cause of err, if it is. A run that had
// already committed everything has not failed.
func blameLock(ctx context.Context, err error) error {
	loss, lost := errors.AsType[lostLock](context.Cause(ctx))
	switch {
	case err == nil || !lost:
		return err
	case errors.Is(err, providers.ErrUnconfirmed):
		return errors.Join(loss, err)
	}
	return loss
}

// lock warns when it has to wait, so that the run does not seem stuck.
func (e *Engine) lock(ctx context.Context, work *databaseWork, wait time.Duration) (release func() error, err error) {
	if wait > time.Second {
		notice := time.AfterFunc(time.Second, func() {
			e.notify(Warning{Message: fmt.Sprintf("waiting up to %s for another run to release database.%s", wait, work.declared.Label)})
		})
		defer notice.Stop()
	}
	return work.db.Lock(ctx, wait)
}

func stale(reason string) error {
	return fmt.Errorf("the plan is stale: %s since it was made. Nothing was changed; run decant plan again", reason)
}

// stillHolds compares p with the plan made under the locks, as rows and schema may have changed.
func (p *Plan) stillHolds(now *Plan) error {
	sameChanges := func(a, b DatabasePlan) bool { return a.Fingerprint == b.Fingerprint && a.Script == b.Script }
	// A table's mode can depend on a secret, which ConfigFingerprint leaves out.
	sameTables := func(a, b LoadPlan) bool { return a.Source == b.Source && slices.Equal(a.Tables, b.Tables) }
	switch {
	case len(now.Errors) > 0:
	case !slices.EqualFunc(p.Databases, now.Databases, sameChanges):
		return stale("the database, its tables or the state have changed")
	case !slices.EqualFunc(p.Loads, now.Loads, sameTables):
		return stale("the loads have changed")
	}
	if err := obstacles(now.Errors, now.tables(), now.Options); err != nil {
		return fmt.Errorf("the plan no longer holds, and nothing was changed: %w", err)
	}
	return nil
}

// alter changes the tables, and the checkpoints with them. A full refresh is
// owed before its table is made. Other checkpoints move only once their tables
// have, so that they still hold if the changes fail and are taken back.
func (e *Engine) alter(ctx context.Context, p *planning, run *state.Run) error {
	owesRefresh := func(s *stream) bool { return s.owesRefresh() && !p.Options.Destroy }
	for _, source := range p.sources {
		if s := source.stream; s != nil && owesRefresh(s) {
			if err := e.settle(ctx, source.Source, source.db, s); err != nil {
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
		var err error
		switch s := source.stream; {
		case s == nil || owesRefresh(s):
		case !p.Options.Destroy:
			err = e.settle(ctx, source.Source, source.db, s)
		case !source.hasTablesLeft(): // the checkpoints still hold for those
			err = e.clearStreams(ctx, source.db, s, append(s.stale, s.id))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// hasTablesLeft reports whether one of the source's tables outlives a destroy.
func (source *sourceWork) hasTablesLeft() bool {
	return len(source.Tables) > 0 && slices.ContainsFunc(source.Tables[0].Source.Tables, func(table *config.Table) bool {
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

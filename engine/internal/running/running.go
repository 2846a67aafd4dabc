// Package running carries out a plan: it locks the databases, alters their tables and loads the sources.
package running

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/checkpoint"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/planning"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/internal/shard"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

// ErrLoadsFailed is engine.ErrLoadsFailed.
var ErrLoadsFailed = errors.New("not every source loaded")

// Settings say how to apply, and whom to tell.
type Settings struct {
	Parallelism int
	LockTimeout time.Duration
	// Check sees the plan that was made under the locks, and can refuse it.
	Check func() error

	Altered    func(database string, table schema.TableChange)
	Started    func(source string)
	Printed    func(source, hook, message string)
	Progressed func(source string, controlRows int64, progress load.Progress)
	Retrying   func(source, warning string)
	Finished   func(state.SourceRun)
}

// runner is one call of Apply.
type runner struct {
	*planning.Work
	Settings
	record   *state.Run
	journal  *journal
	spool    *spool.Store
	fillings map[*planning.Source]*checkpoint.Filling
}

// Apply plans under the databases' locks, alters, loads and saves the state.
// The run is nil when nothing was begun.
func Apply(ctx context.Context, p *planning.Work, settings Settings) (*state.Run, error) {
	run := &state.Run{ID: p.Run.ID, StartedAt: p.Run.StartedAt}
	r := runner{Work: p, Settings: settings, record: run, journal: newJournal(p, run), fillings: map[*planning.Source]*checkpoint.Filling{}}
	// A run that has lost a lock stops at once, rather than fetch and send what it cannot commit.
	ctx, stop := context.WithCancelCause(shard.With(ctx, p.Shard))
	defer stop(nil)
	for _, work := range p.InLockOrder() {
		if watcher, ok := work.DB.(providers.LockWatcher); ok {
			watcher.OnLockLost(func(loss error) { stop(load.NewLostLock(fmt.Errorf("%s: %w", work.Address(), loss))) })
		}
		release, err := r.lockDatabase(ctx, work)
		if err != nil {
			return nil, p.NoteUnreached(fmt.Errorf("%s: %w", work.Address(), err))
		}
		defer func() { _ = release() }() // it ends with the connection in any case
	}
	if err := p.Plan(ctx); err != nil {
		return nil, p.NoteUnreached(blameLock(ctx, err))
	}
	if err := r.Check(); err != nil {
		r.journal.refuse(ctx)
		return nil, err
	}

	err := r.journal.begin(ctx)
	if err == nil {
		err = r.alter(ctx)
	}
	if err == nil && len(p.Loads) > 0 {
		err = r.loadSources(ctx)
	}
	err = blameLock(ctx, err)
	return run, cmp.Or(r.journal.end(ctx, err), err)
}

// blameLock names a lost lock as the cause of err, if it is. A run that had
// already committed everything has not failed.
func blameLock(ctx context.Context, err error) error {
	loss, lost := errors.AsType[load.LostLock](context.Cause(ctx))
	switch {
	case err == nil || !lost:
		return err
	case errors.Is(err, providers.ErrUnconfirmed):
		return errors.Join(loss, err)
	}
	return loss
}

// lockDatabase warns when it has to wait, so that the run does not seem stuck.
func (r runner) lockDatabase(ctx context.Context, work *planning.Database) (release func() error, err error) {
	if r.LockTimeout > time.Second {
		notice := time.AfterFunc(time.Second, func() {
			r.Warn("", fmt.Sprintf("waiting up to %s for another run to release %s", r.LockTimeout, work.Address()))
		})
		defer notice.Stop()
	}
	return r.LockDatabase(ctx, work, r.LockTimeout)
}

// alter changes the tables, and the checkpoints with them. That a table lacks
// its records is stored before it is made. Other checkpoints move only after
// the tables, so that they still hold if the changes fail and are taken back.
func (r runner) alter(ctx context.Context) error {
	for _, work := range r.Databases {
		if err := work.PrepareOwnTables(ctx); err != nil {
			return fmt.Errorf("%s: %w", work.Address(), err)
		}
	}
	var afterwards []*planning.Source
	for _, source := range r.Sources {
		switch {
		case source.Checkpoints == nil:
		case source.Checkpoints.SettlesFirst() && !r.Options.Destroy && !source.Moves: // a move itself notes what is lacking
			if err := source.Checkpoints.Settle(ctx); err != nil {
				return err
			}
		default:
			afterwards = append(afterwards, source)
		}
	}
	for _, work := range r.Databases {
		if err := r.migrate(ctx, work, r.Sources, work.Changes, func([]state.Table) []state.Table { return work.Kept }); err != nil {
			return fmt.Errorf("%s: %w", work.Address(), err)
		}
		r.journal.noteEmptied(work)
		r.Lock()
		r.record.Moved += len(work.Moves)
		r.Unlock()
	}
	for _, source := range afterwards {
		var err error
		if !r.Options.Destroy {
			err = source.Checkpoints.Settle(ctx)
		} else if !hasTablesLeft(source) { // the checkpoints still hold for those
			err = source.Checkpoints.Remove(ctx)
		}
		if err != nil {
			return err
		}
	}
	return r.settleFillings(ctx)
}

// hasTablesLeft reports whether one of the source's tables outlives a destroy.
func hasTablesLeft(source *planning.Source) bool {
	return len(source.Tables) > 0 && slices.ContainsFunc(source.Tables[0].Source.Tables, func(table *config.Table) bool {
		return !table.IsRejects && (!table.Managed || !slices.Contains(source.Tables, table))
	})
}

// migrate applies result, which is about tables of sources, and records it. keep picks, from the tables
// remembered so far, those that result does not speak of.
func (r runner) migrate(ctx context.Context, work *planning.Database, sources []*planning.Source, result *reconcile.Result, keep func([]state.Table) []state.Table) error {
	if err := result.Apply(ctx, work); err != nil {
		return err
	}
	for _, table := range result.Tables {
		if table.Action != schema.NoChange {
			r.Altered(work.Declared.Label, table)
		}
	}
	for _, source := range sources {
		// The run that changed the schema has aligned a shard's histories, which a new state file cannot know.
		if source.Into != work || r.Options.Destroy || source.Share != nil {
			continue
		}
		if err := source.Layout.AlignHistories(ctx, work.DB, result.Tables); err != nil {
			return err
		}
	}
	r.Lock()
	defer r.Unlock()
	add, change, destroy := reconcile.Count(result.Tables)
	r.record.Added += add
	r.record.Changed += change
	r.record.Destroyed += destroy
	remembered := r.State.Database(work.DB.Identity())
	remembered.Label = work.Declared.Label
	work.RememberMoves(remembered)
	remembered.Tables = slices.Concat(keep(remembered.Tables), result.Applied)
	slices.SortStableFunc(remembered.Tables, func(a, b state.Table) int { return strings.Compare(a.Address, b.Address) })
	return r.State.Save()
}

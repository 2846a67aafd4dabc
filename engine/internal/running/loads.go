package running

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/decant/decant/engine/internal/checkpoint"
	"github.com/decant/decant/engine/internal/diff"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/planning"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

// spoolMemory is how many bytes of rows wait in memory; the rest wait in a file.
const spoolMemory = 2 << 20

// loadSources runs independent sources side by side, and skips the dependants of one that fails.
func (r runner) loadSources(ctx context.Context) error {
	r.spool = spool.NewStore(spoolMemory)
	defer r.spool.Close()
	results := make([]state.SourceRun, len(r.Loads))
	done := make([]chan struct{}, len(r.Loads))
	places := make(chan struct{}, max(1, r.Parallelism))
	var running sync.WaitGroup
	for i, source := range r.Loads {
		done[i] = make(chan struct{})
		running.Go(func() {
			defer close(done[i])
			result := &results[i]
			*result = state.SourceRun{Address: source.Address(), Outcome: state.Skipped}
			var owedNames string
			defer func() { r.Finished(r.journal.finish(source, *result, owedNames)) }()
			for j, first := range r.Loads[:i] {
				if !source.Follows(first) {
					continue
				}
				<-done[j]
				if results[j].Outcome != state.Succeeded {
					result.Errors = []string{fmt.Sprintf("it depends on %s, which did not load", first.Address())}
					return
				}
			}
			if r.Parallelism <= 1 && i > 0 { // one at a time is also always in one order
				<-done[i-1]
			}
			places <- struct{}{}
			defer func() { <-places }()
			if ctx.Err() != nil {
				result.Errors = []string{"the run was " + load.WhyStopped(ctx) + " before it began"}
				return
			}
			*result, owedNames = r.loadSource(ctx, source)
		})
	}
	running.Wait()
	r.Lock()
	r.record.Sources = r.journal.results()
	r.Unlock()
	if slices.ContainsFunc(results, func(result state.SourceRun) bool { return result.Outcome != state.Succeeded }) {
		return ErrLoadsFailed
	}
	return nil
}

// hasRival reports whether another source may use source's database at the same time.
func (r runner) hasRival(source *planning.Source) bool {
	return slices.ContainsFunc(r.Loads, func(other *planning.Source) bool {
		return other != source && other.DB == source.DB && !source.Follows(other) && !other.Follows(source)
	})
}

func (r runner) loadSource(ctx context.Context, source *planning.Source) (_ state.SourceRun, owedNames string) {
	started := time.Now()
	r.Started(source.Address())
	var result load.Result
	if job, err := r.prepare(ctx, source); err != nil {
		result = load.Result{Errors: []error{err}, Owed: source.Debt.Rows, IsRetry: len(source.Debt.Rows) > 0}
	} else {
		result = load.Run(ctx, job)
		if err := r.finishBackfill(ctx, source, result); err != nil {
			result.Errors = append(result.Errors, err)
		}
	}
	if err := r.finishFilling(ctx, source, result); err != nil {
		result.Errors = append(result.Errors, err)
	}
	run := state.SourceRun{
		Address: source.Address(), Outcome: state.Succeeded, Duration: time.Since(started),
		Requests: result.Requests, Retries: result.Retries, Tables: result.Tables, Owed: result.Owed,
	}
	if result.IsRetry {
		run.Kind, run.Completes = runs.Retry, source.Debt.Since
	}
	for _, err := range result.Errors {
		run.Outcome = state.Failed
		message := err.Error()
		if ctx.Err() != nil { // as from a hook or a control query
			message = strings.ReplaceAll(message, context.Canceled.Error(), load.WhyStopped(ctx))
		}
		run.Errors = append(run.Errors, r.Secrets.Scrub(message))
	}
	return run, result.OwedNames
}

func (r runner) prepare(ctx context.Context, source *planning.Source) (job load.Job, err error) {
	defer load.CatchPanic(&err)
	if source.ControlRows == nil {
		if err := r.catchUp(ctx, source); err != nil {
			return job, err
		}
	}
	source.Layout.NoteLive(source.Into.Changes.Surviving)
	address := source.Address()
	var controlRows int64
	if source.Control != nil {
		controlRows = int64(len(source.ControlRows.Rows))
	}
	job = load.Job{
		Source: source.Source, Database: source.DB, Layout: source.Layout, Run: r.Run, Secrets: r.Secrets, Spool: r.spool,
		Backfill: source.Backfill, Owed: source.Debt.Rows,
		FullRefresh: source.Refresh, AllowDelete: r.Options.AllowDelete, Shared: r.Parallelism > 1 && r.hasRival(source),
		Warn:     func(message string) { r.Warn(address, r.Secrets.Scrub(message)) },
		Print:    func(hook, message string) { r.Printed(address, hook, r.Secrets.Scrub(message)) },
		Retrying: func(message string) { r.Retrying(address, r.Secrets.Scrub(message)) },
		Report:   func(progress load.Progress) { r.Progressed(address, controlRows, progress) },
	}
	if filling := r.fillings[source]; filling != nil {
		job.Unfilled = filling.Unfilled
	}
	if checkpoints := source.Checkpoints; checkpoints != nil {
		job.Checkpoints = source.StartsFrom()
		job.Sweep, job.Notes = source.Backfill.IsWhole(), checkpoints.Notes(source.Refresh)
		job.Behind, job.Unfilled = checkpoints.Columns()
		job.Book = checkpoints.Recorder(job.Checkpoints)
		if source.Database.Checkpoints {
			job.Stream = checkpoints.ID
		}
		if warning := source.Layout.Respelled(job.Checkpoints); warning != "" {
			job.Warn(warning)
		}
	}
	r.Lock() // Providers need not be safe for concurrent use
	defer r.Unlock()
	job.Reader, err = r.Providers.OpenSource(source.Configured, source.DB)
	return job, err
}

// catchUp reads the control rows that the plan could not, and plans and alters the tables named after them.
func (r runner) catchUp(ctx context.Context, source *planning.Source) (err error) {
	source.ControlRows, err = load.ReadControl(ctx, source.Control, source.ControlDB, r.Run, r.Secrets)
	if err != nil {
		return err
	}
	source.Layout, err = load.NewLayout(source.Source, source.ControlRows, source.DB, r.Secrets)
	if err != nil {
		return err
	}
	if err := source.LockTables(ctx); err != nil {
		return err
	}
	input, err := r.deferredTables(source)
	if err != nil || len(input.Declared) == 0 {
		return err
	}
	result, err := reconcile.Plan(ctx, source.DB, input)
	if err != nil {
		return err
	}
	if err := reconcile.Obstacles(nil, result.Tables, r.Options.AllowDestroy); err != nil {
		return err
	}
	for _, warning := range reconcile.Warnings(result.Tables) {
		r.Warn(source.Address(), r.Secrets.Scrub(warning))
	}
	if r.Options.LoadOnly && reconcile.Pending(result.Tables) {
		return errors.New("-load-only was given, and the tables named after its control rows have changes pending. Apply once without the flag")
	}
	if err := source.AdoptLate(result.Types); err != nil {
		return err
	}
	source.Layout.NoteLive(result.Surviving)
	if s := source.Checkpoints; s != nil {
		s.FollowTypes()
		s.NoteCreated(source.Layout, checkpoint.IndexChanges(result.Tables))
		if err := source.FollowEdits(); err != nil {
			return err
		}
		if err := s.Refusal(); err != nil && !source.Refresh {
			return err
		}
		if err := s.Settle(ctx); err != nil {
			return err
		}
	}
	return r.migrate(ctx, source.Into, []*planning.Source{source}, result, func(remembered []state.Table) []state.Table {
		return slices.DeleteFunc(remembered, func(table state.Table) bool {
			return slices.ContainsFunc(input.Remembered, func(planned state.Table) bool { return planned.Definition.Name == table.Definition.Name })
		})
	})
}

func (r runner) deferredTables(source *planning.Source) (input diff.Input, err error) {
	r.Lock()
	defer r.Unlock()
	remembered := map[schema.Name]state.Table{}
	for _, table := range r.State.Database(source.DB.Identity()).Tables {
		remembered[load.Folded(table.Definition.Name)] = table
	}
	for _, table := range source.Layout.WithHistories() {
		if !table.Declared.NameUsesEach {
			continue
		}
		input.Declared = append(input.Declared, planning.Declare(source.DB, table, r.Options))
		known, ok := remembered[load.Folded(table.Definition.Name)]
		if !ok {
			continue
		}
		if known.Address != table.Declared.Address() {
			return input, fmt.Errorf("a control row names the table %s for %s, and it belongs to %s", table.Definition.Name, table.Declared.Address(), known.Address)
		}
		input.Remembered = append(input.Remembered, known)
	}
	return input, nil
}

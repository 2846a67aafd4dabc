package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

const (
	// spoolMemory is how many bytes of rows wait in memory; the rest wait in a file.
	spoolMemory = 2 << 20
	// errorsKept bounds a source's errors in the history; each is reported as it is found.
	errorsKept = 100
)

// loading is the loads of one apply.
type loading struct {
	*Engine
	*planning
	record *state.Run
	spool  *spool.Store
	ancestry
}

// loadSources runs independent sources side by side, and skips the dependants of one that fails.
func (e *Engine) loadSources(ctx context.Context, p *planning, run *state.Run, parallelism int) error {
	l := loading{Engine: e, planning: p, record: run, spool: spool.NewStore(spoolMemory), ancestry: newAncestry(e.Config.Sources)}
	defer l.spool.Close()
	results := make([]state.SourceRun, len(p.sources))
	done := map[string]chan struct{}{}
	for _, source := range p.sources {
		done[source.Label] = make(chan struct{})
	}
	places := make(chan struct{}, max(1, parallelism))
	var running sync.WaitGroup
	for i, source := range p.sources {
		running.Go(func() {
			defer close(done[source.Label])
			result := &results[i]
			*result = state.SourceRun{Address: source.Address(), Outcome: state.Skipped}
			defer func() { e.notify(LoadFinished{*result}) }()
			for j, first := range p.sources[:i] {
				if !l.follows(source.Source, first.Source) {
					continue
				}
				if <-done[first.Label]; results[j].Outcome != state.Succeeded {
					result.Errors = []string{fmt.Sprintf("it depends on %s, which did not load", first.Address())}
					return
				}
			}
			places <- struct{}{}
			defer func() { <-places }()
			if ctx.Err() != nil {
				result.Errors = []string{"the run was interrupted before it began"}
				return
			}
			*result = l.loadSource(ctx, source, parallelism > 1 && l.hasRival(source))
		})
	}
	running.Wait()
	for i := range results {
		if errs := results[i].Errors; len(errs) > errorsKept {
			results[i].Errors = append(errs[:errorsKept:errorsKept], fmt.Sprintf("and %d more", len(errs)-errorsKept))
		}
	}
	run.Sources = results
	if slices.ContainsFunc(results, func(result state.SourceRun) bool { return result.Outcome != state.Succeeded }) {
		return ErrLoadsFailed
	}
	return nil
}

// hasRival reports whether another source may use source's database at the same time.
func (l loading) hasRival(source *sourceWork) bool {
	return slices.ContainsFunc(l.sources, func(other *sourceWork) bool {
		return other != source && other.db == source.db && !l.follows(source.Source, other.Source) && !l.follows(other.Source, source.Source)
	})
}

func (l loading) loadSource(ctx context.Context, source *sourceWork, shared bool) state.SourceRun {
	started := time.Now()
	l.notify(LoadStarted{Source: source.Address()})
	var result load.Result
	if job, err := l.prepare(ctx, source); err != nil {
		result.Errors = []error{err}
	} else {
		job.Shared = shared
		result = load.Run(ctx, job)
	}
	run := state.SourceRun{
		Address: source.Address(), Outcome: state.Succeeded, Duration: time.Since(started),
		Requests: result.Requests, Retries: result.Retries, Tables: result.Tables,
	}
	for _, err := range result.Errors {
		run.Outcome = state.Failed
		run.Errors = append(run.Errors, l.Secrets.Scrub(err.Error()))
	}
	return run
}

func (l loading) prepare(ctx context.Context, source *sourceWork) (job load.Job, err error) {
	defer load.CatchPanic(&err)
	if source.control == nil {
		if err := l.catchUp(ctx, source); err != nil {
			return job, err
		}
	}
	source.layout.NoteLive(l.workOn(source.db).result.Surviving)
	address := source.Address()
	var controlRows int64
	if source.Control != nil {
		controlRows = int64(len(source.control.Rows))
	}
	job = load.Job{
		Source: source.Source, Database: source.db, Layout: source.layout, Run: l.run, Secrets: l.Secrets, Spool: l.spool,
		FullRefresh: source.refresh, Committed: l.rememberCheckpoints(source),
		Warn: func(message string) { l.notify(Warning{Source: address, Message: l.Secrets.Scrub(message)}) },
		Report: func(p load.Progress) {
			l.notify(Progress{
				Source: address, Pages: p.Pages, Records: p.Records, Rows: p.Rows,
				ControlRowsDone: p.ControlRowsDone, ControlRows: controlRows,
				TotalPages: p.TotalPages, TotalRecords: p.TotalRecords, WaitUntil: p.WaitUntil, WaitReason: p.WaitReason,
			})
		},
	}
	if s := source.stream; s != nil {
		if !job.FullRefresh {
			job.Checkpoints = s.values
		}
		if source.Database.Checkpoints {
			job.Stream = s.id
		}
		if warning := source.layout.Respelled(job.Checkpoints); warning != "" {
			job.Warn(warning)
		}
	}
	l.mu.Lock() // Providers need not be safe for concurrent use
	defer l.mu.Unlock()
	job.Reader, err = l.Providers.OpenSource(source.Source, source.db)
	return job, err
}

// catchUp reads the control rows that the plan could not, and plans and alters the tables named after them.
func (l loading) catchUp(ctx context.Context, source *sourceWork) (err error) {
	if source.control, err = load.ReadControl(ctx, source.Control, source.controlDB, l.run, l.Secrets); err != nil {
		return err
	}
	if source.layout, err = load.NewLayout(source.Source, source.control, source.db, l.Secrets); err != nil {
		return err
	}
	input, err := l.deferredTables(source)
	if err != nil || len(input.Declared) == 0 {
		return err
	}
	result, err := reconcile.Plan(ctx, source.db, input)
	if err != nil {
		return err
	}
	if err := obstacles(nil, result.Tables, l.Options); err != nil {
		return err
	}
	if add, change, destroy := count(result.Tables); l.Options.LoadOnly && add+change+destroy > 0 {
		return errors.New("-load-only was given, and the tables named after its control rows have changes pending. Apply once without the flag")
	}
	source.layout.NoteLive(result.Surviving)
	if s := source.stream; s != nil {
		s.noteCreated(source.layout, result.Tables)
		if err := s.refusal(); err != nil && !source.refresh {
			return err
		}
		if err := l.settle(ctx, source.Source, source.db, s); err != nil {
			return err
		}
	}
	return l.migrate(ctx, l.workOn(source.db), result, l.record, func(remembered []state.Table) []state.Table {
		return slices.DeleteFunc(remembered, func(table state.Table) bool {
			return slices.ContainsFunc(input.Remembered, func(planned state.Table) bool { return planned.Definition.Name == table.Definition.Name })
		})
	})
}

func (l loading) deferredTables(source *sourceWork) (input reconcile.Input, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	remembered := map[schema.Name]state.Table{}
	for _, table := range l.State.Database(source.db.Identity()).Tables {
		remembered[load.Folded(table.Definition.Name)] = table
	}
	for _, table := range source.layout.Tables {
		if !table.Declared.NameUsesEach {
			continue
		}
		input.Declared = append(input.Declared, declare(source.db, table, l.Options))
		if known, ok := remembered[load.Folded(table.Definition.Name)]; ok && known.Address != table.Declared.Address() {
			return input, fmt.Errorf("a control row names the table %s for %s, and it belongs to %s", table.Definition.Name, table.Declared.Address(), known.Address)
		} else if ok {
			input.Remembered = append(input.Remembered, known)
		}
	}
	return input, nil
}

// rememberCheckpoints copies each commit's checkpoints to the state.
func (l loading) rememberCheckpoints(source *sourceWork) func(map[string]string) error {
	s := source.stream
	if s == nil {
		return func(map[string]string) error { return nil }
	}
	values := map[string]string{}
	if !source.refresh {
		maps.Copy(values, s.values)
	}
	var nextSave time.Time
	return func(committed map[string]string) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		maps.Copy(values, committed)
		l.State.Database(source.db.Identity()).Cursors[s.id] = values
		if source.Database.Checkpoints || time.Now().Before(nextSave) {
			return nil
		}
		// The file alone has these cursors. Saving may take a tenth of the time.
		began := time.Now()
		defer func() { nextSave = time.Now().Add(9 * time.Since(began)) }()
		return l.State.Save()
	}
}

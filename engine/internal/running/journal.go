package running

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/planning"
	"github.com/decant/decant/engine/internal/reconcile"
	"github.com/decant/decant/engine/internal/runlog"
	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/state"
)

const (
	// messagesKept bounds a source's errors, and its warnings; each is reported as it is found.
	messagesKept = 100
	// saveEvery is how long the loads that have ended may wait to be recorded, while others run.
	saveEvery = time.Second
	// logGrace is how long an interrupted run waits for its log.
	logGrace = 5 * time.Second
)

// journal records a run in the state and the run logs. It records every load as running before
// anything changes, so that no earlier success can hide a run that is killed.
type journal struct {
	*planning.Work
	run   *state.Run
	loads map[*planning.Source]*entry
	warn  func(source, message string) // unrecorded

	stopSaving func()
	// unwritable has the databases whose log has refused a write. Only the end of the run tries
	// them again, since a write that waits for a lock keeps the loads' commits waiting too.
	unwritable map[*planning.Database]bool

	mu       sync.Mutex // guards what follows, and the entries
	warnings map[string]*messages
	emptied  []*planning.Source // which have entries, though they do not load
}

// entry is the record of one load.
type entry struct {
	runs.Record
	isSaved, isLogged bool
}

// messages are the first of a kind, and how many more there were.
type messages struct {
	first []string
	more  int
}

func (m *messages) add(texts ...string) {
	room := min(len(texts), messagesKept-len(m.first))
	m.first, m.more = append(m.first, texts[:room]...), m.more+len(texts)-room
}

func (m *messages) list() []string {
	switch {
	case m == nil:
		return nil
	case m.more > 0:
		return append(slices.Clone(m.first), fmt.Sprintf("and %d more", m.more))
	}
	return slices.Clone(m.first)
}

// newJournal listens to p's warnings from now on.
func newJournal(p *planning.Work, run *state.Run) *journal {
	j := &journal{
		Work: p, run: run, warn: p.Warn, stopSaving: func() {},
		loads: map[*planning.Source]*entry{}, unwritable: map[*planning.Database]bool{}, warnings: map[string]*messages{},
	}
	p.Warn = func(source, message string) {
		j.note(source, message)
		j.warn(source, message)
	}
	return j
}

func (j *journal) note(source, warning string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.warnings[source] == nil {
		j.warnings[source] = &messages{}
	}
	j.warnings[source].add(j.Secrets.Scrub(warning))
}

// notePlanWarnings gives each to the source that it begins with, or whose table it does.
func (j *journal) notePlanWarnings() {
	owners := map[string]string{}
	for _, source := range j.Loads {
		owners[source.Address()] = source.Address()
		for _, table := range source.Tables {
			owners[table.Address()] = source.Address()
		}
	}
	for _, warning := range j.Warnings {
		subject, _, _ := strings.Cut(warning, ": ")
		owner := owners[subject]
		j.note(owner, strings.TrimPrefix(warning, owner+": "))
	}
}

// open makes the entries of sources, which are running.
func (j *journal) open(ctx context.Context, sources []*planning.Source) {
	j.notePlanWarnings()
	if !j.Options.RetryFailed { // whose plan has done so
		for _, err := range j.Recall(ctx) {
			j.Warn("", j.Secrets.Scrub(err.Error()))
		}
	}
	for i, source := range sources {
		record := runs.Record{Number: i + 1, StartedAt: clock.Now()}
		record.Run = state.Run{ID: j.run.ID, StartedAt: j.run.StartedAt}
		record.SourceRun = j.describe(source, state.SourceRun{Address: source.Address(), Outcome: runs.Running})
		record.Untouched = untouched(source, nil)
		j.loads[source] = &entry{Record: source.Latest.Dated(record)}
	}
}

// begin records the planned loads as running, and keeps recording those that end.
func (j *journal) begin(ctx context.Context) error {
	j.open(ctx, j.Loads)
	j.State.Runs = append(runlog.Remembered(j.Project), *j.run)
	for _, work := range j.Databases {
		if err := work.PrepareRunLog(ctx); err != nil {
			return fmt.Errorf("%s: %w", work.Address(), err)
		}
	}
	if len(j.Loads) == 0 {
		return nil
	}
	if err := j.saveState(); err != nil {
		return err
	}
	j.writeLogs(ctx, "so it will not show if this run is killed")
	saving, stop := context.WithCancel(ctx)
	var saver sync.WaitGroup
	saver.Go(func() { j.keepSaving(ctx, saving.Done()) })
	j.stopSaving = func() {
		stop()
		saver.Wait()
	}
	return nil
}

// keepSaving spares a killed run's retry the sources that had loaded. It leaves its failures to end, which tries again.
func (j *journal) keepSaving(ctx context.Context, stopped <-chan struct{}) {
	for pause := saveEvery; ; {
		select {
		case <-stopped:
			return
		case <-time.After(pause):
		}
		began := time.Now()
		if j.hasUnsaved() {
			_ = j.saveState()
		}
		pause = max(saveEvery, 9*time.Since(began)) // a large state takes a tenth of the time at most
		j.writeLogs(ctx, "")
	}
}

// describe adds to result what the plan and the warnings say of a load.
func (j *journal) describe(source *planning.Source, result state.SourceRun) state.SourceRun {
	j.mu.Lock()
	defer j.mu.Unlock()
	result.Shard, result.Shards = j.ShardOf(source)
	result.Warnings = j.warnings[result.Address].list()
	if result.Outcome == state.Skipped && len(source.Debt.Rows) > 0 { // it owes what it did
		result.Owed, result.Completes = source.Debt.Rows, source.Debt.Since
	}
	if kind := j.Kind(source); kind != "" { // its control rows may owe an ordinary load too
		result.Kind, result.Owed, result.Completes = kind, nil, time.Time{}
	}
	return result
}

// finish records how a load ended, and returns that. owedNames spells some of its Owed.
func (j *journal) finish(source *planning.Source, result state.SourceRun, owedNames string) state.SourceRun {
	result = j.describe(source, result)
	j.mu.Lock()
	defer j.mu.Unlock()
	var errs messages
	errs.add(result.Errors...)
	record := j.loads[source].Record
	record.SourceRun, record.EndedAt = result, clock.Now()
	record.Errors, record.StartedAt = errs.list(), record.EndedAt.Add(-result.Duration)
	record.Untouched = untouched(source, result.Tables)
	if len(result.Owed) > 0 {
		record.OwedCount, record.OwedNames = len(result.Owed), owedNames
	}
	*j.loads[source] = entry{Record: source.Latest.Dated(record)}
	return result
}

// untouched lists the table blocks of source that none of committed belongs to.
func untouched(source *planning.Source, committed []state.TableRun) (tables []state.TableRun) {
	if source.Into.Log == nil { // which alone lists them
		return nil
	}
	for _, table := range source.Tables {
		if table.IsRejects || slices.ContainsFunc(committed, func(t state.TableRun) bool { return t.Address == table.Address() }) {
			continue
		}
		run := state.TableRun{Address: table.Address(), Mode: source.Backfill.Mode(table, source.Refresh)}
		if !table.NameUsesEach {
			definition, _ := table.Definition(nil) // only a name that uses each can fail
			run.Name = source.DB.Resolve(definition.Name)
		}
		tables = append(tables, run)
	}
	return tables
}

// noteEmptied follows the changes to work. It records the sources that have lost a table's
// rows and do not load, whose last success would otherwise still count.
func (j *journal) noteEmptied(work *planning.Database) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, source := range j.Sources {
		if source.Into != work || j.loads[source] != nil || len(source.Latest) == 0 {
			continue
		}
		table := source.EmptiedTable()
		if table == "" {
			continue
		}
		now := clock.Now()
		record := runs.Record{Number: len(j.loads) + 1, StartedAt: now, EndedAt: now, Untouched: untouched(source, nil)}
		record.Run = state.Run{ID: j.run.ID, StartedAt: j.run.StartedAt}
		record.Address, record.Outcome, record.Kind = source.Address(), state.Skipped, runs.Emptied
		record.Errors = []string{"it has not loaded since " + table + " was dropped or made anew"}
		j.loads[source], j.emptied = &entry{Record: record}, append(j.emptied, source)
	}
}

// skipRest ends the loads that never began.
func (j *journal) skipRest(reason string) {
	for source, e := range j.loads {
		if e.Outcome == runs.Running {
			j.finish(source, state.SourceRun{Address: source.Address(), Outcome: state.Skipped, Errors: []string{reason}}, "")
		}
	}
}

// end records the whole run, which has ended with err.
func (j *journal) end(ctx context.Context, err error) error {
	j.stopSaving()
	if err != nil && !errors.Is(err, ErrLoadsFailed) {
		j.run.Error = j.Secrets.Scrub(err.Error())
	}
	j.skipRest("the run failed before it began: " + j.run.Error)
	clear(j.unwritable)
	j.writeLogs(ctx, "so it lacks this run's outcome. What was loaded stays")
	j.run.Warnings = j.warnings[""].list()
	return j.saveState()
}

// refuse logs that the errors of a plan have kept an ordinary run's sources from loading,
// which no table would show otherwise. The state hears of it only where no log does, and an earlier run would count.
func (j *journal) refuse(ctx context.Context) {
	sources := slices.DeleteFunc(slices.Clone(j.Sources), func(s *planning.Source) bool { return s.Into.Log == nil || s.Disabled })
	reasons := slices.Clone(j.Errors)
	for _, work := range j.Databases {
		reasons = append(reasons, reconcile.Errors(work.Changes.Tables)...)
	}
	isUnlogged := slices.ContainsFunc(j.Sources, func(s *planning.Source) bool { return s.Into.Log == nil })
	if len(reasons) > 0 && isUnlogged && len(j.State.Runs) > 0 {
		_ = j.NoteUnreached(errors.New(strings.Join(reasons, "\n"))) // the run fails in any case
	}
	if len(sources) == 0 || len(reasons) == 0 || !j.Options.IsOrdinary() {
		return
	}
	j.open(ctx, sources)
	j.skipRest("the plan could not be applied: " + strings.Join(reasons, "\n"))
	j.writeLogs(ctx, "so it lacks this failure")
}

// results returns those of the planned loads.
func (j *journal) results() []state.SourceRun {
	j.mu.Lock()
	defer j.mu.Unlock()
	var results []state.SourceRun
	for _, source := range j.Loads {
		results = append(results, j.loads[source].SourceRun)
	}
	return results
}

// emptiedResults returns those that noteEmptied has recorded.
func (j *journal) emptiedResults() []state.SourceRun {
	j.mu.Lock()
	defer j.mu.Unlock()
	return each.Map(j.emptied, func(source *planning.Source) state.SourceRun { return j.loads[source].SourceRun })
}

// hasUnsaved reports whether a load has changed since it was last asked.
func (j *journal) hasUnsaved() (some bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range j.loads {
		some, e.isSaved = some || !e.isSaved && e.Outcome != runs.Running, true
	}
	return some
}

func (j *journal) saveState() error {
	results := append(j.results(), j.emptiedResults()...)
	j.Lock()
	defer j.Unlock()
	j.run.Duration = clock.Now().Sub(j.run.StartedAt)
	last := &j.State.Runs[len(j.State.Runs)-1]
	*last = *j.run
	last.Sources = results
	return j.SaveRuns()
}

// writeLogs writes what has changed. It warns of a failure if that has a consequence, and outlives an interrupt.
func (j *journal) writeLogs(ctx context.Context, consequence string) {
	longer, cancel := load.WithGrace(ctx, logGrace)
	defer cancel()
	for _, work := range j.Databases {
		if work.Log == nil || !work.Log.Exists || j.unwritable[work] {
			continue
		}
		entries, written := j.unlogged(work)
		err := work.Log.Write(longer, entries, j.Secrets.Scrub)
		j.unwritable[work] = err != nil
		if err == nil {
			written()
		} else if consequence != "" {
			j.Warn("", j.Secrets.Scrub(fmt.Sprintf("%s: cannot write the run log %s, %s: %v", work.Address(), work.Log.Name, consequence, err)))
		}
	}
}

// unlogged returns the loads into work that its log lacks, each with the earlier ones that it changes.
// written is to be called once the log has them.
func (j *journal) unlogged(work *planning.Database) (entries []runlog.Entry, written func()) {
	j.Lock()
	head := *j.run
	j.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	head.Sources, head.Warnings = nil, j.warnings[""].list()
	outcomes := map[*entry]state.Outcome{}
	for _, source := range j.Sources {
		e := j.loads[source]
		if e == nil || e.isLogged || source.Into != work {
			continue
		}
		outcomes[e], e.Run = e.Outcome, head
		entries = append(entries, runlog.Following(source.Logged, source.Latest, e.Record)...)
		head.Warnings = nil // the first has them
	}
	return entries, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		for e, outcome := range outcomes {
			e.isLogged = e.Outcome == outcome
		}
	}
}

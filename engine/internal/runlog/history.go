package runlog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/state"
)

// History returns the runs that began at since or later, newest first: the last limit of them, or with 0 all.
// They are those of the run logs, and what only the state has. A log that cannot be read is a warning.
func History(ctx context.Context, p *project.Project, limit int, since time.Time) []state.Run {
	var all []*state.Run
	byID := map[string]*state.Run{}
	for _, run := range pastRuns(p) {
		all, byID[run.ID] = append(all, &run), &run
	}
	slices.Reverse(all)
	logged := readLogs(ctx, p, limit, since)
	for _, record := range logged {
		run := byID[record.Run.ID]
		if run == nil {
			run = &record.Run
			all, byID[run.ID] = append(all, run), run
		}
		addTo(run, record)
	}
	if len(logged) > 0 { // the state's own order holds even where the clock was set back
		slices.SortStableFunc(all, func(a, b *state.Run) int { return b.StartedAt.Compare(a.StartedAt) })
	}
	var recent []state.Run
	for _, run := range all {
		if !run.StartedAt.Before(since) && (limit == 0 || len(recent) < limit) {
			run.Sources = slices.DeleteFunc(run.Sources, func(s state.SourceRun) bool { return s.Kind == runs.Emptied })
			recent = append(recent, *run)
		}
	}
	return recent
}

// addTo completes run with a record of the log.
func addTo(run *state.Run, record runs.Record) {
	if len(run.Warnings) == 0 {
		run.Warnings = record.Run.Warnings
	}
	if !record.EndedAt.IsZero() {
		run.Duration = max(run.Duration, record.EndedAt.Sub(run.StartedAt))
	}
	i := slices.IndexFunc(run.Sources, func(s state.SourceRun) bool { return s.Address == record.Address })
	if i < 0 {
		run.Sources = append(run.Sources, record.SourceRun)
	} else if !record.EndedAt.IsZero() {
		run.Sources[i] = record.SourceRun
	}
}

func readLogs(ctx context.Context, p *project.Project, limit int, since time.Time) (all []runs.Record) {
	if p.Config == nil {
		return nil
	}
	eachLog(ctx, p, p.Config.Databases, func(log *Log) error {
		records, err := log.recent(ctx, limit, since)
		if err == nil {
			err = log.markKilled(ctx, records)
		}
		all = append(all, records...)
		return err
	})
	return all
}

// eachLog calls read with the log of each database that has one. A log that cannot be read is a warning.
func eachLog(ctx context.Context, p *project.Project, databases []*config.Database, read func(*Log) error) {
	seen := map[providers.Database]bool{}
	for _, declared := range databases {
		if !declared.RunLog {
			continue
		}
		db, err := p.Database(ctx, declared, true)
		if err == nil && seen[db] {
			continue
		}
		seen[db] = true
		var log *Log
		if err == nil {
			log, err = Find(ctx, declared, db)
		}
		if err == nil {
			err = read(log)
		}
		if err != nil {
			p.Warn("", fmt.Sprintf("the runs of %s are only those in the state file: %v", address.Database.Named(declared.Label), err))
		}
	}
}

// Remembered returns the runs of the state, oldest first. Only the last can be running, and only while the state is locked.
func Remembered(p *project.Project) []state.Run { return runsOf(p.State) }

func runsOf(file *state.File) []state.Run {
	all := slices.Clone(file.Runs)
	for i := range all {
		all[i].Sources = slices.Clone(all[i].Sources)
		isOver := i < len(all)-1 || !slices.ContainsFunc(all[i].Sources, isRunning) || !file.LockedElsewhere()
		for j, source := range all[i].Sources {
			if isOver && isRunning(source) {
				all[i].Sources[j].Outcome = runs.Killed
			}
		}
	}
	return all
}

func isRunning(source state.SourceRun) bool { return source.Outcome == runs.Running }

// lockProber is a database that can tell whether an apply is at work in it.
type lockProber interface {
	IsLocked(ctx context.Context) (bool, error)
}

// markKilled corrects the records that are running though no apply is.
func (l *Log) markKilled(ctx context.Context, records []runs.Record) error {
	prober, ok := l.DB.(lockProber)
	if !ok || !slices.ContainsFunc(records, func(r runs.Record) bool { return isRunning(r.SourceRun) }) {
		return nil
	}
	if locked, err := prober.IsLocked(ctx); locked || err != nil {
		return err
	}
	// An apply may have ended between the reading and the question.
	again, err := l.read(ctx, "is_latest = 1 AND outcome = 'running'")
	for i, record := range records {
		if isRunning(record.SourceRun) && slices.ContainsFunc(again, record.Is) {
			records[i].Outcome = runs.Killed
		}
	}
	return err
}

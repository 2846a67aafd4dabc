package runlog

import (
	"context"
	"slices"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/runs"
)

// Loads hands visit each load of sources that History has since then, with its source's
// present address. It keeps none of them, and they come in no order.
func Loads(ctx context.Context, p *project.Project, sources []*config.Source, since time.Time, visit func(source string, load runs.Record)) {
	declared := byAddress(sources)
	type load struct{ run, address string }
	var remembered []runs.Record
	unlogged := map[load]bool{}
	for _, run := range pastRuns(p) {
		for _, record := range runs.Split(run) {
			if !run.StartedAt.Before(since) && declared[p.Config.Moves.Current(record.Address)] != nil {
				remembered, unlogged[load{run.ID, record.Address}] = append(remembered, record), true
			}
		}
	}
	pass := func(record runs.Record) {
		delete(unlogged, load{record.Run.ID, record.Address})
		if record.Kind != runs.Emptied {
			visit(p.Config.Moves.Current(record.Address), record)
		}
	}
	eachLog(ctx, p, databasesOf(p, sources), func(log *Log) error {
		var running []runs.Record
		err := log.scan(ctx, beganSince(since), func(record runs.Record) {
			switch {
			case log.sourceOf(p, declared, record) == nil:
			case record.EndedAt.IsZero() && unlogged[load{record.Run.ID, record.Address}]: // the state may know how it ended
			case isRunning(record.SourceRun):
				running = append(running, record)
			default:
				pass(record)
			}
		})
		if err == nil {
			err = log.markKilled(ctx, running)
		}
		for _, record := range running {
			pass(record)
		}
		return err
	})
	for _, record := range remembered {
		if unlogged[load{record.Run.ID, record.Address}] {
			pass(record)
		}
	}
}

func databasesOf(p *project.Project, sources []*config.Source) []*config.Database {
	return slices.DeleteFunc(slices.Clone(p.Config.Databases), func(db *config.Database) bool {
		return !slices.ContainsFunc(sources, func(source *config.Source) bool { return source.Database == db })
	})
}

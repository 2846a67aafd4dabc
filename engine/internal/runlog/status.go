package runlog

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/checkpoint"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/providers"
)

// Status judges sources. It connects only to the databases that have a run log, or a cursor with a limit.
func Status(ctx context.Context, p *project.Project, selected []*config.Source) ([]runs.Status, error) {
	use := config.Use{Statuses: selected}
	byDatabase := map[*config.Database][]*config.Source{}
	for _, source := range selected {
		byDatabase[source.Database] = append(byDatabase[source.Database], source)
		use.Tables = append(use.Tables, source.Tables...)
	}
	if err := p.Config.Demand(use); err != nil {
		return nil, err
	}
	past, err := RememberedWithShards(p)
	if err != nil {
		return nil, runs.UnreadableError{Cause: err}
	}
	remembered := runs.FromState(past, p.Config.Moves.Current)
	judged := map[*config.Source]runs.Status{}
	for _, declared := range p.Config.Databases {
		statuses, err := judge(ctx, p, declared, byDatabase[declared], remembered)
		if err != nil {
			return nil, runs.UnreadableError{Cause: err}
		}
		maps.Copy(judged, statuses)
	}
	statuses := make([]runs.Status, len(selected))
	for i, source := range selected {
		statuses[i] = judged[source]
	}
	return statuses, nil
}

// judge is Status for the sources of one database.
func judge(ctx context.Context, p *project.Project, declared *config.Database, sources []*config.Source, remembered map[string]runs.Latest) (map[*config.Source]runs.Status, error) {
	var logged map[string][]runs.Record
	var cursors checkpoint.Times
	withCursors := slices.DeleteFunc(slices.Clone(sources), func(s *config.Source) bool { return s.Freshness.NewestWithin == 0 })
	if len(withCursors) > 0 || len(sources) > 0 && declared.RunLog {
		db, err := p.Database(ctx, declared, true)
		if err != nil {
			return nil, err
		}
		cursors, err = checkpoint.Newest(ctx, p, db, withCursors)
		if err == nil && declared.RunLog {
			logged, err = standing(ctx, p, db, declared, sources)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", address.Database.Named(declared.Label), err)
		}
	}
	statuses := map[*config.Source]runs.Status{}
	for _, source := range sources {
		status := runs.Status{Source: source.Address(), Limits: source.Freshness, NewestAt: cursors[source], FromLog: declared.RunLog}
		status = status.Judge(Prefer(logged[source.Address()], remembered[source.Address()]), clock.Now())
		if source.Disabled {
			status.Condition, status.Problems, status.IsStale = runs.Disabled, nil, false
		}
		statuses[source] = status
	}
	return statuses, nil
}

// standing reads the latest records of sources from outside any run, so some may still be running.
func standing(ctx context.Context, p *project.Project, db providers.Database, declared *config.Database, sources []*config.Source) (map[string][]runs.Record, error) {
	log, err := Find(ctx, declared, db)
	if err != nil {
		return nil, err
	}
	if !log.Exists {
		p.Warn("", fmt.Sprintf("the run log %s is yet to be created, or hidden from this login, so this goes by the state file", log.Name))
	}
	records, err := log.latest(ctx, 0, 0)
	if err == nil {
		err = log.markKilled(ctx, records)
	}
	return log.bySource(p, sources, records), err
}

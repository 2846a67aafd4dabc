package runlog

import (
	"context"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

// Marked returns the records that the log marks as the latest for each of sources, by its address.
// shard and count are those of a run, which needs only its own.
func (l *Log) Marked(ctx context.Context, p *project.Project, sources []*config.Source, shard, count int) (map[string][]runs.Record, error) {
	records, err := l.latest(ctx, shard, count)
	return l.bySource(p, sources, records), err
}

func (l *Log) bySource(p *project.Project, sources []*config.Source, records []runs.Record) map[string][]runs.Record {
	declared := byAddress(sources)
	marked := map[string][]runs.Record{}
	for _, record := range records {
		if source := l.sourceOf(p, declared, record); source != nil {
			marked[source.Address()] = append(marked[source.Address()], record)
		}
	}
	return marked
}

func byAddress(sources []*config.Source) map[string]*config.Source {
	declared := map[string]*config.Source{}
	for _, source := range sources {
		declared[source.Address()] = source
	}
	return declared
}

// sourceOf returns the one of the declared sources that record tells of, or nil.
func (l *Log) sourceOf(p *project.Project, declared map[string]*config.Source, record runs.Record) *config.Source {
	if source := declared[p.Config.Moves.Current(record.Address)]; source != nil && l.isAbout(p, source, record) {
		return source
	}
	return nil
}

// isAbout goes by the tables, since another configuration may have a source of the same address.
func (l *Log) isAbout(p *project.Project, source *config.Source, record runs.Record) bool {
	logged := slices.Concat(record.Tables, record.Untouched)
	isLogged := func(table *config.Table) bool {
		return slices.ContainsFunc(logged, func(t state.TableRun) bool {
			if table.NameUsesEach {
				return p.Config.Moves.Current(t.Address) == table.Address()
			}
			is := func(name schema.Name) bool { return load.Folded(l.DB.Resolve(name)) == load.Folded(t.Name) }
			definition, _ := table.Definition(nil) // only a name that uses each can fail
			return is(definition.Name) || table.RenamedFrom != nil && is(*table.RenamedFrom)
		})
	}
	return len(logged)+len(source.Tables) == 0 || slices.ContainsFunc(source.Tables, isLogged)
}

// Prefer takes a source's records from the log, and from the state only what the log has
// missed: all where it has nothing, how a load ended, and a later failure.
func Prefer(logged []runs.Record, remembered runs.Latest) (latest runs.Latest) {
	if len(logged) == 0 {
		return remembered
	}
	for _, record := range logged {
		isOpen := record.Outcome == runs.Running || record.Outcome == runs.Killed
		if i := slices.IndexFunc(remembered, record.Is); i >= 0 && isOpen && !remembered[i].EndedAt.IsZero() {
			record.SourceRun, record.EndedAt, record.OwedCount = remembered[i].SourceRun, remembered[i].EndedAt, remembered[i].OwedCount
			record = latest.Dated(record)
		}
		latest = latest.With(record)
	}
	for _, record := range remembered {
		isOutdated := func(other runs.Record) bool {
			return other.Is(record) || other.Covers(record) && !other.StartedAt.Before(record.StartedAt)
		}
		if record.Outcome != state.Succeeded && !slices.ContainsFunc(logged, isOutdated) {
			latest = latest.With(latest.Dated(record))
		}
	}
	return latest
}

// Following returns what to write for next: itself, and those of the logged records that it changes.
// Its run has the lock, so any of those that is running was killed. latest is what Prefer made of them.
func Following(logged []runs.Record, latest runs.Latest, next runs.Record) []Entry {
	after := latest.Settled().With(next)
	entries := []Entry{{next, slices.ContainsFunc(after, next.Is)}}
	for _, record := range logged {
		i := slices.IndexFunc(after, record.Is)
		if i >= 0 && record.Outcome != runs.Running {
			continue
		}
		if known := slices.IndexFunc(latest, record.Is); known >= 0 {
			record = latest[known]
		}
		if record.Outcome == runs.Running {
			record.Outcome = runs.Killed
		}
		entries = append(entries, Entry{record, i >= 0})
	}
	return entries
}

package planning

import (
	"context"
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/runlog"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/providers/schema"
)

// planRunLog finds the run log, and shows it as a table to create if it is missing.
func (p *Work) planRunLog(ctx context.Context, work *Database) (err error) {
	if !work.Declared.RunLog {
		return nil
	}
	work.Log, err = runlog.Find(ctx, work.Declared, work.DB)
	if err != nil || work.Log.Exists {
		return err
	}
	if p.Options.Destroy {
		work.Log = nil
		return nil
	}
	if p.Options.LoadOnly { // the want of a log stops no load
		p.warn("%s: this run is not logged, since %s is yet to be created, or hidden from this login. An apply without -load-only creates it.", work.Address(), work.Log.Name)
		work.Log = nil
		return nil
	}
	work.missingLog = work.Log.Migration()
	work.missingLog.Schemas = p.missingSchemas(work, work.Log.Catalog, work.Log.Name)
	work.Setup = work.DB.Script(work.missingLog)
	change := schema.TableChange{Address: work.Address().String(), Name: work.Log.Name, Action: schema.Create, Changes: creation(work.missingLog)}
	work.Changes.Tables = append(work.Changes.Tables, change)
	return nil
}

// PrepareRunLog creates the run log, if the plan says so.
func (d *Database) PrepareRunLog(ctx context.Context) error {
	if d.Log == nil || d.Log.Exists {
		return nil
	}
	err := d.Migrate(ctx, d.missingLog)
	d.Log.Exists = err == nil
	return err
}

// Recall gives each source the records of its last loads. It returns the errors of the logs
// that it could not read, for whose sources it goes by the state.
func (p *Work) Recall(ctx context.Context) (errs []error) {
	past := runlog.Remembered(p.Project)
	if p.Options.RetryFailed && !p.Shard.IsSet() { // which owes what the shards do
		var err error
		if past, err = runlog.RememberedWithShards(p.Project); err != nil {
			errs = append(errs, err)
		}
	}
	remembered := runs.FromState(past, p.Config.Moves.Current)
	for _, work := range p.Databases {
		var logged map[string][]runs.Record
		if work.Log != nil {
			var err error
			logged, err = work.Log.Marked(ctx, p.Project, p.declared(work.sources), p.Shard.Index, p.Shard.Count)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", work.Address(), err))
			}
		}
		for _, source := range work.sources {
			source.Logged = logged[source.Address()]
			// Another shard may have replaced the record of a run that this shard's state never saw.
			if _, count := p.ShardOf(source); count > 0 && work.Log != nil && len(source.Logged) == 0 {
				continue
			}
			source.Latest = runlog.Prefer(source.Logged, remembered[source.Address()])
		}
	}
	return errs
}

// declared returns sources with all their tables, whatever -target has left of them.
func (p *Work) declared(sources []*Source) []*config.Source {
	wanted := map[string]bool{}
	for _, source := range sources {
		wanted[source.Address()] = true
	}
	return slices.DeleteFunc(slices.Clone(p.Config.Sources), func(source *config.Source) bool { return !wanted[source.Address()] })
}

// ShardOf is the shard that source's load counts as. One without control rows is whole in any.
func (p *Work) ShardOf(source *Source) (index, count int) {
	if source.Control == nil {
		return 0, 0
	}
	return p.Shard.Index, p.Shard.Count
}

// EmptiedTable returns the address of a table of s that the plan drops or makes anew, or nothing.
func (s *Source) EmptiedTable() string {
	for _, change := range s.Into.Changes.Tables {
		wasLost := change.Action == schema.Create && len(change.Drift) > 0
		if !wasLost && change.Action != schema.Drop && change.Action != schema.Replace {
			continue
		}
		if slices.ContainsFunc(s.Tables, func(t *config.Table) bool { return t.Address() == change.Address && !t.IsRejects }) {
			return change.Address
		}
	}
	return ""
}

// Kind is state.SourceRun.Kind, but for a retry, which only the load can tell.
func (p *Work) Kind(source *Source) string {
	switch {
	case source.Backfill.IsRange():
		return runs.Range
	case len(source.Tables) > 0 && len(source.Tables) < len(source.Configured.Tables[0].Source.Tables): // which -target has not narrowed
		return runs.SomeTables
	case source.Refresh:
		return runs.FullRefresh
	case source.Backfill != nil:
		return runs.Backfill
	}
	return ""
}

package planning

import (
	"errors"

	"github.com/decant/decant/engine/internal/runlog"
	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/state"
)

// runsKept bounds the history in the state file.
const runsKept = 50

// NoteUnreached records in the state, which needs no database, that cause has ended an ordinary
// apply before it began. Status and a retry would otherwise go by the run before. It returns cause.
func (p *Work) NoteUnreached(cause error) error {
	if !p.Options.IsOrdinary() {
		return cause
	}
	run := state.Run{ID: p.Run.ID, StartedAt: p.Run.StartedAt, Duration: clock.Now().Sub(p.Run.StartedAt)}
	reason := "the run failed before it began: " + p.Secrets.Scrub(cause.Error())
	for _, source := range p.selection.Sources {
		if source.Disabled {
			continue
		}
		skipped := state.SourceRun{Address: source.Address(), Outcome: state.Skipped, Errors: []string{reason}}
		skipped.Shard, skipped.Shards = p.ShardOf(&Source{Source: source})
		run.Sources = append(run.Sources, skipped)
	}
	if len(run.Sources) == 0 {
		return cause
	}
	p.State.Runs = append(runlog.Remembered(p.Project), run)
	if err := p.SaveRuns(); err != nil {
		return errors.Join(cause, err)
	}
	return cause
}

// SaveRuns saves the state, without the runs that are too old to keep.
func (p *Work) SaveRuns() error {
	declared := map[string]bool{}
	for _, source := range p.Config.Sources {
		declared[source.Address()] = true
	}
	p.State.Runs = runs.Prune(p.State.Runs, runsKept, p.Config.Moves.Current, declared)
	return p.State.Save()
}

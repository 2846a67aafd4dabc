package runlog

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/shard"
	"github.com/decant/decant/state"
)

// RememberedWithShards adds to Remembered the runs of the shards that keep their state in this
// folder, or an earlier success would hide their failures. Beside an error it has what it could read.
func RememberedWithShards(p *project.Project) ([]state.Run, error) {
	all := Remembered(p)
	known := map[string]bool{} // -state may name a shard's own file
	for _, run := range all {
		known[run.ID] = true
	}
	paths, err := filepath.Glob(shard.StateFiles)
	for _, path := range paths {
		file, readErr := state.Read(path)
		err = errors.Join(err, readErr)
		if readErr == nil && !areOfOtherDatabases(file, p.State) {
			all = append(all, slices.DeleteFunc(runsOf(file), func(run state.Run) bool { return known[run.ID] })...)
		}
	}
	if len(all) > len(p.State.Runs) { // the state's own order holds even where the clock was set back
		slices.SortStableFunc(all, func(a, b state.Run) int { return a.StartedAt.Compare(b.StartedAt) })
	}
	return all, err
}

// areOfOtherDatabases tells the states of two environments that share a folder.
func areOfOtherDatabases(a, b *state.File) bool {
	isShared := func(db *state.Database) bool {
		return slices.ContainsFunc(b.Databases, func(other *state.Database) bool { return other.Identity == db.Identity })
	}
	return len(a.Databases) > 0 && len(b.Databases) > 0 && !slices.ContainsFunc(a.Databases, isShared)
}

// pastRuns is RememberedWithShards for a view of the past, to which a state that cannot be read is a warning.
func pastRuns(p *project.Project) []state.Run {
	all, err := RememberedWithShards(p)
	if err != nil {
		p.Warn("", "the runs of a shard are left out: "+err.Error())
	}
	return all
}

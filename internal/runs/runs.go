// Package runs works out, from the records of past loads, how each source stands and what it still owes.
package runs

import (
	"slices"
	"time"

	"github.com/decant/decant/state"
)

// The outcomes that only a stored record has. A load is Running from when its apply
// begins, and Killed once it is known that this apply ended without a word.
const (
	Running state.Outcome = "running"
	Killed  state.Outcome = "killed"
)

// The values of state.SourceRun.Kind. An ordinary load has none.
const (
	Retry       = "retry" // of some control rows
	Backfill    = "backfill"
	FullRefresh = "full_refresh"
	Range       = "range"
	SomeTables  = "some_tables"
	// Emptied is no load. Its run took away a table's rows, and so what the earlier loads stood for.
	Emptied = "emptied"
)

// Record is one source's part of one run.
type Record struct {
	state.SourceRun
	Run    state.Run // without its sources
	Number int       // of the source in the run, from 1
	// EndedAt is zero unless the load was seen to end.
	StartedAt, EndedAt time.Time
	// LoadedAt is when the source, or this shard of it, had last loaded without a failure.
	LoadedAt time.Time
	// Untouched are the tables that nothing was committed to.
	Untouched []state.TableRun
	// OwedCount outlasts Owed, which only the latest record keeps. OwedNames spells the first few.
	OwedCount int
	OwedNames string
}

// Is reports whether r and other tell of the same load.
func (r Record) Is(other Record) bool { return r.Run.ID == other.Run.ID && r.Address == other.Address }

// Covers reports whether r loads control rows that other does: it is the same shard, or of another count.
func (r Record) Covers(other Record) bool { return r.Shards != other.Shards || r.Shard == other.Shard }

// isAside is true for a success that left part of the source unread, and so says nothing of the whole.
func (r Record) isAside() bool {
	return r.Outcome == state.Succeeded && (r.Kind == Range || r.Kind == SomeTables)
}

// Latest is the records that say how one source stands, oldest first: for each shard of the
// latest count the last load that ended, and any that has not.
type Latest []Record

// With returns l after next, which has its LoadedAt.
func (l Latest) With(next Record) Latest {
	l = slices.DeleteFunc(slices.Clone(l), next.Is)
	if next.isAside() {
		return l
	}
	if next.Outcome != Running {
		l = slices.DeleteFunc(l, next.Covers)
	}
	return append(l, next)
}

// Settled returns l once it is known that none of its loads is still running.
func (l Latest) Settled() (settled Latest) {
	for _, record := range l {
		if record.Outcome == Running {
			record.Outcome = Killed
		}
		settled = settled.With(record)
	}
	return settled
}

// Dated gives next, which follows l, its LoadedAt.
func (l Latest) Dated(next Record) Record {
	switch own := l.of(next.Shard, next.Shards); {
	case next.Kind == Emptied:
		next.LoadedAt = time.Time{}
	case next.Outcome == state.Succeeded && next.Kind == Retry:
		next.LoadedAt = next.Completes // the other control rows are that old
	case next.Outcome == state.Succeeded && !next.isAside():
		next.LoadedAt = next.EndedAt
	case len(own) > 0:
		next.LoadedAt = own[len(own)-1].LoadedAt
	default:
		next.LoadedAt = l.loadedAt()
	}
	return next
}

func (l Latest) of(shard, shards int) Latest {
	return slices.DeleteFunc(slices.Clone(l), func(r Record) bool { return r.Shard != shard || r.Shards != shards })
}

// ended returns the records of the loads that are over, which are all of one count.
func (l Latest) ended() Latest {
	return slices.DeleteFunc(slices.Clone(l), func(r Record) bool { return r.Outcome == Running })
}

// byShard has the last record of each shard, one that has ended before one that has not. A shard without any is nil.
func (l Latest) byShard() []*Record {
	if len(l) == 0 {
		return nil
	}
	count := l[len(l)-1].Shards
	if ended := l.ended(); len(ended) > 0 {
		count = ended[len(ended)-1].Shards
	}
	shards := make([]*Record, max(1, count))
	for i, r := range l {
		if r.Shards == count && (r.Outcome != Running || shards[r.Shard] == nil) {
			shards[r.Shard] = &l[i]
		}
	}
	return shards
}

// loadedAt is when all control rows had last been loaded, or zero.
func (l Latest) loadedAt() (oldest time.Time) {
	for i, shard := range l.byShard() {
		if shard == nil {
			return time.Time{}
		}
		if i == 0 || shard.LoadedAt.Before(oldest) {
			oldest = shard.LoadedAt
		}
	}
	return oldest
}

// FromState folds the runs of a state file, by the address that current gives each source.
func FromState(all []state.Run, current func(address string) string) map[string]Latest {
	latest := map[string]Latest{}
	for _, run := range all {
		for _, record := range Split(run) {
			address := current(record.Address)
			latest[address] = latest[address].With(latest[address].Dated(record))
		}
	}
	return latest
}

// Split returns the records of a run in the state, which has only the times of the whole run.
func Split(run state.Run) []Record {
	records := make([]Record, len(run.Sources))
	head := run
	head.Sources = nil
	for i, source := range run.Sources {
		records[i] = Record{SourceRun: source, Run: head, Number: i + 1, StartedAt: run.StartedAt, OwedCount: len(source.Owed)}
		if source.Outcome != Running && source.Outcome != Killed {
			records[i].EndedAt = run.StartedAt.Add(run.Duration)
		}
	}
	return records
}

// Prune keeps the last count runs of a state, and the earlier ones that still say how a
// declared source stands or when it last loaded. Only the latest records keep what they owe.
func Prune(all []state.Run, count int, current func(address string) string, declared map[string]bool) []state.Run {
	type load struct{ run, address string }
	type shard struct {
		address      string
		index, count int
	}
	isLatest, needed, lastSuccess := map[load]bool{}, map[string]bool{}, map[shard]string{}
	for _, run := range all {
		for _, r := range Split(run) {
			if r.Outcome == state.Succeeded && !r.isAside() {
				lastSuccess[shard{current(r.Address), r.Shard, r.Shards}] = run.ID
			}
		}
	}
	for address, latest := range FromState(all, current) {
		for _, r := range latest {
			isLatest[load{r.Run.ID, r.Address}] = true
			if declared[address] {
				needed[r.Run.ID], needed[lastSuccess[shard{address, r.Shard, r.Shards}]] = true, true
			}
		}
	}
	var kept []state.Run
	for i, run := range all {
		if i < len(all)-count && !needed[run.ID] {
			continue
		}
		run.Sources = slices.Clone(run.Sources)
		for j, source := range run.Sources {
			if !isLatest[load{run.ID, source.Address}] {
				run.Sources[j].Owed = nil
			}
		}
		kept = append(kept, run)
	}
	return kept
}

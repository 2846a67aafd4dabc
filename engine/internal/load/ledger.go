package load

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/decant/decant/internal/notes"
	"github.com/decant/decant/providers"
)

// Book keeps the checkpoints that a load has committed, over those that it started from.
type Book interface {
	Checkpoint(key string) string
	Commit(checkpoints map[string]string) error
}

// ledger is the checkpoints that the database should have by now. There may be
// very many, so it holds only those that its Book lacks.
type ledger struct {
	book        Book // nil for a source without checkpoints
	settled     map[string]string
	hasAdvanced bool // some checkpoint is no note
}

func newLedger(book Book, start map[string]string) ledger {
	return ledger{book: book, settled: map[string]string{}, hasAdvanced: !notes.Only(start)}
}

func (l *ledger) at(key string) string {
	if value, isSettled := l.settled[key]; isSettled || l.book == nil {
		return value
	}
	return l.book.Checkpoint(key)
}

// settle takes checkpoints that are about to be committed.
func (l *ledger) settle(checkpoints map[string]string) {
	maps.Copy(l.settled, checkpoints)
	l.hasAdvanced = l.hasAdvanced || !notes.Only(checkpoints)
}

// commit takes checkpoints that the database now has.
func (l *ledger) commit(checkpoints map[string]string) error {
	if l.book == nil {
		return nil
	}
	for key, value := range checkpoints {
		// A later window may have settled, and wait to be taken alone.
		if l.settled[key] == value {
			delete(l.settled, key)
		}
	}
	return l.book.Commit(checkpoints)
}

// commitCheckpoints stores change in a commit of its own.
func (r *run) commitCheckpoints(ctx context.Context, change OnlyCheckpoints) error {
	if len(change.Checkpoints) == 0 {
		return nil
	}
	if r.Stream != (providers.Stream{}) {
		if _, err := r.Database.Load(ctx, providers.Load{Stream: r.Stream, Rows: change, Shared: r.Shared}); err != nil {
			return fmt.Errorf("cannot update the checkpoints: %w", err)
		}
	}
	return r.stored.commit(change.Checkpoints)
}

// OnlyCheckpoints is the providers.Rows of a commit without tables.
type OnlyCheckpoints providers.Arrival

func (OnlyCheckpoints) Of(int) iter.Seq2[[]providers.Row, error] {
	return func(func([]providers.Row, error) bool) {}
}

func (c OnlyCheckpoints) Wait() (providers.Arrival, error) { return providers.Arrival(c), nil }

// addNotes adds the job's Notes to a commit that stores anything, until one has succeeded.
// They speak of checkpoints, so a source that has none gets none.
func (r *run) addNotes(arrival providers.Arrival) {
	if len(r.Notes) == 0 || !r.stored.hasAdvanced {
		return
	}
	if len(arrival.Checkpoints) > 0 || slices.ContainsFunc(arrival.Rows, func(rows int64) bool { return rows > 0 }) {
		maps.Copy(arrival.Checkpoints, r.Notes)
	}
}

// dropStoredNotes follows each commit.
func (r *run) dropStoredNotes(arrival providers.Arrival) {
	for key := range r.Notes {
		if _, stored := arrival.Checkpoints[key]; stored {
			r.Notes = nil
		}
	}
}

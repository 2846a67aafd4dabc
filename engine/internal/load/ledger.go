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

// move is what a commit does to one checkpoint.
type move struct {
	key        string
	to         string // empty if it stays
	isCompared bool   // the commit fails unless it finds from
	from       string
}

// settle adds m to c, which is about to be committed.
func (l *ledger) settle(c *commit, m move) {
	if m.isCompared {
		m.from = l.at(m.key)
	}
	if m.to != "" {
		l.settled[m.key] = m.to
		l.hasAdvanced = l.hasAdvanced || !notes.Is(m.key)
	}
	c.moves = append(c.moves, m)
}

// sumUp returns where moves end, and where those that are compared begin.
func sumUp(moves []move) (checkpoints, startedFrom map[string]string) {
	checkpoints, startedFrom = map[string]string{}, map[string]string{}
	for _, m := range moves {
		if m.to != "" {
			checkpoints[m.key] = m.to
		}
	}
	for _, m := range slices.Backward(moves) {
		if m.isCompared {
			startedFrom[m.key] = m.from
		}
	}
	return checkpoints, startedFrom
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
func (r *run) addNotes(arrival providers.Arrival) {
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

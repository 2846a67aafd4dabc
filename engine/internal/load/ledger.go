package load

import (
	"maps"

	"github.com/decant/decant/internal/notes"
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

package runs

import (
	"cmp"
	"time"

	"github.com/decant/decant/state"
)

// Debt is what -retry-failed must load of a source.
type Debt struct {
	// Rows has the keys of the control rows. Without any, the source runs whole.
	Rows []string
	// Since is when the other control rows were loaded.
	Since time.Time
	// Kind is that of a load which failed, if it was no ordinary one.
	Kind string
}

// Debt returns what a shard owes, or nil for nothing. An unsharded run, whose count is 0, owes what all shards do.
func (l Latest) Debt(shard, count int) *Debt {
	shards := l.Settled().byShard()
	if len(shards) == 0 {
		return &Debt{}
	}
	if count > 0 && len(shards) == count {
		shards = shards[shard : shard+1]
	}
	var debt Debt
	owes, isWhole := false, false
	for _, record := range shards {
		if record == nil {
			owes, isWhole = true, true
			continue
		}
		loaded := cmp.Or(record.Completes, record.EndedAt)
		if debt.Since.IsZero() || loaded.Before(debt.Since) {
			debt.Since = loaded
		}
		if record.Outcome == state.Succeeded {
			continue
		}
		owes = true
		// A shard of another count would find only some of the keys among its rows.
		isWhole = isWhole || len(record.Owed) == 0 || record.Outcome == Killed || count > 0 && count != record.Shards
		debt.Rows, debt.Kind = append(debt.Rows, record.Owed...), cmp.Or(debt.Kind, record.Kind)
	}
	switch {
	case !owes:
		return nil
	case isWhole:
		return &Debt{Kind: debt.Kind}
	}
	return &debt
}

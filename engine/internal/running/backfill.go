package running

import (
	"context"
	"fmt"

	"github.com/decant/decant/engine/internal/advice"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/planning"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers"
)

// finishBackfill ends the warnings about a source whose load has read every record again.
func (r runner) finishBackfill(ctx context.Context, source *planning.Source, result load.Result) error {
	if !result.ReadAll || source.Checkpoints == nil || source.Share != nil { // a shard has read only its own
		return nil
	}
	if !result.Resumed {
		r.warnOfUnread(source, result)
	}
	return source.Checkpoints.Finish(ctx, source.Layout)
}

// warnOfUnread is the last word on the rows that were behind, and that the backfill did not bring up to date.
// It gives a lower bound, as a key that came twice is counted twice.
func (r runner) warnOfUnread(source *planning.Source, result load.Result) {
	for _, behind := range source.Behind {
		unread := behind.Rows + result.Repeats[behind.Address]
		for _, table := range result.Tables {
			if table.Address == behind.Address {
				unread -= table.Updated + table.Unchanged + table.Deleted + table.Marked
			}
		}
		table := r.Table(behind.Address)
		if unread <= 0 || table.Parent != nil {
			continue
		}
		cause := "did not come again"
		if table.Rejects != nil {
			cause += " or had a rejected record"
		}
		outcome := ", and the backfill left the values there as they were"
		if table.Where != nil && table.Mode == providers.Append {
			outcome = ", or did not pass where, and an append keeps such rows. To be rid of them, use " + advice.Reread(source.Source, advice.StartOver)
		}
		r.Warn(source.Address(), fmt.Sprintf("%s: at least %s %s%s", behind.Address, words.Count(unread, "stored row"), cause, outcome))
	}
}

package running

import (
	"context"
	"fmt"
	"slices"

	"github.com/decant/decant/engine/internal/checkpoint"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/planning"
	"github.com/decant/decant/state"
)

// settleFillings finds the added columns that histories wait for, once the tables have been altered.
func (r runner) settleFillings(ctx context.Context) error {
	for _, source := range r.Sources {
		filling, err := checkpoint.ReadFilling(ctx, r.Project, source.Source, source.DB, source.Into.Changes.Tables)
		switch {
		case err != nil || filling == nil:
		case r.Options.Destroy:
			err = filling.Remove(ctx)
		default:
			r.fillings[source] = filling
			err = filling.Settle(ctx, source.Layout)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", source.Address(), err)
		}
	}
	return nil
}

// finishFilling takes a load that succeeded, and brought rows, for the whole reading that fills added columns.
func (r runner) finishFilling(ctx context.Context, source *planning.Source, result load.Result) error {
	gotRows := func(table state.TableRun) bool { return table.Inserted+table.Updated+table.Unchanged > 0 }
	filling := r.fillings[source]
	if filling == nil || len(result.Errors) > 0 || result.IsRetry || !slices.ContainsFunc(result.Tables, gotRows) {
		return nil
	}
	return filling.Finish(ctx, source.Layout)
}

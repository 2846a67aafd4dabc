package engine

import (
	"context"

	"github.com/decant/decant/engine/internal/planning"
	"github.com/decant/decant/internal/inventory"
)

// Inventory plans the changes of the tables, and lists the tables as that plan leaves
// them. It is for the decant command, and no promise to other programs.
func (e *Engine) Inventory(ctx context.Context, opts Options) ([]inventory.Table, *Plan, error) {
	opts.SchemaOnly = true
	work, err := planning.Connect(ctx, e.open(), planning.Options(opts), true)
	if err != nil {
		return nil, nil, err
	}
	if err := work.Plan(ctx); err != nil {
		return nil, nil, err
	}
	return work.Inventory(), describe(work), nil
}

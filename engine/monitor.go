package engine

import (
	"context"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/planning"
	"github.com/decant/decant/engine/internal/runlog"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/state"
)

// Status says how each of the sources that opts select stands, in the configuration's order.
// It writes nothing and calls no API. Its result is no promise to other programs.
func (e *Engine) Status(ctx context.Context, opts Options) ([]runs.Status, error) {
	opts.SchemaOnly = true // so that disabled sources are no error
	selection, err := planning.Select(e.open(), planning.Options(opts))
	if err != nil {
		return nil, err
	}
	return runlog.Status(ctx, e.open(), selection.Sources)
}

// History returns the runs that began at since or later, newest first: the last limit of them, or
// with 0 all. Without a Config they are those of the state. A run log that cannot be read is a Warning.
func (e *Engine) History(ctx context.Context, limit int, since time.Time) []state.Run {
	return runlog.History(ctx, e.open(), limit, since)
}

// PastLoads hands visit the loads of sources that History has, without holding them all.
// It is for the decant command, and no promise to other programs.
func (e *Engine) PastLoads(ctx context.Context, sources []*config.Source, since time.Time, visit func(source string, load runs.Record)) {
	runlog.Loads(ctx, e.open(), sources, since, visit)
}

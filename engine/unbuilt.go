package engine

import (
	"context"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

// Plan reads the databases, writes nothing and calls no API. A plan that
// cannot be applied is returned all the same, to be shown: see Failed.
func (e *Engine) Plan(ctx context.Context, opts Options) (*Plan, error) { panic("unbuilt") }

// Counts is how many tables the plan adds, changes and destroys.
func (p *Plan) Counts() (add, change, destroy int) { panic("unbuilt") }

// Failed reports whether the plan or one of its tables has errors.
func (p *Plan) Failed() bool { panic("unbuilt") }

// Refusals lists the data losses that need -allow-destroy and do not have it.
// Such a plan can be shown and saved, but Apply refuses it.
func (p *Plan) Refusals() []string { panic("unbuilt") }

// Save writes the plan to a file.
func (p *Plan) Save(path string) error { panic("unbuilt") }

// ReadPlan reads a saved plan.
func ReadPlan(path string) (*Plan, error) { panic("unbuilt") }

// ApplyOptions are the settings that a saved plan leaves open.
type ApplyOptions struct {
	Parallelism int           // sources side by side
	LockTimeout time.Duration // for another apply's lock in the database
}

// Apply locks the databases, checks that plan still holds, alters and loads,
// and saves the state. The run is nil when nothing was begun. ErrLoadsFailed
// says that the run's sources hold the errors.
func (e *Engine) Apply(ctx context.Context, plan *Plan, opts ApplyOptions) (*state.Run, error) {
	panic("unbuilt")
}

// ErrLoadsFailed is returned by Apply when a source failed or was skipped.
var ErrLoadsFailed error

// Query yields the first rows of table.X, the control rows of source.X, or the
// rows of a SELECT on the database with that label, which may be empty when
// there is only one. A limit of 0 is none.
func (e *Engine) Query(ctx context.Context, what, database string, limit int, header func([]string) error, row func([]schema.Raw) error) error {
	panic("unbuilt")
}

// firstFetch opens a source, and prepares its first control row as a first run would fetch it.
func (e *Engine) firstFetch(ctx context.Context, source *config.Source) (providers.Source, providers.Fetch, error) {
	panic("unbuilt")
}

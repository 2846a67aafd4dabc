package checkpoint

import (
	"context"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/providers"
)

type streams = map[providers.Stream]map[string]string

// bulkReader is a database that reads the checkpoints of many sources at once.
type bulkReader interface {
	CheckpointsOf(ctx context.Context, sources []string) (streams, error)
}

// Reader asks a database only once for the checkpoints of one plan.
type Reader struct {
	Others []*Elsewhere // only of a Mover
	DB     providers.Database

	labels  []string           // all that it will be asked about
	byLabel map[string]streams // nil until it has asked
	err     error
	inState map[string]streams // likewise by label
}

// Expect comes before any question about source.
func (r *Reader) Expect(p *project.Project, source *config.Source) {
	r.labels = append(r.labels, labelsOf(p, source)...)
	if source.Label != address.KeyOf(source.Address()) && project.IsIncremental(source) {
		r.labels = append(r.labels, source.Label) // it may have come from the root without a moved block
	}
	if !project.IsIncremental(source) && UsesTable(source) {
		r.labels = append(r.labels, filledColumns)
	}
}

func (r *Reader) of(ctx context.Context, label string) (streams, error) {
	bulk, ok := r.DB.(bulkReader)
	if !ok {
		return r.DB.Checkpoints(ctx, label)
	}
	if r.byLabel == nil {
		var all streams
		slices.Sort(r.labels)
		r.labels = slices.Compact(r.labels)
		all, r.err = bulk.CheckpointsOf(ctx, r.labels)
		r.byLabel = groupByLabel(all)
	}
	return r.byLabel[label], r.err
}

// Forget frees what the plan has read. No question may follow.
func (r *Reader) Forget() { r.byLabel, r.inState = nil, nil }

// remembered returns what the state holds under label.
func (r *Reader) remembered(p *project.Project, label string) streams {
	return r.allRemembered(p)[label]
}

func (r *Reader) allRemembered(p *project.Project) map[string]streams {
	if r.inState == nil {
		p.Lock()
		defer p.Unlock()
		r.inState = groupByLabel(p.State.Database(r.DB.Identity()).Cursors)
	}
	return r.inState
}

func groupByLabel(all streams) map[string]streams {
	groups := map[string]streams{}
	for id, values := range all {
		if groups[id.Source] == nil {
			groups[id.Source] = streams{}
		}
		groups[id.Source][id] = values
	}
	return groups
}

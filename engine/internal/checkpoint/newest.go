package checkpoint

import (
	"context"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/providers"
)

// Times has a time for some sources.
type Times map[*config.Source]time.Time

// Newest says how far the furthest timestamp cursor of each of sources has come. They all load into db.
func Newest(ctx context.Context, p *project.Project, db providers.Database, sources []*config.Source) (Times, error) {
	carrier := &Carrier{Project: p, Reader: &Reader{DB: db}}
	for _, source := range sources {
		carrier.Reader.Expect(p, source)
	}
	newest := Times{}
	for _, source := range sources {
		tables, err := carrier.listingOf(source)
		if err != nil {
			return nil, err
		}
		for _, label := range labelsOf(p, source) {
			stored := carrier.Reader.remembered(p, label)
			if source.Database.Checkpoints {
				stored, err = carrier.Reader.of(ctx, label)
			}
			if err != nil {
				return nil, err
			}
			for id, values := range stored {
				if at := newestOf(values); tables.has(id) && at.After(newest[source]) {
					newest[source] = at
				}
			}
		}
	}
	return newest, nil
}

func newestOf(values map[string]string) (newest time.Time) {
	for key, value := range values {
		checkpoint, _ := cursor.ParseCheckpoint(value) // a damaged one has no time, and a plan reports it
		if load.IsCursorKey(key) && !checkpoint.Unmoved && checkpoint.At.After(newest) {
			newest = checkpoint.At
		}
	}
	return newest
}

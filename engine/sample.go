package engine

import (
	"context"
	"errors"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/discover"
	"github.com/decant/decant/engine/internal/planning"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/engine/internal/sample"
	"github.com/decant/decant/providers"
)

// Sample is how a source's first response differs from what its tables declare.
type Sample struct {
	Source  string
	Skipped string // why nothing was sent
	Error   string // why nothing was learned
	Origin  string
	Records int

	Missing []MissingPath
	Misfits []Misfit
	New     []NewColumns
}

// MissingPath is a declared path that no record of a sample had.
type MissingPath struct {
	Table   string
	Column  string // empty for the table's rows; field("x") for a path that an expression reads
	Path    string
	Nearest string // empty when nothing is like it
}

// NewColumns are the fields of a table's rows that nothing reads.
type NewColumns struct {
	Table   string
	Columns []config.DraftColumn
}

// Sample fetches the first response of each source that plan covers, from where the last
// Plan found that it resumes. Apart from signing in it sends only GETs, and it starts no job and runs no hook.
func (e *Engine) Sample(ctx context.Context, plan *Plan) ([]Sample, error) {
	p := e.open()
	selection, err := planning.Select(p, planning.Options(plan.Options))
	if err != nil {
		return nil, err
	}
	var samples []Sample
	for _, part := range selection.Sources {
		if part.Disabled {
			samples = append(samples, Sample{Source: part.Address(), Skipped: "it has enabled = false"})
			continue
		}
		// With all its tables, or what the others read would seem new.
		source, _ := p.Source(part.Address())           // it was selected from those
		source, _ = planning.Adopted(source, e.adopted) // the plan has the error
		next, err := e.nextFetch(source)
		if err != nil {
			return nil, err
		}
		taken, err := sample.Take(ctx, p, source, next)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if _, isMissing := errors.AsType[*config.MissingError](err); isMissing {
			return nil, err
		}
		s := Sample{Source: source.Address(), Skipped: taken.Skipped, Origin: taken.Origin, Records: taken.Records, Misfits: misfits(taken.Misfits)}
		if err != nil {
			s.Error = e.Secrets.Scrub(err.Error())
		} else if taken.Drift != nil {
			s.compare(source, taken.Drift, taken.Unmatched)
		}
		samples = append(samples, s)
	}
	return samples, nil
}

// nextFetch is nil for a source that is read from its start.
func (e *Engine) nextFetch(source *config.Source) (*providers.Fetch, error) {
	planned := e.planned[source.Address()]
	if planned == nil || planned.Checkpoints == nil || planned.Backfill != nil {
		return nil, nil
	}
	return planned.Layout.NextFetch(planned.StartsFrom(), project.NewRun())
}

func (s *Sample) compare(source *config.Source, drift *discover.Drift, unmatched map[*config.Table][]*config.Column) {
	for _, table := range source.Tables {
		if nearest, missing := drift.MissingRows(table); missing {
			s.Missing = append(s.Missing, MissingPath{Table: table.Address(), Path: table.Rows.String(), Nearest: nearest})
		}
		if !drift.HasRows(table) {
			continue
		}
		for _, column := range unmatched[table] {
			s.Missing = append(s.Missing, MissingPath{table.Address(), column.Name, column.Path.String(), drift.Nearest(table, column)})
		}
	}
	for _, table := range source.Tables {
		if columns := drift.TakeNewColumns(table); len(columns) > 0 {
			s.New = append(s.New, NewColumns{table.Address(), columns})
		}
	}
}

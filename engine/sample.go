package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/discover"
	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/engine/internal/planning"
	"github.com/decant/decant/internal/auth"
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
	Column  string // empty for the table's rows
	Path    string
	Nearest string // empty when nothing is like it
}

// NewColumns are the fields of a table's rows that nothing reads.
type NewColumns struct {
	Table   string
	Columns []config.DraftColumn
}

// Sample fetches the first response of each source that plan covers. Apart
// from signing in it sends only GETs, and it starts no job and runs no hook.
func (e *Engine) Sample(ctx context.Context, plan *Plan) ([]Sample, error) {
	scope, err := planning.Select(e.open(), planning.Options(plan.Options))
	if err != nil {
		return nil, err
	}
	var samples []Sample
	for _, part := range scope.Sources {
		// With all its tables, or what the others read would seem new.
		source := e.Config.Sources[slices.IndexFunc(e.Config.Sources, func(s *config.Source) bool { return s.Label == part.Label })]
		sample := Sample{Source: source.Address(), Skipped: reasonToSkip(source)}
		if sample.Skipped == "" {
			if err := e.sample(ctx, source, &sample); ctx.Err() != nil {
				return nil, ctx.Err()
			} else if err != nil {
				sample.Error = e.Secrets.Scrub(err.Error())
			}
		}
		samples = append(samples, sample)
	}
	return samples, nil
}

func reasonToSkip(source *config.Source) string {
	switch spec := source.HTTP; {
	case spec == nil:
	case peek.SideEffect(spec) != "":
		return "it " + peek.SideEffect(spec)
	case auth.TraitsOf(spec.Auth).Rotates:
		return "signing in could use up its refresh token"
	}
	return ""
}

func (e *Engine) sample(ctx context.Context, source *config.Source, sample *Sample) error {
	reader, fetch, err := peek.FirstFetch(ctx, e.open(), source)
	if err != nil && (source.Control != nil || source.Query != nil) {
		sample.Skipped = "its first request is not known yet: " + e.Secrets.Scrub(err.Error())
		return nil
	} else if err != nil {
		return err
	}
	extracted := 0
	trial, err := peek.NewTrial(e.open(), source, fetch, func(_ int, rows []providers.Row) error {
		if extracted += len(rows); extracted >= peek.MostRecords {
			return peek.ErrEnough
		}
		return nil
	})
	if err != nil {
		return err
	}
	read := discover.NewReading(source.Format.Format, 1)
	err = peek.Read(ctx, reader, fetch, func(document providers.Document) error {
		sample.Origin = document.Origin
		if err := trial.ExtractOnly(document); document.Streamed || !errors.Is(err, peek.ErrEnough) {
			return err
		}
		return read.Add(ctx, document)
	})
	if err == nil && read.Pages == 0 && sample.Origin != "" { // a stream can be read only once
		fetch.Observe = nil // its warnings have been given
		err = peek.Read(ctx, reader, fetch, func(document providers.Document) error { return read.Add(ctx, document) })
	}
	if err != nil {
		return err
	}
	if sample.Records, sample.Misfits = read.Records(), misfits(trial.Misfits); sample.Records > 0 {
		sample.compare(source, read, trial.Unmatched())
	}
	return nil
}

func (s *Sample) compare(source *config.Source, read *discover.Reading, unmatched map[*config.Table][]*config.Column) {
	drift := read.Compare(source)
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

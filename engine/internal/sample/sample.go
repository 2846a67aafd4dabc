// Package sample reads a source's first response for plan -sample.
package sample

import (
	"context"
	"errors"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/discover"
	"github.com/decant/decant/engine/internal/peek"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/internal/sending"
	"github.com/decant/decant/providers"
)

// Taken is what a first response held. Drift is nil unless it had records.
type Taken struct {
	Skipped   string // why nothing was sent
	Origin    string
	Records   int
	Misfits   []peek.Misfit
	Unmatched map[*config.Table][]*config.Column
	Drift     *discover.Drift
}

// Take sends only GETs, apart from signing in. next, unless it is nil, takes the place of a first run's request.
func Take(ctx context.Context, p *project.Project, source *config.Source, next *providers.Fetch) (taken Taken, err error) {
	switch spec := source.HTTP; {
	case spec == nil:
	case sending.SideEffect(spec) != "":
		return Taken{Skipped: "it " + sending.SideEffect(spec)}, nil
	case auth.TraitsOf(spec.Auth).Rotates:
		return Taken{Skipped: "signing in could use up its refresh token"}, nil
	}
	reader, fetch, err := peek.FirstFetch(ctx, p, source)
	if _, isMissing := errors.AsType[*config.MissingError](err); err != nil && !isMissing && (source.Control != nil || source.Query != nil) {
		return Taken{Skipped: "its first request is not known yet: " + p.Secrets.Scrub(err.Error())}, nil
	} else if err != nil {
		return taken, err
	}
	if next != nil {
		fetch = peek.Observed(p, *next, source.Address())
	}
	extracted := 0
	trial, err := peek.NewTrial(p, source, fetch, func(_ int, rows []providers.Row) error {
		extracted += len(rows)
		if extracted >= peek.MostRecords {
			return peek.ErrEnough
		}
		return nil
	})
	if err != nil {
		return taken, err
	}
	read := discover.NewReading(source.Format.Format, 1)
	err = peek.Read(ctx, reader, fetch, func(document providers.Document) error {
		taken.Origin = document.Origin
		if err := trial.ExtractOnly(document); document.Streamed || !errors.Is(err, peek.ErrEnough) {
			return err
		}
		return read.Add(ctx, document)
	})
	if err == nil && read.Pages == 0 && taken.Origin != "" { // a stream can be read only once
		fetch.Observe = nil // its warnings have been given
		err = peek.Read(ctx, reader, fetch, func(document providers.Document) error { return read.Add(ctx, document) })
	}
	if err != nil {
		return taken, err
	}
	taken.Records, taken.Misfits = read.Records(), trial.Misfits
	if taken.Records > 0 {
		taken.Drift, taken.Unmatched = read.Compare(source), trial.Unmatched()
	}
	return taken, nil
}

// Package peek reads the start of a source or table without loading anything, for
// discover, preview, query and plan -sample.
package peek

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/providers"
)

// MostRecords bounds what is examined, and so the time and the memory that it takes.
const MostRecords = 200_000

// noticeableWait is the longest wait that passes without a word.
const noticeableWait = time.Second

// ErrEnough ends a read that has seen enough.
var ErrEnough = errors.New("the sample is complete")

// FirstFetch opens a source, and prepares its first control row as a first run would fetch it.
func FirstFetch(ctx context.Context, p *project.Project, source *config.Source) (providers.Source, providers.Fetch, error) {
	reader, fetches, _, err := Fetches(ctx, p, source, 1)
	if err != nil {
		return nil, providers.Fetch{}, err
	}
	return reader, fetches[0], nil
}

// Fetches is FirstFetch for up to most control rows. It reports whether there are more.
func Fetches(ctx context.Context, p *project.Project, source *config.Source, most int) (reader providers.Source, fetches []providers.Fetch, more bool, err error) {
	if err := p.Config.Demand(config.Use{Sources: []*config.Source{source}, SignIns: []*config.Source{source}}); err != nil {
		return nil, nil, false, err
	}
	run := project.NewRun()
	control, err := readControl(ctx, p, source, run)
	if err != nil {
		return nil, nil, false, err
	}
	if len(control.Rows) == 0 {
		return nil, nil, false, fmt.Errorf("%s has no control rows, so there is no request to make", source.Address())
	}
	for _, row := range control.Rows[:min(most, len(control.Rows))] {
		fetch, err := load.FirstFetch(source.Cursor, row.Fields(), run)
		if err != nil {
			return nil, nil, false, err
		}
		fetches = append(fetches, Observed(p, fetch, source.Address()))
	}
	var db providers.Database
	if source.Query != nil {
		db, err = p.Database(ctx, source.Database, true)
		if err != nil {
			return nil, nil, false, err
		}
	}
	reader, err = p.Providers.OpenSource(source, db)
	return reader, fetches, len(control.Rows) > most, err
}

// Observed passes on a read's warnings, and says why it waits.
func Observed(p *project.Project, fetch providers.Fetch, source string) providers.Fetch {
	fetch.Observe = func(activity providers.Activity) {
		if activity.Warning != "" {
			p.Warn(source, activity.Warning)
		} else if activity.Wait > noticeableWait {
			p.Warn(source, fmt.Sprintf("waiting %s: %s", activity.Wait.Round(noticeableWait), activity.WaitReason))
		}
	}
	return fetch
}

// Read reads a source until deliver returns ErrEnough.
func Read(ctx context.Context, reader providers.Source, fetch providers.Fetch, deliver func(providers.Document) error) error {
	return unlessEnough(reader.Read(ctx, fetch, deliver))
}

func unlessEnough(err error) error {
	if !errors.Is(err, ErrEnough) {
		return err
	}
	return nil
}

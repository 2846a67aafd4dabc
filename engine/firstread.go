package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
)

// This file has what discover, preview and plan -sample share: reading the
// start of a source without loading it.

const get, post = "GET", "POST"

// noticeableWait is the longest wait that passes without a word.
const noticeableWait = time.Second

// errSampled ends a read that has seen enough.
var errSampled = errors.New("the sample is complete")

// ErrMayChangeAPI is wrapped by Preview and Discover when they are not allowed
// to send a POST or run a job.
var ErrMayChangeAPI = errors.New("which may change the API's data or use up an export")

// refuseChanges keeps a look at a source from changing the API. Only its user
// can tell a search from any other POST, or knows that a job can be run again.
func refuseChanges(source *config.Source, allowed bool) error {
	spec, reads := source.HTTP, source.Format
	switch {
	case spec == nil:
	case spec.Method != get && spec.Method != post:
		return fmt.Errorf("%s sends %s, which changes the API's data, so only decant apply sends it", source.Address(), spec.Method)
	case spec.Action && reads.Records == nil && reads.Format == format.JSON && spec.Pagination == nil:
		return fmt.Errorf("%s is an action, a POST without tables, so only decant apply sends it. "+
			"If it is a search, say in its block where the records are, as in records = \"$.data[*]\"", source.Address())
	case !allowed && sideEffect(spec) != "":
		return fmt.Errorf("%s %s, %w", source.Address(), sideEffect(spec), ErrMayChangeAPI)
	}
	return nil
}

// sideEffect says what a source does beyond plain GETs.
func sideEffect(spec *providers.HTTP) string {
	switch {
	case spec.Start != nil:
		return "starts a job"
	case spec.Method != get:
		return "sends " + spec.Method
	case spec.Poll != nil:
		return "waits for a job"
	}
	return ""
}

// firstFetch opens a source, and prepares its first control row as a first run would fetch it.
func (e *Engine) firstFetch(ctx context.Context, source *config.Source) (providers.Source, providers.Fetch, error) {
	e.adoptSecrets()
	run := newRun()
	control, err := e.readControl(ctx, source, run)
	if err != nil {
		return nil, providers.Fetch{}, err
	}
	if len(control.Rows) == 0 {
		return nil, providers.Fetch{}, fmt.Errorf("%s has no control rows, so there is no request to make", source.Address())
	}
	fetch, err := load.FirstFetch(source.Cursor, control.Rows[0], run)
	if err != nil {
		return nil, fetch, err
	}
	var db providers.Database
	if source.Query != nil {
		if db, err = e.database(ctx, source.Database, true); err != nil {
			return nil, fetch, err
		}
	}
	reader, err := e.Providers.OpenSource(source, db)
	return reader, fetch, err
}

// observed passes on a read's warnings, and says why it waits.
func (e *Engine) observed(fetch providers.Fetch, source string) providers.Fetch {
	fetch.Observe = func(activity providers.Activity) {
		if activity.Warning != "" {
			e.notify(Warning{source, activity.Warning})
		} else if activity.Wait > noticeableWait {
			e.notify(Warning{source, fmt.Sprintf("waiting %s: %s", activity.Wait.Round(noticeableWait), activity.WaitReason)})
		}
	}
	return fetch
}

// readFirst is Read for a deliver that ends it with errSampled.
func readFirst(ctx context.Context, reader providers.Source, fetch providers.Fetch, deliver func(providers.Document) error) error {
	if err := reader.Read(ctx, fetch, deliver); !errors.Is(err, errSampled) {
		return err
	}
	return nil
}

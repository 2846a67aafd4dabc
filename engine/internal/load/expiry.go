package load

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/advice"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/internal/web"
)

// An API forgets its delta links and sync tokens after a while. Every later run
// then fails alike, until one starts without the stored value.

// explainExpiry adds the way out to an error that a stored token may have caused.
func (f *fetcher) explainExpiry(err error) error {
	refused, wasAnswered := errors.AsType[web.StatusError](err)
	if !wasAnswered || !f.resumesFromToken() {
		return err
	}
	switch refused.Status() {
	case http.StatusGone:
		return fmt.Errorf("%w. The stored cursor has expired. %s", err, f.startAgain())
	case http.StatusBadRequest, http.StatusNotFound:
		return fmt.Errorf("%w. The stored cursor may have expired. %s", err, f.startAgain())
	}
	return err
}

// warnOfStuckCursor catches an ignore_status or ignore_when that would hide an expired token for good.
func (f *fetcher) warnOfStuckCursor() {
	if f.resumesFromToken() && f.reports.ignoredStatus() != 0 && f.reports.bare[0].Response.Status == http.StatusGone {
		f.warn("the ignored status 410 says that the stored cursor has expired, so no run will load anything. " + f.startAgain())
	}
}

func (f *fetcher) resumesFromToken() bool {
	return f.cursor != nil && f.Source.Cursor.Type == cursor.Token && f.part.slice.Resumes()
}

func (f *fetcher) startAgain() string {
	need := advice.Fill
	if slices.ContainsFunc(f.Source.Tables, func(t *config.Table) bool { return t.DeleteWhen != nil }) {
		need = advice.StartOver // the deletions since then will never be told
	}
	return "To start again, run decant apply " + advice.Reread(f.Source, need)
}

package rest

import (
	"context"
	"slices"
	"sync"
)

// fetchAhead gets the page that is due, and starts on those that the total foretells.
func (w *walk) fetchAhead(ctx context.Context, number int) (*page, error) {
	if len(w.ahead) > 0 && w.ahead[0].request != fingerprint(w.due.Request) {
		w.discardAhead() // a page of another size has moved those after it
	}
	mayOverlap := w.fetch.Pages > 1 && !w.options.Stream && !w.spec.Action
	for steps := len(w.ahead); mayOverlap && steps < w.fetch.Pages; steps++ {
		req, follows := w.totaller.Foresee(steps)
		if !follows || w.MaxPages > 0 && number+steps > w.MaxPages {
			break
		}
		ctx, cancel := context.WithCancel(ctx)
		f := &prefetch{request: fingerprint(req), cancel: cancel}
		w.ahead = append(w.ahead, f)
		f.done.Go(func() {
			defer cancel()
			f.page, f.err = w.fetchSized(ctx, req, number+steps)
		})
	}
	if len(w.ahead) == 0 {
		return w.fetchSized(ctx, w.due.Request, number)
	}
	due := w.ahead[0]
	w.ahead = slices.Delete(w.ahead, 0, 1)
	due.done.Wait()
	return due.page, due.err
}

// prefetch is a page being fetched.
type prefetch struct {
	request uint64 // its fingerprint
	cancel  context.CancelFunc
	done    sync.WaitGroup
	page    *page
	err     error
}

// discardAhead returns when nothing is in flight.
func (w *walk) discardAhead() {
	for _, f := range w.ahead {
		f.cancel()
		defer f.done.Wait() // once all are cancelled
	}
	w.ahead = nil
}

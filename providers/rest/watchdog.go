package rest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const longestErrorBody = 3 * time.Second

// watchdog cancels a hop that takes too long. For a stream it runs only while
// a read waits, so time spent on the database does not count.
type watchdog struct {
	timeout time.Duration
	stream  bool
	timer   *time.Timer
	cancel  context.CancelFunc
	fired   atomic.Bool
	body    io.ReadCloser
}

func newWatchdog(ctx context.Context, timeout time.Duration, stream bool) (context.Context, *watchdog) {
	w := &watchdog{timeout: timeout, stream: stream}
	ctx, w.cancel = context.WithCancel(ctx)
	w.timer = time.AfterFunc(timeout, func() {
		w.fired.Store(true)
		w.cancel()
	})
	return ctx, w
}

// guard puts a response's body under the watchdog. Its errors are then each a *failure.
func (w *watchdog) guard(response *http.Response) {
	if response.StatusCode >= http.StatusMultipleChoices {
		// Such a body is only ever quoted. One that drips for ever must not keep a stream waiting.
		w.stream = false
		w.timer.Reset(min(w.timeout, longestErrorBody))
	} else if w.stream {
		w.timer.Stop()
	}
	w.body, response.Body = response.Body, w
}

func (w *watchdog) Read(p []byte) (int, error) {
	if w.stream {
		w.timer.Reset(w.timeout)
		defer w.timer.Stop()
	}
	n, err := w.body.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		err = w.explain(&failure{cause: fmt.Errorf("the response broke off: %w", err), remedy: transient})
	}
	return n, err
}

func (w *watchdog) Close() error {
	defer w.stop()
	return w.body.Close()
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel()
}

// explain returns f, unless the watchdog caused it.
func (w *watchdog) explain(f *failure) *failure {
	if !w.fired.Load() {
		return f
	}
	layout := "timed out: no complete response within %s"
	if w.stream {
		layout = "timed out: the server sent nothing for %s"
	}
	return &failure{cause: fmt.Errorf(layout, w.timeout), remedy: transient, hint: "If the API needs longer, raise timeout"}
}

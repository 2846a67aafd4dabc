package load

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"sync"

	"github.com/decant/decant/providers"
)

// Each worker may be this many commits ahead of the database, so that one slow
// control row does not idle the others. Large commits are not run so far ahead,
// as their rows wait in the temporary file.
const (
	commitsAheadPerWorker = 8
	leastCommitsAhead     = 512 // of a source that only reads, so that many share a transaction
	mostBytesAhead        = 4 << 20
)

// errAbandoned ends a part that another's failure made pointless.
var errAbandoned = errors.New("abandoned after another failure")

// stopFor keeps new fetches from starting. Earlier ones are still published.
func (r *run) stopFor(cause error) { r.stopCause.CompareAndSwap(nil, &cause) }

func (r *run) stopping() bool { return r.stopCause.Load() != nil }

// commitsAhead is how many commits may be under way. What is sent or run for a
// control row cannot be undone, so sources that do either run ahead less, or not at all.
func (r *run) commitsAhead() int {
	workers := max(1, r.Source.Parallelism)
	switch {
	case r.program == nil, len(r.pre.perRow) > 0:
		return workers
	case r.onlyGets() && r.sharesTransactions() && !r.hasSeveralWindows():
		return max(leastCommitsAhead, workers*commitsAheadPerWorker)
	case workers > 1:
		return workers * commitsAheadPerWorker
	}
	return 1
}

// hasSeveralWindows reports whether some control row is requested in more than one.
// Without parallelism, askAgain counts on each being fetched after the one before is published.
func (r *run) hasSeveralWindows() bool {
	return r.parts > len(r.Layout.units)-int(r.Layout.unchangedRows())
}

// onlyGets reports whether the source's requests change nothing at the API.
func (r *run) onlyGets() bool {
	spec := r.Source.HTTP
	return spec != nil && spec.Start == nil && cmp.Or(spec.Method, http.MethodGet) == http.MethodGet
}

// signal does nothing while the last one has yet to be taken.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// dispatch is what lies between the workers and the publisher.
type dispatch struct {
	places   chan struct{} // holds one token for each commit under way
	queue    chan *commit  // those that the publisher has yet to take
	backlog  chan struct{} // says that hasBacklog, and is closed with queue
	released chan struct{} // says that some spooled rows have been freed
}

// admit queues each commit once there is room for it, and yields its parts, each with
// a token of r.workers. A part is not to be started if the source is stopping by then.
func (r *run) admit(ctx context.Context, groups grouping, d dispatch) iter.Seq2[*part, bool] {
	return func(yield func(p *part, isStarted bool) bool) {
		defer close(d.backlog)
		defer close(d.queue)
		for c := range r.commits(ctx, groups) {
			if r.hasBacklog(d.queue) {
				signal(d.backlog)
			}
			for len(d.places) > r.Source.Parallelism && r.waitingBytes.Load() > mostBytesAhead {
				<-d.released
			}
			d.places <- struct{}{}
			if r.stopping() {
				return
			}
			d.queue <- c
			for _, p := range c.parts {
				r.workers <- struct{}{}
				if !yield(p, !r.stopping()) {
					return
				}
			}
		}
	}
}

// startWorkers fetches all of parts. Each worker takes its own next part, which costs less than being handed one.
func (r *run) startWorkers(ctx context.Context, parts iter.Seq2[*part, bool]) {
	next, _ := iter.Pull2(parts) // they read it to its end
	var turn sync.Mutex
	take := func() (p *part, isStarted, ok bool) {
		turn.Lock()
		defer turn.Unlock()
		return next()
	}
	for range cap(r.workers) {
		go func() {
			for p, isStarted, ok := take(); ok; p, isStarted, ok = take() {
				r.runPart(ctx, p, isStarted)
				<-r.workers
			}
		}()
	}
}

func (r *run) fetchAndPublish(ctx context.Context, groups grouping) {
	fetchCtx, stopFetching := context.WithCancel(ctx)
	defer stopFetching()
	ahead := r.commitsAhead()
	d := dispatch{
		places: make(chan struct{}, ahead), queue: make(chan *commit, ahead),
		backlog: make(chan struct{}, 1), released: make(chan struct{}, 1),
	}
	r.startWorkers(fetchCtx, r.admit(fetchCtx, groups, d))
	publisher := publisher{run: r, stopFetching: stopFetching, backlog: d.backlog}
	for commits := range publisher.batches(d.queue) {
		publisher.takeAll(ctx, commits)
		for _, c := range commits {
			c.waitForParts()
			r.release(c)
			<-d.places
		}
		signal(d.released)
	}
	// The failure that stopped the fetching may be in a commit that was never reached.
	if r.stopping() && len(r.errors) == 0 {
		r.errors = append(r.errors, *r.stopCause.Load())
	}
}

func (r *run) runPart(ctx context.Context, p *part, started bool) {
	var result outcome
	err := errAbandoned
	if started && !p.unit.halted.Load() {
		result, err = r.fetch(ctx, p)
	}
	// Windows that commit together cannot be asked for again in between.
	if err == nil && result.ignoredStatus != 0 && p.slice.Whole && len(p.commit.parts) > 1 {
		result, err = r.fetch(ctx, p)
	}
	isOwnFailure := err != nil && !errors.Is(err, providers.ErrSkipped) && !errors.Is(err, errAbandoned)
	if isOwnFailure && !r.Source.ContinueOnError {
		r.stopFor(r.Layout.inRow(p.unit, err))
	}
	c := p.commit
	c.update(func() {
		p.ended, p.err, p.outcome = true, err, result
		c.pending--
		if c.pending == 0 {
			close(c.ended)
		}
		if c.failure == nil {
			c.failure = err
		}
	})
}

// windowsCommitAlone is false for a replace: each window would remove the rows of the one before.
func (r *run) windowsCommitAlone(group []*unit) bool { return len(group) == 1 && !r.FullRefresh }

// commits yields the source's transactions in order. They are made as they are
// needed, since control rows times windows can be very many.
func (r *run) commits(ctx context.Context, groups grouping) iter.Seq[*commit] {
	return func(yield func(*commit) bool) {
		for group := range groups {
			var parts []*part
			for _, u := range group {
				for p := range r.partsOf(ctx, u) {
					if !r.windowsCommitAlone(group) {
						parts = append(parts, p)
					} else if !yield(r.newCommit(group, p)) {
						return
					}
				}
			}
			if len(parts) > 0 && !yield(r.newCommit(group, parts...)) {
				return
			}
		}
	}
}

func (r *run) partsOf(ctx context.Context, u *unit) iter.Seq[*part] {
	preSQL := r.preSQLOf(ctx, u)
	shared := new(trail)
	return func(yield func(*part) bool) {
		if r.cursor == nil {
			yield(&part{unit: u, preSQL: preSQL, trail: shared, last: true})
			return
		}
		span := r.spans[u.number-1]
		r.spans[u.number-1].Release()
		left := span.Windows
		for slice := range span.Slices() {
			left--
			if u.halted.Load() || !yield(&part{unit: u, slice: slice, preSQL: preSQL, trail: shared, last: left == 0}) {
				return
			}
		}
	}
}

func (r *run) newCommit(group []*unit, parts ...*part) *commit {
	c := &commit{group: group, parts: parts, store: r.Spool, pending: len(parts), ended: make(chan struct{})}
	c.changed.L = &c.mu
	c.settle = sync.OnceValue(func() error { return r.settle(c) })
	for _, p := range parts {
		p.index = r.partsMade.Add(1) - 1
		p.commit, p.spooled = c, make([]spooledRows, len(r.Source.Tables))
	}
	return c
}

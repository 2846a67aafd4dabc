package rest

import "context"

// prefetcher is a queue of pages being fetched.
type prefetcher struct{ queue []*prefetch }

type prefetch struct {
	cancel context.CancelFunc
	done   chan struct{}
	page   *page
	err    error
}

func (p *prefetcher) len() int { return len(p.queue) }

func (p *prefetcher) start(ctx context.Context, fetch func(context.Context) (*page, error)) {
	ctx, cancel := context.WithCancel(ctx)
	f := &prefetch{cancel: cancel, done: make(chan struct{})}
	p.queue = append(p.queue, f)
	go func() {
		defer close(f.done)
		defer cancel()
		f.page, f.err = fetch(ctx)
	}()
}

func (p *prefetcher) next() (*page, error) {
	f := p.queue[0]
	p.queue[0], p.queue = nil, p.queue[1:]
	<-f.done
	return f.page, f.err
}

// discard returns when nothing is in flight.
func (p *prefetcher) discard() {
	for _, f := range p.queue {
		f.cancel()
	}
	for _, f := range p.queue {
		<-f.done
	}
	p.queue = nil
}

package sqlrun

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/decant/decant/providers"
)

// loader is one attempt at a Load.
type loader struct {
	job
	providers.Load
	tables    []*table
	roots     []*table
	written   []*table         // those whose families are published
	small     bool             // known to have few rows
	stagesAll bool             // an attempt that did not has failed
	fallbacks map[int]fallback // by a root's number

	committedAt time.Time // the time of its versions; zero until one needs it
}

// Load publishes all of load in one transaction, or nothing.
func (r *Runner) Load(ctx context.Context, load providers.Load) ([]providers.Counts, error) {
	if load.Rows == nil {
		load.Rows = noRows{}
	}
	load.Rows = finalRows{load.Rows}
	load.Shared = load.Shared || r.keepsOthersWaiting()
	small, err := r.isSmall(load)
	if err != nil {
		return nil, err
	}
	// The connection may have been cut for idling while rows were awaited, and would be again.
	beforeRetry := func() error {
		_, err := load.Rows.Wait()
		return err
	}
	l := &loader{fallbacks: map[int]fallback{}}
	attempt := func(j *job) error {
		l = &loader{job: *j, Load: load, small: small, fallbacks: l.fallbacks}
		return l.run(ctx)
	}
	for {
		err := r.writeAfter(ctx, r.OneWriter || small, beforeRetry, attempt)
		if err == nil {
			return l.report(), nil
		}
		if err := r.fallBack(l.fallbacks, err); err != nil {
			return nil, r.blameLetterCase(err, load.Targets)
		}
	}
}

// isSmall waits for all rows where the database requires it, or where they turn out to be few.
func (r *Runner) isSmall(load providers.Load) (bool, error) {
	if r.OneWriter && !load.Shared {
		return false, nil
	}
	if r.OneWriter {
		arrival, err := load.Rows.Wait()
		return !slices.ContainsFunc(arrival.Rows, func(rows int64) bool { return rows >= manyRows }), err
	}
	few, err := hasFewRows(load)
	if err == nil && (few || r.Impatient) {
		_, err = load.Rows.Wait()
	}
	return few, err
}

// report gives the counts of a load that has committed, and its warnings.
func (l *loader) report() []providers.Counts {
	counts := make([]providers.Counts, len(l.tables))
	for i, t := range l.tables {
		counts[i] = t.counts
		if t.strategy.warning != "" && l.Warn != nil {
			l.Warn(t.strategy.warning)
		}
	}
	return counts
}

// run writes each row once where it can, in the hope that no key repeats, and
// reads the rows again into staging tables when one does.
func (l *loader) run(ctx context.Context) error {
	l.describe()
	if err := forEach(ctx, l.tables, l.findLive); err != nil {
		return err
	}
	for _, root := range l.roots {
		root.strategy = l.strategyFor(root)
	}
	if err := forEach(ctx, l.roots, l.chooseCopying); err != nil {
		return err
	}
	err := l.commit(ctx)
	if errors.Is(err, errNeedsStaging) {
		l.stagesAll = true
		for _, t := range l.tables {
			t.direct, t.counts, t.returned = false, providers.Counts{}, 0
			if t.sifted() {
				t.place, t.stage = "", nil
			}
		}
		err = l.commit(ctx)
	}
	return err
}

// finalRows keeps a source's error from being taken for a passing fault of
// the database.
type finalRows struct{ providers.Rows }

func (r finalRows) Of(target int) Batches {
	return func(yield func([]providers.Row, error) bool) {
		for rows, err := range r.Rows.Of(target) {
			if err != nil {
				yield(nil, sourceError{final{err}})
				return
			}
			if !yield(rows, nil) {
				return
			}
		}
	}
}

func (r finalRows) Wait() (providers.Arrival, error) {
	arrival, err := r.Rows.Wait()
	if err != nil {
		return arrival, sourceError{final{err}}
	}
	return arrival, nil
}

// sourceError is an error of the rows, which is no fault of any table.
type sourceError struct{ final }

func (e sourceError) Unwrap() error { return e.final }

type noRows struct{}

func (noRows) Of(int) Batches                   { return func(func([]providers.Row, error) bool) {} }
func (noRows) Wait() (providers.Arrival, error) { return providers.Arrival{}, nil }

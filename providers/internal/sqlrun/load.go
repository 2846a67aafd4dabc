package sqlrun

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
	fallbacks map[int]fallback // by a root's number
}

// Load publishes all of load in one transaction, or nothing.
func (r *Runner) Load(ctx context.Context, load providers.Load) ([]providers.Counts, error) {
	if load.Rows == nil {
		load.Rows = noRows{}
	}
	load.Rows = finalRows{load.Rows}
	small := false
	if load.Shared && r.OneWriter || r.Impatient {
		arrival, err := load.Rows.Wait()
		if err != nil {
			return nil, err
		}
		small = r.OneWriter && !slices.ContainsFunc(arrival.Rows, func(rows int64) bool { return rows >= manyRows })
	}
	// The connection may have been cut for idling while rows were awaited, and would be again.
	beforeRetry := func() error {
		_, err := load.Rows.Wait()
		return err
	}
	l := &loader{fallbacks: map[int]fallback{}}
	attempt := func(j job) error {
		l = &loader{job: j, Load: load, small: small, fallbacks: l.fallbacks}
		return l.run(ctx)
	}
	for {
		err := r.write(ctx, beforeRetry, attempt)
		if err == nil {
			return l.report(), nil
		}
		if err := r.fallBack(l.fallbacks, err); err != nil {
			return nil, err
		}
	}
}

// report gives the counts of a load that has committed, and its warnings.
func (l *loader) report() []providers.Counts {
	counts := make([]providers.Counts, len(l.tables))
	for i, t := range l.tables {
		counts[i] = t.counts
		if warning := l.fallbacks[i].warning(t); warning != "" && l.Warn != nil {
			l.Warn(warning)
		}
	}
	return counts
}

// run writes each row once where it can, in the hope that no key repeats, and
// reads the rows again into staging tables when one does.
func (l *loader) run(ctx context.Context) error {
	if err := l.describe(ctx); err != nil {
		return err
	}
	for _, root := range l.roots {
		var err error
		if root.direct, err = l.canCopy(ctx, root); err != nil {
			return root.failed(err)
		}
	}
	err := l.commit(ctx)
	if errors.Is(err, errNeedsStaging) {
		for _, t := range l.tables {
			t.direct, t.counts = false, providers.Counts{}
		}
		err = l.commit(ctx)
	}
	return err
}

func (l *loader) commit(ctx context.Context) error {
	streams := false
	for _, root := range l.roots {
		streams = streams || root.direct && !l.Shared
		if err := l.stageFamily(ctx, root); err != nil {
			return err
		}
	}
	if !streams {
		if _, err := l.Rows.Wait(); err != nil {
			return err
		}
	}
	return l.transact(ctx, func() error {
		l.written = nil
		for _, root := range l.roots {
			err := l.publishFamily(ctx, root)
			switch {
			case err == nil:
				l.written = append(l.written, root.family()...)
			case l.Targets[root.number].InPlace && ctx.Err() == nil && !isFinal(err) && !l.Backend.Passing(err):
				return obstacle{err, root}
			default:
				return err
			}
		}
		arrival, err := l.Rows.Wait()
		if err != nil {
			return err
		}
		// Before the hooks, which may change the session's settings.
		err = l.prove(ctx, l.session.Conn(), ForTransaction, func() error { return l.advanceCheckpoints(ctx, l.Load, arrival) })
		if err != nil {
			return err
		}
		if err := l.postSQL(ctx, l.PostSQL); err != nil {
			return fmt.Errorf("post_sql: %w", err)
		}
		l.noteReplaced()
		return nil
	})
}

func (l *loader) publishFamily(ctx context.Context, root *table) error {
	if root.Mode == providers.Replace {
		if err := l.clear(ctx, root); err != nil {
			return root.failed(err)
		}
	}
	if root.direct {
		if err := l.copyFamily(ctx, root); err != nil {
			return err
		}
	}
	for _, t := range root.family() {
		if !root.direct {
			if err := l.publish(ctx, t); err != nil {
				return t.failed(err)
			}
		}
		if err := l.checkNulls(ctx, t); err != nil {
			return t.failed(err)
		}
	}
	return nil
}

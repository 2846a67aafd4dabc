package sqlrun

import (
	"context"
	"fmt"
	"slices"
)

// commit takes a load through its stages. All but the first share one transaction.
func (l *loader) commit(ctx context.Context) error {
	if err := l.stage(ctx); err != nil {
		return err
	}
	// The hooks come last, since they may change the settings that decant's own SQL relies on.
	stages := func() error {
		return runAll(ctx, l.awaitShards, l.beginHistories, l.countBefore, l.publish, l.recordHistories, l.check, l.guard, l.checkpoint, l.runHooks, l.verify)
	}
	transact := l.transactQueued
	if l.OneWriter || len(l.PostSQL) > 0 || l.Verify != nil || l.isShard() {
		transact = l.transact
	}
	return l.inTurn(ctx, func() error { return transact(ctx, stages) })
}

// runAll runs stages until one fails.
func runAll(ctx context.Context, stages ...func(context.Context) error) error {
	for _, run := range stages {
		if err := run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// stage fills the staging tables, which locks nothing. It then waits for the
// remaining rows, unless they may be copied as they arrive.
func (l *loader) stage(ctx context.Context) error {
	if err := forEach(ctx, l.tables, l.stageDefaults); err != nil {
		return err
	}
	if err := forEach(ctx, l.roots, inOrder(l.stagePartitions, l.numberPartitions, l.stageFamily, l.stageListing)); err != nil {
		return err
	}
	copies := slices.ContainsFunc(l.roots, func(root *table) bool { return root.direct })
	if copies || slices.ContainsFunc(l.tables, (*table).sifted) {
		// The staged rows must outlast the rollback after errNeedsStaging.
		if err := l.flush(ctx); err != nil || copies && !l.Shared {
			return err
		}
	}
	_, err := l.Rows.Wait()
	return err
}

// publish changes each family's tables as its strategy says.
func (l *loader) publish(ctx context.Context) error {
	l.written = nil
	return forEach(ctx, l.roots, func(ctx context.Context, root *table) error {
		write := root.strategy.publish
		if root.direct {
			write = l.copyFamily
		}
		if root.strategy.clear != nil {
			write = inOrder(root.strategy.clear, write)
		}
		err := inOrder(l.completeRows, write)(ctx, root)
		l.written = append(l.written, root.family()...)
		return err
	})
}

// check holds the published rows to the rules that the database does not enforce.
func (l *loader) check(ctx context.Context) error { return forEach(ctx, l.tables, l.checkNulls) }

// checkpoint proves that the run still has its lock, and records how far it has come.
func (l *loader) checkpoint(ctx context.Context) error {
	arrival, err := l.Rows.Wait()
	if err != nil {
		return err
	}
	if err := l.proveInTransaction(ctx, l.claims(l.Targets), func() error { return l.advanceCheckpoints(ctx, l.Load, arrival) }); err != nil {
		return err
	}
	l.noteReplaced()
	return nil
}

// runHooks runs post_sql.
func (l *loader) runHooks(ctx context.Context) error {
	if err := l.postSQL(ctx, l.PostSQL); err != nil {
		return fmt.Errorf("post_sql: %w", err)
	}
	return nil
}

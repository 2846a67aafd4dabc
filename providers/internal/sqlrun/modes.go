package sqlrun

import (
	"context"
	"slices"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// strategy is how one mode loads a family: a table without a parent, and its descendants.
type strategy struct {
	// blind is set when no stored row need be looked at, as long as no key repeats.
	blind bool
	// replaces is set when the family, or each of its Partitions, is to hold only this load's rows.
	replaces bool
	// rewrites is set when rows that come again are deleted and inserted.
	rewrites bool
	// mergesChildren is set when publish leaves the children that have not changed.
	mergesChildren bool
	// clear, if set, removes stored rows before any is written.
	clear step
	// publish writes the staged rows. It is skipped when they are copied straight into the tables.
	publish step
	// warning is for the user, after the commit.
	warning string
}

func (l *loader) strategyFor(root *table) strategy {
	switch {
	case root.Mode == providers.Append:
		return l.appending(root)
	case root.Mode == providers.Replace && root.InPlace && root.keyed():
		return l.refreshing(root)
	case root.Mode == providers.Replace:
		return l.replacing(root)
	}
	return l.merging()
}

// appending adds the keys that are not stored yet.
func (l *loader) appending(root *table) strategy {
	addNew := inOrder(l.dropOutdated, l.removeDeleted, l.dropStoredParents, l.insertMissing)
	return strategy{blind: len(root.children) == 0, mergesChildren: true, publish: l.publishing(l.unlessEmpty(addNew), l.unlessEmpty(l.mergeChildren))}
}

// merging gives each key, and its children, what its newest record holds.
func (l *loader) merging() strategy {
	merge := inOrder(l.dropOutdated, l.removeDeleted, l.upsert)
	return strategy{mergesChildren: true, clear: l.discardMissing, publish: l.publishing(l.unlessEmpty(merge), l.unlessEmpty(l.mergeChildren))}
}

// replacing deletes the stored rows first.
func (l *loader) replacing(root *table) strategy {
	if len(root.Partition) == 0 {
		removeAll := func(ctx context.Context, root *table) error { return l.remove(ctx, root, "") }
		return strategy{blind: true, replaces: true, rewrites: true, clear: removeAll, publish: l.publishing(l.fill, l.fill)}
	}
	removePartitions := func(ctx context.Context, root *table) error { return l.remove(ctx, root, l.inPartitions(root)) }
	// A key may come from a partition that stays, so the rows are merged.
	return strategy{blind: len(root.children) == 0, replaces: true, rewrites: true, mergesChildren: true, clear: removePartitions, publish: l.merging().publish}
}

// inPartitions is the condition that a stored row lies in one of the Partitions.
func (l *loader) inPartitions(root *table) string {
	return l.amongPartitions(root, root.partitions, root.Partitions)
}

// amongPartitions is the condition that a stored row lies in one of partitions, which are in stage.
func (l *loader) amongPartitions(root *table, stage string, partitions [][]schema.Value) string {
	positions := root.positions(root.Partition)
	if slices.Contains(slices.Concat(partitions...), schema.Value{}) {
		// NULL has to match NULL, for which no index is of use.
		return exists(stage, "s", All(l.same(root, positions)))
	}
	return l.Backend.Among(root.stored(positions), keys(root.staged(positions), stage+" AS s"))
}

// step is a piece of work on one table.
type step func(context.Context, *table) error

// inOrder runs steps until one fails.
func inOrder(steps ...step) step {
	return func(ctx context.Context, t *table) error {
		for _, run := range steps {
			if err := run(ctx, t); err != nil {
				return err
			}
		}
		return nil
	}
}

// forEach runs a step for one table after another. Its error names the table.
func forEach(ctx context.Context, tables []*table, run step) error {
	for _, t := range tables {
		if err := explaining(ctx, t.failed, func(ctx context.Context) error { return run(ctx, t) }); err != nil {
			return err
		}
	}
	return nil
}

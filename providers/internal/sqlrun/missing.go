package sqlrun

import (
	"context"
	"fmt"

	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// listed is a providers.Listing in the database. Each field names a staging table, or is empty.
type listed struct {
	providers.Listing
	seen, partitions, after string
}

// stageListing stages the evidence that keys of root are missing, if the load brings any.
func (l *loader) stageListing(ctx context.Context, root *table) error {
	// A family that is copied has no stored rows.
	if root.Mode != providers.Merge || root.direct || root.listed != nil {
		return nil
	}
	arrival, err := l.Rows.Wait()
	listing, isListed := arrival.Listed[root.number]
	if err != nil || !isListed {
		return err
	}
	staged := &listed{Listing: listing}
	if listing.Seen != nil {
		staged.seen, err = l.stageColumns(ctx, root, root.key, listing.Seen)
	}
	if err == nil && len(root.Partition) > 0 {
		staged.partitions, err = l.stageColumns(ctx, root, root.positions(root.Partition), batchOf(listing.Partitions...))
	}
	if err == nil && listing.Column != "" {
		staged.after, err = l.stageColumns(ctx, root, []int{root.position(listing.Column)}, batchOf([]schema.Value{listing.After}))
	}
	root.listed = staged
	return err
}

// discardMissing deletes or marks the stored keys that the listing lacks. It comes
// before any row is unstaged as outdated, or takes the unique value of one that is gone.
func (l *loader) discardMissing(ctx context.Context, root *table) error {
	if root.listed == nil {
		return nil
	}
	missing, err := l.isMissing(ctx, root)
	if err != nil {
		return err
	}
	// Mostly nothing is, and a removal would search once for each table of the family.
	found, err := l.count(ctx, root.name+" AS t WHERE "+missing)
	if err != nil || found == 0 {
		return err
	}
	if root.listed.Tentative {
		return providers.ErrTentative
	}
	return l.discard(ctx, root, missing)
}

// isMissing is the condition that the listing should have shown a stored row, and did not.
func (l *loader) isMissing(ctx context.Context, t *table) (string, error) {
	conditions := t.present()
	if t.listed.partitions != "" {
		conditions = append(conditions, l.amongPartitions(t, t.listed.partitions, t.listed.Partitions))
	}
	if t.listed.after != "" {
		stored, bound := t.storedAt(t.position(t.listed.Column)), t.stagedAt(t.position(t.listed.Column))
		conditions = append(conditions, fmt.Sprintf("%s > (SELECT %s FROM %s AS s)", l.Backend.Ordered(stored.SQL, stored.Type), bound.SQL, t.listed.after))
	}
	for _, stage := range []string{t.stage.name, t.listed.seen} {
		if stage == "" {
			continue
		}
		if err := l.index(ctx, stage, t.key); err != nil {
			return "", err
		}
		conditions = append(conditions, "NOT "+exists(stage, "s", l.findsStaged(t, t.key)))
	}
	return All(conditions), nil
}

// discard is what becomes of the stored rows whose records are deleted.
func (l *loader) discard(ctx context.Context, t *table, where string) error {
	if t.Mark != "" {
		return l.mark(ctx, t, where)
	}
	return l.remove(ctx, t, where)
}

// mark gives the present time to those stored rows that have no mark yet. Their children stay.
func (l *loader) mark(ctx context.Context, t *table, where string) error {
	where = All(append(t.present(), where))
	if err := l.noteRemoval(ctx, t, where); err != nil {
		return err
	}
	if err := l.endVersions(ctx, t, where); err != nil {
		return err
	}
	// A DATETIME column would read bare text by the login's language, which may put the day first.
	markType := l.ColumnType(schema.Column{Type: schema.Type{Kind: schema.DateTime2, Scale: 3}})
	assignment := fmt.Sprintf("%s = CAST('%s' AS %s)", l.Quote(t.Mark), clock.Now().UTC().Format("2006-01-02 15:04:05.999"), markType)
	return l.change(ctx, &t.counts.Marked, fmt.Sprintf(l.Update, t.name, assignment, "(SELECT 1 AS one)", where))
}

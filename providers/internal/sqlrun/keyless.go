package sqlrun

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// fewSiblings bounds the children of one parent that are compared each with each.
const fewSiblings = 200

// siblings watches keyless children go by, to learn whether every parent's
// are few and distinct, as they nearly always are.
type siblings struct {
	irregular bool
	parent    int64
	hashes    []uint64
}

var siblingSeed = maphash.MakeSeed()

func (s *siblings) add(t *table, row providers.Row) {
	if s.irregular {
		return
	}
	if row.Parent != s.parent {
		s.irregular = row.Parent < s.parent
		s.parent, s.hashes = row.Parent, s.hashes[:0]
	}
	var hash uint64
	for _, i := range t.compared {
		value := row.Values[i]
		// Values that some database takes for equal must hash alike.
		switch t.Table.Columns[i].Type.Kind {
		case schema.Time, schema.DateTime2, schema.DateTimeOffset:
			value.Int /= 10
		case schema.Float:
			value.Int <<= 1
		}
		hash = maphash.Comparable(siblingSeed, [3]uint64{hash, uint64(value.Int), maphash.String(siblingSeed, value.Text)})
	}
	s.irregular = s.irregular || len(s.hashes) == fewSiblings || slices.Contains(s.hashes, hash)
	s.hashes = append(s.hashes, hash)
}

// settleKeyless makes each staged parent's stored children the same multiset
// as its staged ones.
func (l *loader) settleKeyless(ctx context.Context, t *table) error {
	if !t.stage.siblings.irregular {
		if settled, err := l.settleAsSets(ctx, t); err != nil || settled {
			return err
		}
	}
	// Rows without a key cannot be told from their twins, so a parent whose
	// children differ in any way gets them all anew.
	if err := l.remove(ctx, t, l.underParents(t, " WHERE s.seq IN ("+l.changedParents(t)+")")); err != nil {
		return err
	}
	err := l.insert(ctx, t, " WHERE NOT "+exists(t.name, "t", l.match(l.stored(t, t.parentKey), t.staged(t.parentKey))))
	twice := max(0, t.counts.Inserted-t.published)
	t.counts.Inserted, t.counts.Deleted = t.counts.Inserted-twice, t.counts.Deleted-twice
	return err
}

// settleAsSets removes the stored rows that are not staged, and adds the staged
// rows that are not stored. That settles it, unless stored rows have twins.
func (l *loader) settleAsSets(ctx context.Context, t *table) (bool, error) {
	stored, staged := l.stored(t, t.parentKey), t.staged(t.parentKey)
	twin := func(sought, given []Operand) string {
		return All(append([]string{l.match(sought, given)}, l.same(t, t.compared)...))
	}
	theirs := l.underParents(t, "")
	if err := l.remove(ctx, t, theirs+" AND NOT "+exists(t.stage.name, "s", twin(staged, stored))); err != nil {
		return false, err
	}
	if err := l.insert(ctx, t, " WHERE NOT "+exists(t.name, "t", twin(stored, staged))); err != nil || t.counts.Inserted == t.published {
		return true, err
	}
	rows, err := l.number(ctx, l.session.Conn(), "SELECT COUNT(*) FROM "+t.name+" AS t WHERE "+theirs)
	return rows == t.published, err
}

// changedParents is a query for the staged parents that have some child more
// or less often staged than stored.
func (l *loader) changedParents(t *table) string {
	staged, stored := exact(l.Backend, t.staged(t.compared)), exact(l.Backend, l.stored(t, t.compared))
	groups := []string{"parent_seq"}
	for i := range staged {
		groups = append(groups, "v"+strconv.Itoa(i))
		staged[i] += " AS " + groups[i+1]
	}
	return fmt.Sprintf("SELECT parent_seq FROM (SELECT %s FROM %s AS s UNION ALL SELECT %s FROM %s AS s JOIN %s AS t ON %s) AS both_sides GROUP BY %s HAVING SUM(n) <> 0",
		strings.Join(append(staged, "s.parent_seq", "1 AS n"), ", "), t.stage.name,
		strings.Join(append(stored, "s.seq", "-1"), ", "), t.parent.stage.name, t.name,
		l.match(l.stored(t, t.parentKey), t.parent.staged(t.parent.key)), strings.Join(groups, ", "))
}

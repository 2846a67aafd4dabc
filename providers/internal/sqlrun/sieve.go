package sqlrun

import (
	"iter"
	"slices"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// sieve pairs a table's stored rows off with its new ones, one parent at a time.
type sieve struct {
	t       *table
	next    func() ([]providers.Row, error, bool)
	stop    func()
	pending []providers.Row
	taken   int64 // the new rows before those

	// The parent in hand.
	begun    bool
	parent   int64
	siblings []sibling
	values   []schema.Value // theirs
	differs  bool           // some stored row has no partner
	doubled  bool           // and is the twin of one that has

	published int64   // the new rows whose parents are
	missing   bitSet  // those without a partner, by their number among all new rows
	surplus   []int64 // the places of stored rows that must go
}

// sibling is a new row.
type sibling struct {
	number int64
	values []schema.Value // the compared ones
	paired bool
	place  int64 // of its partner
}

func newSieve(t *table, rows Batches) *sieve {
	next, stop := iter.Pull2(rows)
	return &sieve{t: t, next: next, stop: stop}
}

// pass takes the stored rows in the order of their parents.
func (s *sieve) pass(row StoredRow) error {
	if parent := row.Parent(); !s.begun || parent != s.parent {
		s.endParent()
		if err := s.beginParent(parent); err != nil {
			return err
		}
	}
	place, found := row.Place()
	if !found {
		return nil
	}
	for i := range s.siblings {
		if sibling := &s.siblings[i]; !sibling.paired && row.Holds(sibling.values) {
			sibling.paired, sibling.place = true, place
			return nil
		}
	}
	s.surplus, s.differs = append(s.surplus, place), true
	s.doubled = s.doubled || slices.ContainsFunc(s.siblings, func(sibling sibling) bool { return sibling.paired && row.Holds(sibling.values) })
	return nil
}

// beginParent gathers a parent's new rows. It passes over those of the parents that are not published.
func (s *sieve) beginParent(parent int64) error {
	s.begun, s.parent, s.differs, s.doubled = true, parent, false, false
	s.siblings, s.values = s.siblings[:0], s.values[:0]
	for {
		for len(s.pending) == 0 {
			rows, err, more := s.next()
			if err != nil || !more {
				return err
			}
			s.pending = rows
		}
		row := &s.pending[0]
		if row.Parent > parent {
			return nil
		}
		if row.Parent == parent {
			start := len(s.values)
			for _, position := range s.t.compared {
				s.values = append(s.values, row.Values[position])
			}
			s.siblings = append(s.siblings, sibling{number: s.taken, values: s.values[start:]})
		}
		s.pending = s.pending[1:]
		s.taken++
	}
}

// endParent has all the children written anew where some cannot be told from their twins.
func (s *sieve) endParent() {
	differs := s.differs || slices.ContainsFunc(s.siblings, func(sibling sibling) bool { return !sibling.paired })
	anew := s.doubled || differs && s.t.stage.siblings.irregular
	for _, sibling := range s.siblings {
		if sibling.paired && anew {
			s.surplus = append(s.surplus, sibling.place)
		}
		if !sibling.paired || anew {
			s.missing.add(sibling.number)
		}
	}
	s.published += int64(len(s.siblings))
}

type bitSet []uint64

func (b *bitSet) add(n int64) {
	for n/64 >= int64(len(*b)) {
		*b = append(*b, 0)
	}
	(*b)[n/64] |= 1 << (n % 64)
}

func (b bitSet) has(n int64) bool { return n/64 < int64(len(b)) && b[n/64]&(1<<(n%64)) != 0 }

package sqlrun

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// coarse gives a row's value without what some database would overlook: the
// seventh digit of a second, and the sign of zero.
func coarse(t *table, row providers.Row, position int) schema.Value {
	value := row.Values[position]
	switch t.Table.Columns[position].Type.Kind {
	case schema.Time, schema.DateTime2, schema.DateTimeOffset:
		value.Int /= 10
	case schema.Float:
		value.Int <<= 1
	}
	return value
}

var seed = maphash.MakeSeed()

// hashOf is the same for rows that any database takes for equal at positions.
func hashOf(t *table, row providers.Row, positions []int) (hash uint64) {
	for _, i := range positions {
		value := coarse(t, row, i)
		if !value.Valid {
			hash++ // NULL is neither 0 nor empty
		}
		hash = maphash.Comparable(seed, [3]uint64{hash, uint64(value.Int), maphash.String(seed, value.Text)})
	}
	return hash
}

// keyOrder watches keys go by. None repeats if they are sorted, as many APIs
// have them, or if they are few and their hashes differ.
type keyOrder struct {
	last       []schema.Value
	rose, fell bool
	hashes     map[uint64]bool
	unsure     bool // of the hashes
}

func (k *keyOrder) distinct() bool { return !k.rose || !k.fell || !k.unsure }

func (k *keyOrder) add(t *table, row providers.Row) {
	if !k.distinct() {
		return
	}
	first, order := k.last == nil, 0
	if first {
		k.last, k.hashes = make([]schema.Value, len(t.key)), map[uint64]bool{}
	}
	if !k.unsure {
		hash := hashOf(t, row, t.key)
		k.unsure = k.hashes[hash] || len(k.hashes) == manyRows
		k.hashes[hash] = true
	}
	for i, position := range t.key {
		value := coarse(t, row, position)
		order = cmp.Or(order, cmp.Compare(value.Int, k.last[i].Int), cmp.Compare(value.Text, k.last[i].Text))
		k.last[i] = value
	}
	if !first {
		k.rose, k.fell = k.rose || order >= 0, k.fell || order <= 0
	}
}

// fewSiblings bounds the children of one parent that are compared each with each.
const fewSiblings = 200

// siblings watches keyless children go by, to learn whether every parent's
// are few and distinct, as they nearly always are.
type siblings struct {
	irregular bool // they are not
	crowded   bool // some parent's are many, or do not come together
	parent    int64
	hashes    []uint64
}

func (s *siblings) add(t *table, row providers.Row) {
	if s.crowded {
		return
	}
	if row.Parent != s.parent {
		s.crowded = row.Parent < s.parent
		s.parent, s.hashes = row.Parent, s.hashes[:0]
	}
	hash := hashOf(t, row, t.compared)
	s.crowded = s.crowded || len(s.hashes) == fewSiblings
	s.irregular = s.irregular || s.crowded || slices.Contains(s.hashes, hash)
	s.hashes = append(s.hashes, hash)
}

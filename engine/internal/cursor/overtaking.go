package cursor

import (
	"hash/maphash"

	"github.com/decant/decant/providers/schema"
)

// A number or text cursor has no clock to say which values were given during
// paging. Say that record 1 gets version 21 after its page was read, and record
// 16 then gets version 22 before its page is. A cursor at 22 would never see 21.
//
// Values on the first page, and those that an earlier run saw, were given
// before any such change. So the cursor is safe up to the greatest of those.

// MayHaveOvertaken reports whether the greatest value could lie beyond a change
// that this listing missed, unless the list is sorted by the cursor.
func (t *Tracker) MayHaveOvertaken() bool {
	spec := t.cursor.spec
	hasNoClock := spec.Type == Number || spec.Type == Text
	return hasNoClock && spec.LookbackBy <= 0 && t.beyond > 0 && !t.sawEveryValue()
}

// sawEveryValue reports whether the later pages had each whole number between
// the settled value and the greatest exactly once, which leaves none to miss.
func (t *Tracker) sawEveryValue() bool {
	areWholeNumbers := t.cursor.spec.Type == Number && t.settled.isSet() && t.settled.exact == nil && t.greatest.exact == nil
	if !areWholeNumbers || t.greatest.whole-t.settled.whole != t.beyond {
		return false
	}
	var sum uint64
	for step := range t.beyond {
		sum += hashOf(t.greatest.whole - step)
	}
	return sum == t.beyondSum
}

var valueSeed = maphash.MakeSeed()

func hashOf(value int64) uint64 { return maphash.Comparable(valueSeed, value) }

// SafeResult is the checkpoint to commit in place of Result's when the cursor
// may have overtaken a change. The next run reads the later values again.
func (t *Tracker) SafeResult() Checkpoint {
	checkpoint := *t.slice.notes
	if t.cursor.before(t.slice.floor, t.settled) {
		checkpoint = t.cursor.checkpoint(t.settled)
	}
	checkpoint.Seen = t.greatest.Value.Text
	return checkpoint
}

func (t *Tracker) seenBefore() Position {
	notes := t.slice.notes
	if notes.Seen == "" || notes.Type != t.cursor.spec.Type {
		return Position{}
	}
	kind := schema.Text
	if t.greatest.isSet() {
		kind = t.greatest.Value.Kind
	}
	seen, err := t.cursor.read(schema.Raw{Kind: kind, Text: notes.Seen})
	if err != nil {
		return Position{} // which only makes the next run read more
	}
	return seen
}

package cursor

import "strings"

// descent is what the values of a list that should be newest first have shown.
type descent struct {
	first, latest Position
	older         int64 // values before the request's cursor, since the last page ended
	isInPage      bool
	rose          bool
}

func (t *Tracker) descend(p Position) {
	d := &t.descent
	if !d.first.isSet() {
		d.first = p
		d.first.Value.Text = strings.Clone(p.Value.Text)
	}
	// From one page to the next, values also rise when new records push the list down.
	d.rose = d.rose || d.isInPage && t.cursor.before(d.latest, p)
	d.latest, d.isInPage = p, true
	if t.cursor.before(p, t.slice.from) {
		d.older++
	}
}

// IsPast is asked after each page. It reports whether all its records lay before
// the request's cursor, in a list that has been seen to fall and never to rise.
func (t *Tracker) IsPast(records int64) bool {
	d := &t.descent
	isWhollyOlder := records > 0 && d.older >= records
	d.older, d.isInPage = 0, false
	return isWhollyOlder && !d.rose && t.cursor.before(d.latest, d.first)
}

// Rises reports whether a list that should be newest first is not.
func (t *Tracker) Rises() bool { return t.descent.rose }

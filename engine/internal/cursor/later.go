package cursor

import "github.com/decant/decant/config"

// Later returns the stored checkpoint that has advanced further. known is
// false when the two have no order, as two tokens have none.
func Later(a, b string) (later string, known bool) {
	first, err := ParseCheckpoint(a)
	switch {
	case a == b:
		return a, true
	case err != nil || first.Type == Token:
		return "", false
	case first.Type == File: // both say that it was loaded
		return a, true
	}
	second, err := ParseCheckpoint(b)
	switch {
	case err != nil:
		return "", false
	case first.Unmoved:
		return b, true
	case second.Unmoved:
		return a, true
	}
	c := &Cursor{spec: &config.Cursor{Type: first.Type}}
	from, err := c.restore(first)
	if err != nil {
		return "", false
	}
	to, err := c.restore(second)
	if err != nil {
		return "", false
	}
	if c.before(from, to) || !c.before(to, from) && from.ties < to.ties {
		return b, true
	}
	return a, true
}

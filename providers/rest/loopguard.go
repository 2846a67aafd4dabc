package rest

import (
	"fmt"
	"hash/maphash"

	"github.com/decant/decant/internal/web"
)

var seed = maphash.MakeSeed()

// fingerprint tells apart the requests for the pages of one listing.
func fingerprint(req web.Request) uint64 {
	return maphash.Comparable(seed, [3]string{req.URL.String(), string(req.Body), fmt.Sprint(req.Public)})
}

const mostRemembered = 1 << 14

// loopGuard notices a repeat in bounded memory: at once among the first
// values, and after those within a few rounds of any loop (Brent's method).
type loopGuard struct {
	first        map[uint64]struct{}
	count        uint64
	last, anchor uint64
}

func (g *loopGuard) repeats(value uint64) bool {
	if _, seen := g.first[value]; seen || g.count > 0 && (value == g.last || value == g.anchor) {
		return true
	}
	if g.first == nil {
		g.first = map[uint64]struct{}{}
	}
	if len(g.first) < mostRemembered {
		g.first[value] = struct{}{}
	}
	g.last = value
	g.count++
	if g.count&(g.count-1) == 0 {
		g.anchor = value
	}
	return false
}

// Package heap decides how much garbage may pile up between collections.
package heap

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// By default Go lets garbage grow to the size of what is in use, which would
// double the memory of a large document. Here it gets what is left of
// target, and never so little that collecting becomes all there is to do.
// The target leaves room for the program and SQLite, whose memory Go does not count.
const (
	target        = 96 << 20
	leastHeadroom = 32 << 20
	muchLasting   = 112 << 20
)

// lasting is how much of the heap stays for the whole run. Every collection walks it again.
var lasting atomic.Int64

// Limit keeps the process near the target from now on, unless GOMEMLIMIT is set.
func Limit() {
	if os.Getenv("GOMEMLIMIT") == "" {
		adjust(struct{}{})
	}
}

// Lasting marks what is allocated until done is called, such as a configuration, as
// there to stay. It gets Go's usual headroom, or a large one would take ever longer to collect around.
func Lasting() (done func()) {
	lasting.Store(math.MaxInt64)
	return func() { lasting.Store(live()) }
}

func live() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// adjust runs again after each collection.
func adjust(struct{}) {
	inUse := live()
	kept := min(inUse, lasting.Load())
	// With so much that stays, the target is out of reach, and a collection frees little.
	if kept > muchLasting && os.Getenv("GOGC") == "" {
		kept *= 2
		debug.SetGCPercent(200)
	}
	headroom := max(leastHeadroom, inUse/8, kept)
	debug.SetMemoryLimit(max(target, inUse+headroom))
	runtime.AddCleanup(new(*byte), adjust, struct{}{})
}

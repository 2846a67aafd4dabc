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
	// A heap that is slow to walk gets more, but not so much that the largest documents pass 512 MB.
	mostForWalking = 64 << 20
)

// lasting is how much of the heap stays for the whole run. Every collection walks it again.
var lasting atomic.Int64

// Limit keeps the process near the target from now on, unless GOMEMLIMIT is set.
func Limit() {
	if os.Getenv("GOMEMLIMIT") == "" {
		adjust(struct{}{})
	}
	if os.Getenv("GOGC") == "" {
		// The first collection then comes at 16 MB rather than 4, so a small run has none.
		usual := debug.SetGCPercent(400)
		runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}

// Lasting marks what is allocated until done is called, such as a configuration, as
// there to stay. It gets Go's usual headroom, or a large one would take ever longer to collect around.
func Lasting() (done func()) {
	lasting.Store(math.MaxInt64)
	return func() { lasting.Store(measure("/gc/heap/live:bytes")) }
}

// measure adds up some of the runtime's metrics.
func measure(names ...string) (bytes int64) {
	for _, name := range names {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		bytes += int64(sample[0].Value.Uint64())
	}
	return bytes
}

// adjust runs again after each collection.
func adjust(struct{}) {
	live := measure("/gc/heap/live:bytes")
	walked := measure("/gc/scan/heap:bytes") // what a collection costs
	headroom := max(leastHeadroom, live/8, min(walked/2, mostForWalking), min(live, lasting.Load()))
	// The limit counts the runtime's own memory too, which must not eat up the headroom.
	own := measure("/memory/classes/heap/stacks:bytes", "/memory/classes/metadata/other:bytes", "/memory/classes/metadata/mspan/inuse:bytes")
	debug.SetMemoryLimit(max(target, live+own+headroom))
	runtime.AddCleanup(new(*byte), adjust, struct{}{})
}

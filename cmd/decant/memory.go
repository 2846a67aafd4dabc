package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// By default Go lets garbage grow to the size of what is in use, which would
// double the memory of a large document. Here it gets what is left of
// memoryTarget, and never so little that collecting becomes all there is to do.
// The target leaves room for SQLite, whose memory Go does not count.
const (
	memoryTarget  = 224 << 20
	leastHeadroom = 32 << 20
)

func init() {
	if os.Getenv("GOMEMLIMIT") == "" {
		adjustMemoryLimit(struct{}{})
	}
}

// adjustMemoryLimit runs again after each collection.
func adjustMemoryLimit(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	inUse := int64(live[0].Value.Uint64())
	debug.SetMemoryLimit(max(memoryTarget, inUse+max(leastHeadroom, inUse/8)))
	runtime.AddCleanup(new(*byte), adjustMemoryLimit, struct{}{})
}

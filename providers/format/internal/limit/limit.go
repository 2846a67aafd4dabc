// Package limit holds the bounds that every format enforces.
package limit

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// The limits.
const (
	RecordBytes = 64 << 20
	Depth       = 256
	Rows        = 1_000_000 // out of one record
	Nodes       = 2_000_000 // of XML, held at once
	// DocumentBytes is the default max_response_size. Whoever sets a greater one has
	// the memory for it, and so is spared the limits on nodes and on a row's bytes.
	DocumentBytes = 256 << 20
	// LargeRecord is the size from which a record waits for its Turn.
	LargeRecord = 4 << 20
)

const lift = "lift the limit with a `max_response_size` above 256 MiB"

// What passing each limit is reported as.
var (
	ErrRecordBytes = errors.New("one record is larger than the limit of 64 MiB; set `records` to the element that repeats")
	ErrNodes       = errors.New("one XML record has more than the limit of 2,000,000 elements, attributes and texts; set `records` to the element that repeats, or " + lift)
	ErrRowBytes    = errors.New("the values of one row are larger than the limit of 64 MiB; read less into it, or " + lift)
	ErrDepth       = fmt.Errorf("the document nests deeper than the limit of %d levels", Depth)
	ErrRows        = errors.New("one record gives more than the limit of 1,000,000 rows; set `records` to the element that repeats")
)

// ErrNeedsWhole is a path that reads what a stream has dropped or not yet seen.
var ErrNeedsWhole = errors.New("this path needs the whole document, which a stream never holds; remove `stream = true`")

// Grow is told that a record of some size has become longer. Parsers outgrow
// one buffer after another on a huge record, and those left behind would add up
// to several times the limit before it is reached.
func Grow(size int64, by int) {
	const step = 8 << 20
	if size/step != (size+int64(by))/step {
		debug.FreeOSMemory()
	}
}

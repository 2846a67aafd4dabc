// Package limit holds the bounds that every format enforces.
package limit

import (
	"errors"
	"fmt"
)

// The limits.
const (
	RecordBytes = 64 << 20
	Depth       = 256
	Rows        = 1_000_000 // out of one record
)

// What passing each limit is reported as.
var (
	ErrRecordBytes = errors.New("one record is larger than the limit of 64 MiB; set `records` to the element that repeats")
	ErrDepth       = fmt.Errorf("the document nests deeper than the limit of %d levels", Depth)
	ErrRows        = errors.New("one record gives more than the limit of 1,000,000 rows; set `records` to the element that repeats")
)

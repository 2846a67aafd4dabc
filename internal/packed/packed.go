// Package packed puts many small values that last into a few large blocks. The
// collector visits whatever lasts in every cycle, and a block costs it far less
// than the values would apart. A block is freed only with the last of its values.
package packed

import "strings"

// Blocks double up to this many elements, so that a few values take little room.
const largestBlock = 32 << 10

func nextBlock(last, needed int) int { return max(needed, min(2*last, largestBlock)) }

// Texts is ready for use. It must not be copied, or used by two goroutines.
type Texts struct{ block strings.Builder }

// Copy returns a text that equals text.
func (t *Texts) Copy(text string) string {
	if t.block.Cap()-t.block.Len() < len(text) {
		size := nextBlock(t.block.Cap(), len(text))
		t.block.Reset()
		t.block.Grow(size)
	}
	start := t.block.Len()
	t.block.WriteString(text)
	return t.block.String()[start:]
}

// Slices is like Texts.
type Slices[T any] struct{ block []T }

// Make returns a new slice of zero values.
func (s *Slices[T]) Make(length int) []T {
	if cap(s.block)-len(s.block) < length {
		s.block = make([]T, 0, nextBlock(cap(s.block), length))
	}
	start, end := len(s.block), len(s.block)+length
	s.block = s.block[:end]
	return s.block[start:end:end]
}

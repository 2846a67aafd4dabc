// Package packed puts many small texts that last into a few large blocks. The
// collector visits whatever lasts in every cycle, and a block costs it far less
// than the texts would apart. A block is freed only with the last of its texts.
package packed

import "strings"

// Blocks double up to this many bytes, so that a few texts take little room.
const largestBlock = 32 << 10

// Texts is ready for use. It must not be copied, or used by two goroutines.
type Texts struct{ block strings.Builder }

// Copy returns a text that equals text.
func (t *Texts) Copy(text string) string {
	if t.block.Cap()-t.block.Len() < len(text) {
		size := max(len(text), min(2*t.block.Cap(), largestBlock))
		t.block.Reset()
		t.block.Grow(size)
	}
	start := t.block.Len()
	t.block.WriteString(text)
	return t.block.String()[start:]
}

package xmltree

import (
	"bytes"
	"io"
	"strings"

	"github.com/decant/decant/providers/format/internal/limit"
)

// tape remembers the recent input of a stream, so that elements have their markup.
type tape struct {
	r      io.Reader
	err    error
	turn   *limit.Turn
	held   strings.Builder
	offset int64 // of held's first byte
	served int64 // how far the decoder has read
	keep   int64 // the start of the element being kept; nothing before it is needed
	vetted bool  // the end of that element has been looked for
}

const slack = 64 << 10 // the decoder reads ahead by less

func (t *tape) Read(p []byte) (int, error) {
	if size := t.served - t.keep; size > limit.LargeRecord {
		t.turn.Take()
		if size > limit.RecordBytes+slack || !t.vetted && !t.endsInTime() {
			return 0, limit.ErrRecordBytes
		}
		t.vetted = true
	}
	if t.served == t.end() {
		t.trim()
		t.fetch(p)
	}
	n := copy(p, t.from(t.served))
	t.served += int64(n)
	if n == 0 {
		return 0, t.err
	}
	return n, nil
}

func (t *tape) end() int64               { return t.offset + int64(t.held.Len()) }
func (t *tape) from(offset int64) string { return t.held.String()[offset-t.offset:] }

func (t *tape) fetch(buffer []byte) {
	if t.err == nil {
		var n int
		n, t.err = t.r.Read(buffer)
		limit.Grow(t.end()-t.keep, n)
		t.held.Write(buffer[:n])
	}
}

func (t *tape) trim() {
	if t.keep-t.offset > slack {
		rest := t.from(t.keep)
		t.held.Reset()
		t.held.WriteString(rest)
		t.offset = t.keep
	}
}

// endsInTime looks ahead for the end tag of the element being kept. A tree
// takes many times the memory of its text, so an element that is sure to pass
// the limit is better refused before more of it is built.
func (t *tape) endsInTime() bool {
	start := t.from(t.keep)
	nameEnd := strings.IndexAny(start, " \t\r\n>")
	if start[0] != '<' || nameEnd < 0 || strings.ContainsAny(start[:nameEnd], "!?/") {
		return true // not a start tag
	}
	endTag, buffer := "</"+start[1:nameEnd], make([]byte, slack)
	for searched := t.keep; !strings.Contains(t.from(searched), endTag) && t.err == nil; t.fetch(buffer) {
		searched = t.end() - int64(len(endTag))
		if searched-t.keep > limit.RecordBytes {
			return false
		}
	}
	return true
}

func (t *tape) keepFrom(offset int64) { t.keep, t.vetted = offset, false }

func (t *tape) between(start, end int64) string {
	if start < t.keep {
		return ""
	}
	return t.from(start)[:end-start]
}

// A token or text of this size is rare enough to be worth a second look.
const longToken = 64 << 10

// tokenGuard stops one endless token, which the decoder gathers before any
// limit on records or nodes can see it.
type tokenGuard struct {
	r       io.Reader
	builder *builder

	start      int64 // of the token
	read       int
	attributes int
}

func (g *tokenGuard) begin(offset int64) { g.start, g.read, g.attributes = offset, 0, 0 }

func (g *tokenGuard) Read(p []byte) (int, error) {
	n, err := g.r.Read(p)
	limit.Grow(int64(g.read), n)
	g.read += n
	switch {
	case g.read < longToken:
	case g.read > limit.RecordBytes+slack:
		return 0, limit.ErrRecordBytes
	case g.crowdsTheTree():
		return 0, limit.ErrNodes
	case g.builder.mostNodes > 0 && g.inStartTag():
		// The decoder holds each attribute too, so they count twice.
		g.attributes += bytes.Count(p[:n], []byte("="))
		if g.attributes > g.builder.mostNodes/2 {
			return 0, limit.ErrNodes
		}
		g.builder.turn.Take()
	}
	return n, err
}

// crowdsTheTree reports whether a document that is held whole has too little
// memory left for the decoder's copies of the token.
func (g *tokenGuard) crowdsTheTree() bool {
	const copies = 3
	b := g.builder
	return b.mostNodes > 0 && b.document.partial == nil && int(b.nodes-b.released)+copies*g.read/nodeBytes > b.mostNodes
}

func (g *tokenGuard) inStartTag() bool {
	opening := g.builder.markup(g.start, g.start+2)
	return strings.HasPrefix(opening, "<") && !strings.ContainsAny(opening, "!?")
}

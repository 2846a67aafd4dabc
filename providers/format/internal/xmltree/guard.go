package xmltree

import (
	"bytes"
	"io"
	"strings"

	"github.com/decant/decant/providers/format/internal/limit"
)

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

package csvfile

import (
	"errors"
	"io"
)

const mostFields = 100_000

var errTooWide = errors.New("a CSV line has more than the limit of 100,000 fields; check `format` and the file's line ends")

// widthGuard stops a line of countless fields, for each of which the parser
// would take some seventy bytes.
type widthGuard struct {
	r          io.Reader
	delimiter  rune
	delimiters int
	quoted     bool
}

func (g *widthGuard) Read(p []byte) (int, error) {
	if g.delimiters >= mostFields {
		return 0, errTooWide
	}
	n, err := g.r.Read(p)
	for i, c := range p[:n] {
		switch {
		case c == '"':
			g.quoted = !g.quoted
		case g.quoted:
		case c == '\n':
			g.delimiters = 0
		case rune(c) == g.delimiter:
			g.delimiters++
			if g.delimiters == mostFields {
				return i, errTooWide
			}
		}
	}
	return n, err
}

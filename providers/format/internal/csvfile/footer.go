package csvfile

import (
	"bufio"
	"bytes"
)

// withoutFooter reads all but the last lines that have content. They are
// dropped before the parser sees them, since a footer need not be valid CSV.
type withoutFooter struct {
	text  *bufio.Reader
	lines int

	held  [][]byte // each is a line with content, and the empty ones after it
	ready []byte
	err   error // that ended the text
}

func (w *withoutFooter) Read(p []byte) (int, error) {
	for len(w.ready) == 0 {
		if w.err != nil {
			return 0, w.err
		}
		var line []byte
		line, w.err = w.text.ReadBytes('\n')
		switch {
		case !isEmptyLine(line):
			w.held = append(w.held, line)
		case len(w.held) == 0:
			w.ready = line
		default:
			last := &w.held[len(w.held)-1]
			*last = append(*last, line...)
		}
		if len(w.held) > w.lines {
			w.ready, w.held[0] = w.held[0], nil
			w.held = w.held[1:]
		}
	}
	n := copy(p, w.ready)
	w.ready = w.ready[n:]
	return n, nil
}

// isEmptyLine also takes the Ctrl-Z with which some programs end a file.
func isEmptyLine(line []byte) bool { return len(bytes.Trim(line, " \r\n\x1a\""+Delimiters)) == 0 }

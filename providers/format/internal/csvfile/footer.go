package csvfile

import (
	"strings"

	"github.com/decant/decant/providers/format/internal/window"
)

// withoutFooter reads all but the last lines that have content. They are
// dropped before the parser sees them, since a footer need not be valid CSV.
type withoutFooter struct {
	in    *window.Window
	lines int

	held    []string // from a line with content on
	filled  int      // how many of those have content
	pending string   // of the line that is being passed on
	err     error    // that ended the text
}

func (w *withoutFooter) Read(p []byte) (int, error) {
	for w.pending == "" {
		switch {
		case len(w.held) > 0 && isEmptyLine(w.held[0]):
			w.release()
		case w.filled > w.lines:
			w.filled--
			w.release()
		case w.err != nil:
			return 0, w.err
		default:
			w.hold()
		}
	}
	n := copy(p, w.pending)
	w.pending = w.pending[n:]
	return n, nil
}

func (w *withoutFooter) hold() {
	var end int
	end, w.err = w.in.LineEnd(0)
	line := w.in.Text[:end]
	w.in.Drop(end)
	w.held = append(w.held, line)
	if !isEmptyLine(line) {
		w.filled++
	}
}

func (w *withoutFooter) release() {
	w.pending, w.held[0] = w.held[0], ""
	w.held = w.held[1:]
}

// isEmptyLine also takes the Ctrl-Z with which some programs end a file.
func isEmptyLine(line string) bool { return strings.TrimLeft(line, " \r\n\x1a\""+Delimiters) == "" }

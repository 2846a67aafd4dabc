package csvfile

import (
	"fmt"
	"strings"

	"github.com/decant/decant/providers/format/internal/window"
)

// withoutFooter reads all but the last lines that have content. They are
// dropped before the parser sees them, since a footer need not be valid CSV.
// Until then they stay in the window, which bounds their size.
type withoutFooter struct {
	in    *window.Window
	lines int

	held []int64 // where the latest lines with content begin
	seen int64   // where the next line begins
	err  error   // that ended the text
}

func (w *withoutFooter) Read(p []byte) (int, error) {
	for w.free() == 0 {
		if w.err != nil {
			return 0, w.err
		}
		w.holdLine()
	}
	n := copy(p, w.in.Text[:w.free()])
	w.in.Drop(n)
	return n, nil
}

// free is how much of the window cannot be part of the footer.
func (w *withoutFooter) free() int {
	if len(w.held) == 0 {
		return int(w.seen - w.in.Offset)
	}
	return int(w.held[0] - w.in.Offset)
}

func (w *withoutFooter) holdLine() {
	start := int(w.seen - w.in.Offset)
	end, err := w.in.LineEnd(start)
	if isSeveralLines(w.in.Text[start:end]) {
		err = fmt.Errorf("the footer of the CSV holds a CR: %w", ErrMixedLineEnds)
	}
	if !isEmptyLine(w.in.Text[start:end]) {
		w.held = append(w.held, w.seen)
	}
	if len(w.held) > w.lines {
		w.held = w.held[1:]
	}
	w.seen, w.err = w.in.Offset+int64(end), err
}

// isEmptyLine also takes the Ctrl-Z with which some programs end a file.
func isEmptyLine(line string) bool { return strings.TrimLeft(line, " \r\n\x1a\""+Delimiters) == "" }

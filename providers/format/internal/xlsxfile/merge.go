package xlsxfile

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/decant/decant/internal/lazy"
)

// A merge is a cell that spans rows.
type merge struct{ column, top, bottom int }

const mostMerges = 1_000_000

var (
	endOfData = lazy.Regexp(`^/([\w.-]+:)?sheetData\s*>`)
	mergeTag  = lazy.Regexp(`^(?:[\w.-]+:)?mergeCell\s[^>]*?\bref\s*=\s*["'](\w+):(\w+)`)
)

// readMerges lists a sheet's merges from the top down. They stand after the rows, which it
// passes without parsing them. On its way it tests the checksum, before any row is used.
func readMerges(file *zip.File) (merges []merge, err error) {
	content, err := file.Open()
	if err != nil {
		return nil, damaged(file.Name, err)
	}
	defer content.Close()
	tags := bufio.NewReaderSize(content, 64<<10)
	for {
		tag, err := tags.ReadSlice('<')
		switch {
		case err == io.EOF: //nolint:errorlint // a reader's wrapped EOF is a failure
			slices.SortFunc(merges, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
			return merges, nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return nil, damaged(file.Name, err)
		case len(merges) > mostMerges:
			return nil, damaged(file.Name, errors.New("it has more than the limit of 1,000,000 cells that span rows"))
		case len(merges) > 0 && bytes.Contains(tag, []byte("sheetData")) && endOfData.Match(tag):
			merges = nil // they were the text of a cell
		case bytes.Contains(tag, []byte("mergeCell")):
			merges = appendMerge(merges, tag)
		}
	}
}

func appendMerge(merges []merge, tag []byte) []merge {
	corners := mergeTag.FindSubmatch(tag)
	if corners == nil {
		return merges
	}
	column, top := parseReference(string(corners[1]))
	_, bottom := parseReference(string(corners[2]))
	if column < 0 || bottom <= top {
		return merges
	}
	return append(merges, merge{column, top, bottom})
}

// grid lays rows out at one width, and repeats a merged cell in each row that it spans.
type grid struct {
	merges []merge // those that begin further down
	cells  []cell  // of the latest row
	until  []int   // for each column, the last row of its latest merge
}

func newGrid(merges []merge, width int) *grid {
	return &grid{merges, make([]cell, width), make([]int, width)}
}

// place makes r the latest row. Rows must come from the top down.
func (g *grid) place(r row) {
	for i := range g.cells {
		if g.until[i] < r.number {
			g.cells[i] = cell{}
		}
	}
	for ; len(g.merges) > 0 && g.merges[0].top <= r.number; g.merges = g.merges[1:] {
		if m := g.merges[0]; m.column < len(g.until) {
			g.until[m.column] = m.bottom
		}
	}
	for _, c := range r.cells {
		if c.column < len(g.cells) && g.cells[c.column].Text == "" { // or a merged cell hides it
			g.cells[c.column] = c
		}
	}
}

func (g *grid) texts(fields []string) []string {
	for _, c := range g.cells {
		fields = append(fields, c.Text)
	}
	return fields
}

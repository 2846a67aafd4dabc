package selector

import (
	"slices"

	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/limit"
)

// A record of a million rows would take a cell for each of their columns. So
// beyond this many cells, a new frame is lazy: it only remembers its value,
// which is matched for as long as a row needs it.
const eagerCells = 100_000

// Lazy frames leave one for each row, and some to spare for other lists.
const mostFrames = 2*limit.Rows + eagerCells

// opened is what it takes to make a frame lazy again.
type opened struct {
	frame, value  int32
	cells, frames int
}

// open gives the frame f of level its cells, if it is lazy.
func (m *Matcher) open(f int32, level *node) opened {
	if !m.frames[f].lazy {
		return opened{}
	}
	lazy := m.frames[f]
	before := opened{frame: f, value: lazy.cells, cells: len(m.cells), frames: len(m.frames)}
	base := m.newCells(level.width)
	m.frames[f].cells, m.frames[f].lazy = base, false
	if lazy.element != nil {
		m.xml(level, base, lazy.element)
	} else {
		m.json(level, base, &jsonscan.Text{S: m.cells[lazy.cells].text}, 0)
	}
	return before
}

func (m *Matcher) close(before opened) {
	if before.frame != none {
		m.cells, m.frames = m.cells[:before.cells], m.frames[:before.frames]
		m.frames[before.frame].cells, m.frames[before.frame].lazy = before.value, true
	}
}

// Forget lets go of the records matched so far, which the memory that is kept
// for the next would otherwise hold on to.
func (m *Matcher) Forget() {
	m.cells, m.frames = slices.Clone(m.cells), slices.Clone(m.frames)
	clear(m.row.Values[:cap(m.row.Values)])
	m.gathered, m.buffer = nil, nil
	clear(m.lastXML)
}

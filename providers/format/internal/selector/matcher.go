package selector

import (
	"slices"

	"github.com/decant/decant/providers/format/internal/jsonpath"
	"github.com/decant/decant/providers/format/internal/jsonscan"
	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/format/internal/xmltree"
	"github.com/decant/decant/providers/schema"
)

// Matcher holds the matches in one record and the levels around it. Its
// memory is used again for each record.
type Matcher struct {
	selector *Selector
	cells    []cell
	frames   []frame
	current  []int32 // each variable's frame
	err      error
	turn     *limit.Turn

	row      Row
	Null     []bool // by table id: the latest record had null at its rows path
	Present  []bool // by table id: the latest record had its rows path, even with nothing in it
	emitted  int
	gathered []cell
	buffer   []byte
	lastXML  map[*node]*selection
	unfolder xmltree.Unfolder
	line     line
}

// cell is a value, or with the kind list the head of a list of frames.
type cell struct {
	text  string
	first int32
	kind  schema.RawKind
	// hollow is set on the list of an XML element that holds no elements at all.
	hollow bool
	isNil  bool // that element is null, by xsi:nil
}

// Kinds of cell beyond those of a Raw.
const (
	token schema.RawKind = 0x80 + iota // JSON, decoded only if it is read
	list
)

type frame struct {
	key      string
	element  *xmltree.Node // of a lazy frame in XML. In JSON, its one cell has its text.
	index    int
	cells    int32
	next     int32
	inObject bool
	lazy     bool
}

// none is the frame in no list. Its cells are always missing.
const none = 0

// NewMatcher returns a matcher for one goroutine. A record of many rows waits for turn.
func (s *Selector) NewMatcher(turn *limit.Turn) *Matcher {
	return &Matcher{
		turn:     turn,
		selector: s,
		frames:   make([]frame, 1, 2),
		current:  make([]int32, s.variables),
		Null:     make([]bool, s.ids),
		Present:  make([]bool, s.ids),
		row:      Row{Values: make([]schema.Raw, s.widest)},
	}
}

// Position is a value's place in its array or object.
type Position = jsonpath.Child

func (m *Matcher) newFrame(width int32, at Position) int32 {
	// One step to the end spares a huge record the copies of growing by quarters.
	if len(m.frames) == cap(m.frames) && len(m.frames) > limit.Rows/4 {
		m.frames = slices.Grow(m.frames, limit.Rows)
	}
	m.frames = append(m.frames, frame{cells: m.newCells(width), index: at.Index, key: at.Key, inObject: at.InObject})
	return int32(len(m.frames) - 1)
}

func (m *Matcher) newCells(n int32) (base int32) {
	base = int32(len(m.cells))
	m.cells = append(m.cells, make([]cell, n)...)
	return base
}

// extend adds a frame of level after last, in the list that belongs to the
// frame whose cells begin at base. It returns none once there are too many.
func (m *Matcher) extend(level *node, base, last int32, at Position) int32 {
	if m.err != nil {
		return none
	}
	if at.Index >= limit.Rows && level.step.JSON.Kind != jsonpath.Filter || len(m.frames) > mostFrames {
		m.err = limit.ErrRows
		return none
	}
	width, lazy := level.width, len(m.cells) > eagerCells
	if lazy {
		m.turn.Take()
		width = 1
		if level.step.XML != nil {
			width = 0
		}
	}
	added := m.newFrame(width, at)
	m.frames[added].lazy = lazy
	if last == none {
		m.cells[base+level.list] = cell{kind: list, first: added}
	} else {
		m.frames[last].next = added
	}
	return added
}

// Spot is a place in the tree of paths, with the frame that its matches go to.
type Spot struct {
	m     *Matcher
	node  *node // nil where no path leads
	frame int32
}

// Enter begins the next value of an outer level, where 0 is the document.
func (m *Matcher) Enter(level int, at Position) Spot {
	root := m.selector.outer[level].node
	m.current[level] = m.newFrame(root.width, at)
	return Spot{m, root, m.current[level]}
}

// Leave forgets the value that Enter began, and everything matched since.
func (s Spot) Leave() {
	s.m.cells = s.m.cells[:s.m.frames[s.frame].cells]
	s.m.frames = s.m.frames[:s.frame]
}

func (s Spot) base() int32 { return s.m.frames[s.frame].cells }

// Idle reports whether no path leads to s.
func (s Spot) Idle() bool { return s.node == nil || s.node.idle() }

// Wanted reports whether a field is the value at s itself.
func (s Spot) Wanted() bool { return s.node != nil && s.node.wanted }

// WantsMembers reports whether the paths through s all go on by name.
func (s Spot) WantsMembers() bool { return len(s.node.names) > 0 && len(s.node.others) == 0 }

// Set gives the value at s itself.
func (s Spot) Set(value schema.Raw) {
	s.m.cells[s.base()+s.node.cell] = cell{kind: value.Kind, text: value.Text}
}

// Member returns the spot of one member of the object at s.
func (s Spot) Member(name string) Spot {
	if s.node != nil {
		s.node = s.node.named(name)
	}
	return s
}

// NeedsWhole returns a path that cannot be matched one named member at a time, or "".
func (s Spot) NeedsWhole() string {
	switch {
	case s.Wanted():
		return s.node.path
	case s.node != nil && len(s.node.others) > 0:
		return s.node.others[0].path
	}
	return ""
}

// Found returns a path through s that has matched something other than null, or "".
func (s Spot) Found() string {
	if s.node == nil {
		return ""
	}
	cells := s.m.cells[s.base():]
	if c := cells[s.node.cell]; s.node.wanted && c.kind != schema.Missing && c.text != "null" {
		return s.node.path
	}
	for _, child := range slices.Concat(s.node.others, s.node.names) {
		if child.step.Many() {
			if cells[child.list].kind == list {
				return child.path
			}
		} else if path := (Spot{s.m, child, s.frame}).Found(); path != "" {
			return path
		}
	}
	return ""
}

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
	m.gathered, m.buffer, m.unfolder = nil, nil, xmltree.Unfolder{}
	clear(m.lastXML)
}

// Reset readies m for another document, and lets go of the last. It reports
// false if m has grown too large to be worth keeping.
func (m *Matcher) Reset() bool {
	const most = 4096
	if max(cap(m.cells), cap(m.frames), cap(m.gathered), cap(m.buffer)) > most {
		return false
	}
	clear(m.cells[:cap(m.cells)])
	clear(m.frames[:cap(m.frames)])
	clear(m.gathered[:cap(m.gathered)])
	clear(m.row.Values[:cap(m.row.Values)])
	clear(m.current)
	clear(m.lastXML)
	m.row.Key, m.row.OuterKey = schema.Raw{}, schema.Raw{}
	m.cells, m.frames, m.err = m.cells[:0], m.frames[:1], nil
	m.unfolder, m.line = xmltree.Unfolder{}, line{}
	return true
}

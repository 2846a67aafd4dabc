package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"github.com/decant/decant/cmd/internal/flow"
)

// The measures of a diagram, in pixels. Its labels are monospaced, so their width is known.
const (
	cellWidth   = 7.3
	boxPadding  = 12
	boxHeight   = 26
	rowHeight   = 38
	gutter      = 44
	margin      = 6
	labelsWidth = 36 // in cells
)

// diagram draws sources that depend on each other, with their tables, from left to right.
type diagram struct {
	Width, Height int
	Boxes         []*box
	// Before and Fills are SVG paths: the arrows to sources and to tables.
	Before, Fills string
	sources       int
}

type box struct {
	flow.Node
	Label, Title, Link, Class string
	X, Y, Width               int

	from, children []*box
	column         int
	group          *box // one of its diagram; following these ends at the same box for all
}

func (b *box) root() *box {
	for b.group != b {
		b.group, b = b.group.group, b.group
	}
	return b
}

// diagrams lays out nodes, those with the most sources first. An arrow from outside nodes is left out.
func (b *builder) diagrams(nodes []flow.Node) []*diagram {
	boxes := b.connect(nodes)
	var all []*diagram
	byRoot := map[*box]*diagram{}
	for _, next := range boxes {
		d := byRoot[next.root()]
		if d == nil {
			d = &diagram{}
			all, byRoot[next.root()] = append(all, d), d
		}
		d.Boxes = append(d.Boxes, next)
		if next.IsSource() {
			d.sources++
		}
	}
	for _, d := range all {
		d.placeColumns()
		d.placeRows()
		d.drawArrows()
	}
	slices.SortStableFunc(all, func(a, b *diagram) int { return cmp.Compare(b.sources, a.sources) })
	return all
}

// connect makes each box a child of the last to load of those before it, one column further right.
func (b *builder) connect(nodes []flow.Node) (boxes []*box) {
	byAddress := map[string]*box{}
	for _, node := range nodes {
		next := b.box(node)
		for _, address := range node.From {
			if first := byAddress[address]; first != nil {
				next.from = append(next.from, first)
				first.root().group = next.root()
			}
		}
		if len(next.from) > 0 {
			parent := slices.MaxFunc(next.from, func(a, b *box) int { return cmp.Compare(a.column, b.column) })
			parent.children, next.column = append(parent.children, next), parent.column+1
		}
		boxes, byAddress[node.Address] = append(boxes, next), next
	}
	return boxes
}

func (b *builder) box(node flow.Node) *box {
	name := b.Console.Inline(node.Address)
	next := &box{Node: node, Label: name, Link: b.anchors[node.Address], Class: "table", Title: name + ": " + node.Role}
	if node.IsSource() {
		condition := b.conditions[node.Address]
		next.Class, next.Title = "source "+tone(condition), name+": "+condition.Words()
	}
	if excess := ansi.StringWidth(name) - labelsWidth; excess > 0 { // names in modules begin alike
		next.Label = ansi.TruncateLeft(name, excess+1, "…")
	}
	next.group = next
	return next
}

func (d *diagram) placeColumns() {
	var widths []int
	for _, b := range d.Boxes {
		if b.column == len(widths) {
			widths = append(widths, 0)
		}
		widths[b.column] = max(widths[b.column], int(cellWidth*float64(ansi.StringWidth(b.Label)))+2*boxPadding)
	}
	lefts := []int{margin}
	for i, width := range widths {
		lefts = append(lefts, lefts[i]+width+gutter)
	}
	for _, b := range d.Boxes {
		b.X, b.Width = lefts[b.column], widths[b.column]
	}
	d.Width = lefts[len(widths)] - gutter + margin
}

// placeRows puts a box beside its first child, and gives each box without children a row of its own.
func (d *diagram) placeRows() {
	y := margin
	var place func(*box)
	place = func(b *box) {
		b.Y = y
		for _, child := range b.children {
			place(child)
		}
		if len(b.children) == 0 {
			y += rowHeight
		}
	}
	for _, b := range d.Boxes {
		if b.column == 0 {
			place(b)
		}
	}
	d.Height = y - rowHeight + boxHeight + margin + 1
}

func (d *diagram) drawArrows() {
	var before, fills []byte
	for _, to := range d.Boxes {
		for _, from := range to.from {
			if to.IsSource() {
				before = append(before, arrow(from, to)...)
			} else {
				fills = append(fills, arrow(from, to)...)
			}
		}
	}
	d.Before, d.Fills = string(before), string(fills)
}

// arrow bends only in the gutters, and passes other columns between two rows, so that it crosses no box.
func arrow(from, to *box) string {
	const head = 6
	x, y := from.X+from.Width, from.Y+boxHeight/2
	d := fmt.Sprintf("M%d %d", x, y)
	bend := func(width, toY int) {
		d += fmt.Sprintf("c%d 0 %[1]d %d %d %[2]d", width/2, toY-y, width)
		y = toY
	}
	if to.column > from.column+1 {
		bend(gutter, to.Y-(rowHeight-boxHeight)/2)
		d += fmt.Sprintf("H%d", to.X-gutter)
	}
	bend(gutter-head-2, to.Y+boxHeight/2)
	return d + fmt.Sprintf("h%dm-4-4l4 4-4 4", head)
}

package xmltree

import (
	"strings"
	"sync"

	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/schema"
)

// A tree takes some fifteen times the memory of its text. In a larger document
// than this, records are folded: kept as text, and parsed again when read.
const largestTree = 8 << 20

// fold is what it takes to parse a record again.
type fold struct {
	scope string       // the start tags around it that declare namespaces
	root  func() *Node // set if it is the root, which every path would unfold for itself
}

// Whole is a document that has been read to its end.
type Whole struct {
	Document  *Node
	Complaint string // what an error element near the root says
	Bytes     int64  // about how much memory it takes, with its largest record unfolded
}

// Budget bounds a tree. Passing it is limit.ErrNodes.
type Budget struct {
	Nodes    int  // 0 is no limit. The text counts too, as the nodes that it takes the place of.
	Unfolded bool // count the nodes of all records, rather than of one at a time
}

const nodeBytes = 160

// Parse reads a whole document, which is UTF-8 whatever it declares.
func Parse(text string, records *Path, budget Budget) (Whole, error) {
	b := newTextBuilder(text)
	if budget.Nodes > 0 {
		b.mostNodes = max(1, budget.Nodes-max(0, len(text)-largestTree)/nodeBytes)
	}
	b.records, _ = records.pattern() // records that their tags do not give away stay in the tree
	return b.parse(len(text) > largestTree, budget)
}

func newTextBuilder(text string) *builder {
	b := newBuilder(strings.NewReader(text), func(start, end int64) string { return text[start:end] })
	b.document.text = text
	return b
}

func (b *builder) parse(folds bool, budget Budget) (Whole, error) {
	text := b.document.text
	around := []*fold{{}} // for the records in the document, and in each open element outside them
	var record *Node
	var beforeContent uint32
	for {
		element, started, err := b.next()
		outer := around[len(around)-1]
		switch {
		case element == nil:
			return Whole{b.document, b.Complaint(), int64(len(text)) + int64(b.peak)*nodeBytes}, err
		case !folds:
		case element == record:
			record = nil
			if element.hasElements {
				element.first, element.last, element.fold = nil, nil, outer
				if !budget.Unfolded {
					b.released += b.nodes - beforeContent
				}
				if element.parent == b.document {
					element.fold.root = sync.OnceValue(element.unfold)
				}
			}
		case record != nil:
			if !started {
				element.parent.first, element.parent.last = nil, nil
			}
		case !started:
			around = around[:len(around)-1]
		case b.records.isRecord(b.innermost().states):
			record, beforeContent = element, b.nodes
		default:
			inner := outer
			if tag := text[b.innermost().start:b.decoder.InputOffset()]; strings.Contains(tag, "xmlns") {
				inner = &fold{scope: outer.scope + tag}
			}
			around = append(around, inner)
		}
	}
}

// Unfolded returns n with its content. For a folded record that is a copy, to
// which the tree does not lead, so it is soon freed.
func (n *Node) Unfolded() *Node {
	switch {
	case n.fold == nil:
		return n
	case n.fold.root != nil:
		return n.fold.root()
	}
	return n.unfold()
}

func (n *Node) unfold() *Node {
	b := newTextBuilder(n.fold.scope + n.text)
	for b.decoder.InputOffset() < int64(len(n.fold.scope)) {
		_, _, _ = b.next() // all of this text has been parsed before
	}
	b.nodes = n.order - 1
	copied, _, _ := b.next()
	for element := (*Node)(nil); element != copied; {
		element, _, _ = b.next()
	}
	copied.parent, copied.prev, copied.next = n.parent, n.prev, n.next
	return copied
}

// Tree returns the root element, with all that precedes a mistake or the end of text.
func Tree(text string) tree.Node {
	root, _ := newTextBuilder(text).nextTree()
	return root
}

// nextTree reads the next child of the open element, if it has one more.
func (b *builder) nextTree() (tree.Node, bool) {
	element, started, err := b.next()
	if !started || err != nil {
		return tree.Node{}, false
	}
	defer element.detach() // so that its parent holds only its own text
	n, from := tree.Node{Name: element.Name.Local}, b.decoder.InputOffset()
	for a := element.firstAttribute(); a != nil; a = a.nextAttribute {
		if !strings.HasSuffix(a.Name.Space, "/XMLSchema-instance") {
			n.Members = append(n.Members, tree.Node{Name: "@" + a.Name.Local, Value: schema.Raw{Kind: schema.Text, Text: a.text}})
			n.Size += len(a.Name.Local) + len(a.text)
		}
	}
	for child, more := b.nextTree(); more; child, more = b.nextTree() {
		if b.depth() <= tree.MaxDepth {
			n.Members = append(n.Members, child)
		}
	}
	n.Value = schema.Raw{Kind: schema.Text, Text: strings.TrimSpace(element.innerText())}
	n.Size += int(b.decoder.InputOffset() - from)
	if len(n.Members) > 0 {
		n.Kind = tree.Object
	}
	return n, true
}

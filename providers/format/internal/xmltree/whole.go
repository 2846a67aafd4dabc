package xmltree

import (
	"strings"
	"sync"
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
}

// Parse reads a whole document, which is UTF-8 whatever it declares.
func Parse(text string, records *Path) (Whole, error) {
	b := newTextBuilder(text)
	b.listener.records, _ = records.pattern() // records that their tags do not give away stay in the tree
	if len(text) > largestTree {
		return b.parse(b.listener.records)
	}
	return b.parse(nil)
}

func newTextBuilder(text string) *builder {
	b := newBuilder(strings.NewReader(text), func(start, end int64) string { return text[start:end] })
	b.document.text = text
	return b
}

func (b *builder) parse(toFold *pattern) (Whole, error) {
	type level struct {
		states states
		fold   *fold
	}
	text := b.document.text
	around := []level{{1, &fold{}}}
	var record *Node
	for {
		element, started, err := b.next()
		outer := around[len(around)-1]
		switch {
		case element == nil:
			return Whole{b.document, b.Complaint()}, err
		case toFold == nil:
		case element == record:
			if record = nil; element.hasElements {
				element.first, element.last, element.fold = nil, nil, outer.fold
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
		default:
			inner := level{toFold.enter(outer.states, element), outer.fold}
			if toFold.isRecord(inner.states) {
				record = element
				continue
			}
			if tag := text[b.starts[len(b.starts)-1]:b.decoder.InputOffset()]; strings.Contains(tag, "xmlns") {
				inner.fold = &fold{scope: outer.fold.scope + tag}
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

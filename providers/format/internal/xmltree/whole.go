package xmltree

import (
	"strings"
	"sync"

	"github.com/decant/decant/providers/format/internal/window"
)

// A tree takes some fifteen times the memory of its text. In a larger document
// than this, records are folded: kept as text, and parsed again when read.
const largestTree = 8 << 20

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
	b := newBuilder(window.Of(text))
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
				b.spare.putContent(element)
				element.fold = outer
				if !budget.Unfolded {
					b.released += b.nodes - beforeContent
				}
				if element.parent == b.document {
					element.fold.root = sync.OnceValue(func() *Node { return new(Unfolder).parse(element) })
				}
			}
		case record != nil:
			if !started {
				b.spare.putContent(element.parent)
			}
		case !started:
			around = around[:len(around)-1]
		case b.records.isRecord(b.innermost().states):
			record, beforeContent = element, b.nodes
		default:
			inner := outer
			if tag := b.since(b.innermost().start); strings.Contains(tag, "xmlns") {
				inner = &fold{scope: outer.scope + tag}
			}
			around = append(around, inner)
		}
	}
}

package xmltree

import (
	"strings"

	"github.com/decant/decant/internal/tree"
	"github.com/decant/decant/providers/schema"
)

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
	n, from := tree.Node{Name: element.Name.Local}, b.offset()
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
	n.Size += int(b.offset() - from)
	if len(n.Members) > 0 {
		n.Kind = tree.Object
	}
	return n, true
}

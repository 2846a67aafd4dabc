// Package xmltree reads XML into a tree, whole or one record at a time, and
// follows XPath through it. It resolves no DTD and no external entity.
package xmltree

import (
	"encoding/xml"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/schema"
)

// Node is the document, an element, an attribute, a text, or the result of an XPath function.
type Node struct {
	Name xml.Name

	kind xpath.NodeType
	// text is an attribute's or text's value, and an element's or document's markup.
	text                            string
	parent, first, last, prev, next *Node
	// nextAttribute leads from an element through its attributes. A slice would make every node larger.
	nextAttribute *Node
	// partial is set on what a stream holds only part of.
	partial *partial
	fold    *fold // set on a record that is held as text

	order       uint32         // rises in document order
	computed    schema.RawKind // of a function's result
	hasElements bool
}

const schemaInstance = "http://www.w3.org/2001/XMLSchema-instance"

func (n *Node) firstAttribute() *Node {
	if n.kind == xpath.AttributeNode {
		return nil
	}
	return n.nextAttribute
}

// isPartial reports whether paths must not take what n holds for all of its content.
func (n *Node) isPartial() bool { return n.partial != nil && !n.partial.stream.answering }

// Markup is the element as it was written.
func (n *Node) Markup() string { return n.text }

// ID tells n from the other nodes of its document, even from one that had its memory before.
func (n *Node) ID() uint32 { return n.order }

// ParentID identifies the element or document that holds n, if any does.
func (n *Node) ParentID() uint32 {
	if n.parent == nil {
		return 0
	}
	return n.parent.order
}

// IsRoot reports whether n is the root element.
func (n *Node) IsRoot() bool { return n.parent != nil && n.parent.kind == xpath.RootNode }

// IsHollow reports whether n holds no elements.
func (n *Node) IsHollow() bool { return !n.hasElements }

// Value is an element's text or, if it holds elements, its markup.
func (n *Node) Value() (schema.Raw, error) {
	switch {
	case n.isPartial():
		return schema.Raw{}, limit.ErrNeedsWhole
	case n.computed != schema.Missing:
		return schema.Raw{Kind: n.computed, Text: n.text}, nil
	case n.hasElements:
		return schema.Raw{Kind: schema.Nested, Text: n.text}, nil
	}
	for a := n.firstAttribute(); a != nil; a = a.nextAttribute {
		if a.Name == (xml.Name{Space: schemaInstance, Local: "nil"}) && (a.text == "true" || a.text == "1") {
			return schema.Raw{Kind: schema.Null}, nil
		}
	}
	return schema.Raw{Kind: schema.Text, Text: n.innerText()}, nil
}

func (n *Node) innerText() string {
	if n.kind == xpath.TextNode || n.kind == xpath.AttributeNode {
		return n.text
	}
	n = n.Unfolded()
	if n.first != nil && n.first == n.last {
		return n.first.innerText()
	}
	var text strings.Builder
	for child := n.first; child != nil; child = child.next {
		text.WriteString(child.innerText())
	}
	return text.String()
}

// holds reports whether any element directly in n passes test.
func (n *Node) holds(test func(*Node) bool) bool {
	for c := n.first; c != nil; c = c.next {
		if c.kind == xpath.ElementNode && test(c) {
			return true
		}
	}
	return false
}

func (n *Node) add(child *Node) {
	child.parent, child.prev = n, n.last
	if n.last == nil {
		n.first = child
	} else {
		n.last.next = child
	}
	n.last = child
}

func (n *Node) detach() {
	if n.prev == nil {
		n.parent.first = n.next
	} else {
		n.prev.next = n.next
	}
	if n.next == nil {
		n.parent.last = n.prev
	} else {
		n.next.prev = n.prev
	}
	n.prev, n.next = nil, nil
}

// IsFault reports whether the document n is a SOAP fault.
func (n *Node) IsFault() bool {
	for _, name := range []string{"Envelope", "Body", "Fault"} {
		for n = n.first; n != nil && n.Name.Local != name; {
			n = n.next
		}
		if n == nil {
			return false
		}
	}
	return true
}

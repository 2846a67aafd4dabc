package xmltree

import "github.com/antchfx/xpath"

// navigator lets the XPath library move through a tree.
type navigator struct {
	node      *Node
	attribute int   // from 1, when on one of node's attributes
	strayed   *bool // set once a result rests on part of a streamed element
}

func (v *navigator) current() *Node {
	if v.attribute > 0 {
		return &v.node.attributes()[v.attribute-1]
	}
	return v.node
}

func (v *navigator) reads(n *Node) {
	if n != nil && n.partial != nil {
		*v.strayed = true
	}
}

func (v *navigator) NodeType() xpath.NodeType { return v.current().kind }
func (v *navigator) LocalName() string        { return v.current().Name.Local }
func (v *navigator) NamespaceURL() string     { return v.current().Name.Space }

// Prefix is always empty, so that a name without one matches in any namespace.
func (v *navigator) Prefix() string { return "" }

func (v *navigator) Value() string {
	v.reads(v.current())
	return v.current().innerText()
}

func (v *navigator) Copy() xpath.NodeNavigator {
	copied := *v
	return &copied
}

func (v *navigator) MoveTo(other xpath.NodeNavigator) bool {
	target, ok := other.(*navigator)
	if ok {
		*v = *target
	}
	return ok
}

func (v *navigator) MoveToRoot() {
	for v.MoveToParent() {
	}
}

func (v *navigator) MoveToParent() bool {
	if v.attribute > 0 {
		v.attribute = 0
		return true
	}
	return v.move(v.node.parent)
}

func (v *navigator) MoveToNextAttribute() bool {
	if v.attribute == len(v.node.attributes()) {
		return false
	}
	v.attribute++
	return true
}

func (v *navigator) MoveToChild() bool {
	v.reads(v.current())
	return v.attribute == 0 && v.move(v.node.Unfolded().first)
}

func (v *navigator) MoveToFirst() bool {
	v.reads(v.node.parent)
	return v.node.prev != nil && v.move(v.node.parent.first)
}

func (v *navigator) MoveToNext() bool {
	v.reads(v.node.parent)
	return v.move(v.node.next)
}

func (v *navigator) MoveToPrevious() bool {
	v.reads(v.node.parent)
	return v.move(v.node.prev)
}

func (v *navigator) move(to *Node) bool {
	if to == nil || v.attribute > 0 {
		return false
	}
	v.node = to
	return true
}

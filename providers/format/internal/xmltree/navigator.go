package xmltree

import "github.com/antchfx/xpath"

// navigator lets the XPath library move through a tree.
type navigator struct{ node *Node }

// strayed is the panic that ends an evaluation once its result would rest on
// part of a streamed element. The library gives a navigator no way to fail.
type strayed struct{}

func needAllOf(n *Node) {
	if n != nil && n.isPartial() {
		panic(strayed{})
	}
}

// needSiblingsOf takes an attribute for its element.
func needSiblingsOf(n *Node) {
	if n.kind == xpath.AttributeNode {
		n = n.parent
	}
	needAllOf(n.parent)
}

func (v *navigator) NodeType() xpath.NodeType  { return v.node.kind }
func (v *navigator) LocalName() string         { return v.node.Name.Local }
func (v *navigator) NamespaceURL() string      { return v.node.Name.Space }
func (v *navigator) Copy() xpath.NodeNavigator { return &navigator{v.node} }
func (v *navigator) MoveToParent() bool        { return v.move(v.node.parent) }
func (v *navigator) MoveToNextAttribute() bool { return v.move(v.node.nextAttribute) }

// Prefix is always empty, so that a name without one matches in any namespace.
func (v *navigator) Prefix() string { return "" }

func (v *navigator) Value() string {
	needAllOf(v.node)
	return v.node.innerText()
}

func (v *navigator) MoveTo(other xpath.NodeNavigator) bool {
	target, ok := other.(*navigator)
	return ok && v.move(target.node)
}

func (v *navigator) MoveToRoot() {
	for v.MoveToParent() {
	}
}

func (v *navigator) MoveToChild() bool {
	needAllOf(v.node)
	return v.move(v.node.Unfolded().first)
}

func (v *navigator) MoveToFirst() bool {
	needSiblingsOf(v.node)
	return v.node.prev != nil && v.move(v.node.parent.first)
}

func (v *navigator) MoveToNext() bool {
	needSiblingsOf(v.node)
	return v.move(v.node.next)
}

func (v *navigator) MoveToPrevious() bool {
	needSiblingsOf(v.node)
	return v.move(v.node.prev)
}

func (v *navigator) move(to *Node) bool {
	if to != nil {
		v.node = to
	}
	return to != nil
}

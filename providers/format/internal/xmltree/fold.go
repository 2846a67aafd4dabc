package xmltree

import "github.com/decant/decant/providers/format/internal/window"

// fold is what it takes to parse a record again.
type fold struct {
	scope string       // the start tags around it that declare namespaces
	root  func() *Node // set if it is the root, which every path would unfold for itself
}

// Unfolded returns n with its content. For a folded record that is a copy, to
// which the tree does not lead, so it is soon freed.
func (n *Node) Unfolded() *Node {
	if n.fold == nil {
		return n
	}
	return new(Unfolder).Unfold(n)
}

// Unfolder unfolds one record after another in the same memory. Otherwise
// their nodes would have the collector walk the whole tree again and again.
type Unfolder struct {
	builder *builder // inside the scope of fold
	fold    *fold
	latest  *Node
}

// Unfold is n.Unfolded, but a copy is valid only until the next is made.
func (u *Unfolder) Unfold(n *Node) *Node {
	switch {
	case n.fold == nil:
		return n
	case n.fold.root != nil:
		return n.fold.root()
	}
	return u.parse(n)
}

// parse meets no mistake, since all of the text has been parsed before.
func (u *Unfolder) parse(n *Node) *Node {
	if u.fold == n.fold {
		u.builder.spare.put(u.latest)
	} else {
		u.builder, u.fold = newTextBuilder(n.fold.scope), n.fold
		for u.builder.offset() < int64(len(n.fold.scope)) {
			_, _, _ = u.builder.next()
		}
	}
	b := u.builder
	*b.in, b.at, b.nodes = *window.Of(n.text), 0, n.order-1
	b.current.first, b.current.last, b.current.hasElements = nil, nil, false
	u.latest, _, _ = b.next()
	for element := (*Node)(nil); element != u.latest; {
		element, _, _ = b.next()
	}
	u.latest.parent, u.latest.prev, u.latest.next = n.parent, n.prev, n.next
	return u.latest
}

// spareNodes are nodes to which nothing leads any more, for the next record to use.
type spareNodes struct {
	first *Node
	count int
}

func (s *spareNodes) get() *Node {
	n := s.first
	if n == nil {
		return new(Node)
	}
	s.first, n.next = n.next, nil
	s.count--
	return n
}

// put takes n with all that it holds, up to as many nodes as a usual record has.
func (s *spareNodes) put(n *Node) {
	const most = 10_000
	if s.count >= most {
		return
	}
	s.putContent(n)
	for n != nil && s.count < most {
		attribute := n.nextAttribute
		*n = Node{next: s.first}
		s.first, n = n, attribute
		s.count++
	}
}

// putContent leaves n empty.
func (s *spareNodes) putContent(n *Node) {
	for child := n.first; child != nil; {
		next := child.next
		s.put(child)
		child = next
	}
	n.first, n.last = nil, nil
}

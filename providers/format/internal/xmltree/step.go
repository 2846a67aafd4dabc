package xmltree

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/antchfx/xpath"

	"github.com/decant/decant/providers/format/internal/limit"
	"github.com/decant/decant/providers/schema"
)

type stepKind uint8

const (
	child stepKind = iota
	attribute
	parent
	key // a child or, failing that, an attribute
	expression
	pastWrappers
)

// Step is one plain step of a path, or the rest of it as an XPath expression.
type Step struct {
	Text     string
	Flattens bool // it was followed by [*]

	kind     stepKind
	test     nameTest
	compiled *sync.Pool // of *xpath.Expr, which keeps state while it runs
	past     *past
}

// nameTest is met by any name in whichever part is empty.
type nameTest struct{ space, local string }

func (t nameTest) matches(n *Node) bool {
	return n.kind != xpath.TextNode && (t.local == "" || t.local == n.Name.Local) && (t.space == "" || t.space == n.Name.Space)
}

// Select appends what s selects from n.
func (s *Step) Select(to []*Node, n *Node) ([]*Node, error) {
	switch s.kind {
	case parent:
		if n.parent != nil {
			to = append(to, n.parent)
		}
		return to, nil
	case attribute:
		return s.attributes(to, n), nil
	case expression:
		return s.evaluate(to, n)
	case pastWrappers:
		return s.past.selectFrom(to, n)
	}
	if s.kind == key && n.kind == xpath.RootNode && n.last != nil && !s.test.matches(n.last) {
		n = n.last
	}
	if n.partial != nil {
		if err := n.partial.ask(s.test); err != nil {
			return nil, err
		}
	}
	before := len(to)
	for c := n.Unfolded().first; c != nil; c = c.next {
		if s.test.matches(c) {
			to = append(to, c)
		}
	}
	if s.kind == key && len(to) == before {
		return s.attributes(to, n), nil
	}
	return to, nil
}

func (s *Step) attributes(to []*Node, n *Node) []*Node {
	before := len(to)
	for i := range n.attributes() {
		a := &n.attributes()[i]
		if a.Name.Local == s.test.local && a.Name.Space == s.test.space {
			return append(to[:before], a) // type rather than xsi:type
		}
		if s.test.matches(a) {
			to = append(to, a)
		}
	}
	return to
}

func (s *Step) evaluate(to []*Node, n *Node) (found []*Node, err error) {
	defer func() {
		// The library panics at a function's argument of the wrong type.
		if reason := recover(); reason != nil {
			found, err = nil, fmt.Errorf("XPath cannot evaluate it: %v", reason)
		}
	}()
	strayed := false
	start := &navigator{node: n, strayed: &strayed}
	if n.kind == xpath.AttributeNode {
		start.node = n.parent
		for start.MoveToNextAttribute() && start.current() != n {
		}
	}
	compiled := s.compiled.Get().(*xpath.Expr)
	computed := func(kind schema.RawKind, text string) {
		to = append(to, &Node{kind: xpath.TextNode, computed: kind, text: text})
	}
	switch result := compiled.Evaluate(start).(type) {
	case *xpath.NodeIterator:
		before := len(to)
		for result.MoveNext() {
			to = append(to, result.Current().(*navigator).current())
		}
		// The library keeps no order, and can reach a node twice. The
		// difference stays right where a long stream's count wraps around.
		slices.SortFunc(to[before:], func(a, b *Node) int { return int(int32(a.order - b.order)) })
		to = to[:before+len(slices.CompactFunc(to[before:], func(a, b *Node) bool { return a.order == b.order }))]
	case string:
		computed(schema.Text, result)
	case bool:
		computed(schema.Bool, strconv.FormatBool(result))
	case float64:
		if !math.IsNaN(result) && !math.IsInf(result, 0) {
			computed(schema.Number, strconv.FormatFloat(result, 'f', -1, 64))
		}
	case int:
		computed(schema.Number, strconv.Itoa(result))
	}
	s.compiled.Put(compiled)
	if strayed {
		return nil, limit.ErrNeedsWhole
	}
	return to, nil
}

// Select returns what steps lead to from n.
func Select(n *Node, steps []*Step) ([]*Node, error) {
	nodes := []*Node{n}
	for _, step := range steps {
		var next []*Node
		for _, from := range nodes {
			var err error
			next, err = step.Select(next, from)
			if err != nil {
				return nil, err
			}
		}
		nodes = next
	}
	return nodes, nil
}

// Lookup asks for the first value at a path, or for the first that Accept takes.
type Lookup struct {
	*Path
	Accept func(schema.Raw) bool
}

// In answers l from n.
func (l Lookup) In(n *Node) (schema.Raw, error) { return l.follow(n, l.Steps) }

// follow goes depth first, so that it holds only one folded record's content at a time.
func (l Lookup) follow(n *Node, steps []*Step) (schema.Raw, error) {
	if len(steps) == 0 {
		value, err := n.Value()
		if value.Kind == schema.Nested && value.Text == "" {
			value.Text = "<…>" // present, though a stream has dropped its content
		}
		if l.Accept != nil && !l.Accept(value) {
			return schema.Raw{}, err
		}
		return value, err
	}
	nodes, err := steps[0].Select(nil, n)
	if err != nil {
		return schema.Raw{}, err
	}
	for _, next := range nodes {
		if value, err := l.follow(next, steps[1:]); err != nil || value.Kind != schema.Missing {
			return value, err
		}
	}
	return schema.Raw{}, nil
}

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

// Step is one plain step of a path, or the rest of it as an XPath expression.
type Step struct {
	Text     string
	Flattens bool // it was followed by [*]
	// Select appends what the step selects from n.
	Select func(to []*Node, n *Node) ([]*Node, error)

	descent      int // how many levels down a plain step leads
	isExpression bool
}

// nameTest is met by any name in whichever part is empty.
type nameTest struct{ space, local string }

func (t nameTest) matches(n *Node) bool {
	return n.kind != xpath.TextNode && (t.local == "" || t.local == n.Name.Local) && (t.space == "" || t.space == n.Name.Space)
}

func selectParent(to []*Node, n *Node) ([]*Node, error) {
	if n.parent != nil {
		to = append(to, n.parent)
	}
	return to, nil
}

func (t nameTest) selectChildren(to []*Node, n *Node) ([]*Node, error) {
	if n.isPartial() {
		if err := n.partial.ask(t); err != nil {
			return nil, err
		}
	}
	for c := n.Unfolded().first; c != nil; c = c.next {
		if t.matches(c) {
			to = append(to, c)
		}
	}
	return to, nil
}

func (t nameTest) selectAttributes(to []*Node, n *Node) ([]*Node, error) {
	before := len(to)
	for a := n.firstAttribute(); a != nil; a = a.nextAttribute {
		if a.Name.Local == t.local && a.Name.Space == t.space {
			return append(to[:before], a), nil // type rather than xsi:type
		}
		if t.matches(a) {
			to = append(to, a)
		}
	}
	return to, nil
}

// selectKey takes the children or, failing that, the attributes.
func (t nameTest) selectKey(to []*Node, n *Node) ([]*Node, error) {
	if n.kind == xpath.RootNode && n.last != nil && !t.matches(n.last) {
		n = n.last
	}
	found, err := t.selectChildren(to, n)
	if err != nil || len(found) > len(to) {
		return found, err
	}
	return t.selectAttributes(to, n)
}

// An expression is a pool of *xpath.Expr, which keeps state while it runs.
type expression struct{ sync.Pool }

func (e *expression) evaluate(to []*Node, n *Node) (found []*Node, err error) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case strayed:
			err = limit.ErrNeedsWhole
		default: // the library panics at a function's argument of the wrong type
			err = fmt.Errorf("XPath cannot evaluate it: %v", reason)
		}
	}()
	compiled := e.Get().(*xpath.Expr)
	computed := func(kind schema.RawKind, text string) {
		to = append(to, &Node{kind: xpath.TextNode, computed: kind, text: text})
	}
	switch result := compiled.Evaluate(&navigator{n}).(type) {
	case *xpath.NodeIterator:
		before := len(to)
		for result.MoveNext() {
			to = append(to, result.Current().(*navigator).node)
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
	e.Put(compiled)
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

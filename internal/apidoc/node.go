package apidoc

import (
	"fmt"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// A node is a value of JSON or YAML. Its methods take nil, and a node of the wrong sort,
// for one that is empty, so that a mistake in a document spoils only its own part.
type node struct {
	scalar string
	names  []string // of an object's items
	items  []*node
	index  map[string]*node // of a large object, once it is asked
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return n.scalar
}

func (n *node) list() []*node {
	if n == nil || n.names != nil {
		return nil
	}
	return n.items
}

func (n *node) members() iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		for i := 0; n != nil && i < len(n.names); i++ {
			if !yield(n.names[i], n.items[i]) {
				return
			}
		}
	}
}

func (n *node) get(name string) *node {
	const fewMembers = 16
	if n != nil && len(n.names) > fewMembers {
		if n.index == nil {
			n.index = map[string]*node{}
			for other, member := range n.members() {
				n.index[other] = member
			}
		}
		return n.index[name]
	}
	for other, member := range n.members() {
		if other == name {
			return member
		}
	}
	return nil
}

func parseNodes(text string) (*node, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		root, err := fromJSON(decoder)
		if err != nil {
			line := 1 + strings.Count(text[:decoder.InputOffset()], "\n")
			return nil, fmt.Errorf("it is not valid JSON, near line %d: %.200s", line, strings.TrimPrefix(err.Error(), "jsontext: "))
		}
		return root, nil
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, fmt.Errorf("it is not valid YAML: %.200s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	return (&anchors{}).fromYAML(document.Content[0]), nil
}

func fromJSON(decoder *jsontext.Decoder) (*node, error) {
	token, err := decoder.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return nil, err
	}
	opening := token.Kind()
	if opening != '{' && opening != '[' {
		return &node{scalar: token.String()}, nil
	}
	n := &node{}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		if opening == '{' {
			name, err := decoder.ReadToken()
			if err != nil {
				return nil, err
			}
			n.names = append(n.names, name.String())
		}
		item, err := fromJSON(decoder)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	_, err = decoder.ReadToken()
	return n, err
}

// anchors lets aliases share one node, so that they cannot multiply a document's size.
type anchors struct {
	nodes  map[*yaml.Node]*node
	merged int
}

// mostMerged bounds the members that << copies in one document.
const mostMerged = 1 << 20

func (a *anchors) fromYAML(y *yaml.Node) *node {
	if y.Kind == yaml.AliasNode {
		return a.nodes[y.Alias]
	}
	if y.Tag == "!!null" {
		return nil
	}
	n := &node{scalar: y.Value}
	var merged []*node
	for i, child := range y.Content {
		switch {
		case y.Kind != yaml.MappingNode:
			n.items = append(n.items, a.fromYAML(child))
		case i%2 == 0:
		case y.Content[i-1].Tag == "!!merge":
			other := a.fromYAML(child)
			merged = append(append(merged, other), other.list()...)
		default:
			n.names, n.items = append(n.names, y.Content[i-1].Value), append(n.items, a.fromYAML(child))
		}
	}
	a.merge(n, merged)
	// Only now is it known, so that an alias within it is empty, and makes no cycle.
	if y.Anchor != "" {
		if a.nodes == nil {
			a.nodes = map[*yaml.Node]*node{}
		}
		a.nodes[y] = n
	}
	return n
}

// merge adds the members of others that n lacks.
func (a *anchors) merge(n *node, others []*node) {
	if len(others) == 0 {
		return
	}
	has := map[string]bool{}
	for _, name := range n.names {
		has[name] = true
	}
	for _, other := range others {
		for name, member := range other.members() {
			a.merged++
			if a.merged > mostMerged {
				return
			}
			if !has[name] {
				has[name], n.names, n.items = true, append(n.names, name), append(n.items, member)
			}
		}
	}
}

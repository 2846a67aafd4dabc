package tree

import (
	"iter"
	"slices"
)

// A Step goes to the member called Name, or to what a JSONPath Selector selects.
type Step struct{ Name, Selector string }

// The steps that name no member.
var (
	EveryItem   = Step{Selector: "[*]"}
	LastItem    = Step{Selector: "[-1]"}
	EveryMember = Step{Selector: ".*"}
	Outward     = Step{Name: ".."}
)

// Path leads from one node to others.
type Path []Step

// Then returns a longer path, and leaves p as it is.
func (p Path) Then(steps ...Step) Path { return slices.Concat(p, steps) }

// To is Then with the step to one member.
func (p Path) To(name string) Path { return p.Then(Step{Name: name}) }

// Names leaves out the selectors.
func (p Path) Names() []string {
	var names []string
	for _, s := range p {
		if s.Selector == "" {
			names = append(names, s.Name)
		}
	}
	return names
}

// Last returns the last name, if there is one.
func (p Path) Last() string {
	if names := p.Names(); len(names) > 0 {
		return names[len(names)-1]
	}
	return ""
}

// In yields the nodes at p below n. Any selector takes all children.
func (p Path) In(n Node) iter.Seq[Node] {
	return func(yield func(Node) bool) { p.follow(n, yield) }
}

func (p Path) follow(n Node, yield func(Node) bool) bool {
	if len(p) == 0 {
		return yield(n)
	}
	for child := range n.Children() {
		if (p[0].Selector != "" || p[0].Name == child.Name) && !p[1:].follow(child, yield) {
			return false
		}
	}
	return true
}

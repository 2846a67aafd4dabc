package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
)

// A graph evaluates declarations, each once and after those that it needs.
// They say what that is while they are evaluated, by calling need.
type graph struct {
	*report
	// steps has nil for a declaration that is being evaluated, and nothing for one that has been.
	steps     map[address.Address]func()
	pending   []address.Address // in the order added
	trail     []address.Address // begun and not finished, each needed by the one before
	abandoned bool
}

func newGraph(r *report) *graph { return &graph{report: r, steps: map[address.Address]func(){}} }

func (g *graph) add(a address.Address, evaluate func()) {
	g.steps[a] = evaluate
	g.pending = append(g.pending, a)
}

// run evaluates all that was added, in that order unless one needs another first.
func (g *graph) run() (finished bool) {
	for i := 0; i < len(g.pending); i++ { // a step may add more
		g.need(g.pending[i], hcl.Range{})
	}
	return !g.abandoned
}

// abandon leaves all that has not begun unevaluated.
func (g *graph) abandon() { g.abandoned = true }

// need evaluates a declaration now, unless that has been done or there is none.
// It fails if the reference at that place closes a cycle.
func (g *graph) need(a address.Address, at hcl.Range) (ok bool) {
	evaluate, unfinished := g.steps[a]
	if !unfinished {
		return true
	}
	if g.abandoned {
		return false
	}
	if evaluate == nil {
		cycle := each.Map(g.trail[slices.Index(g.trail, a):], address.Address.String)
		g.fail(at, "Cycle", "Each of these needs the next, so none can come first: %s -> %s. Remove one of the references.", strings.Join(cycle, " -> "), a)
		return false
	}
	g.steps[a], g.trail = nil, append(g.trail, a)
	evaluate()
	delete(g.steps, a)
	g.trail = g.trail[:len(g.trail)-1]
	return true
}

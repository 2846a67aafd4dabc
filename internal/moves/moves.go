// Package moves follows addresses through a configuration's moved blocks.
package moves

import (
	"slices"
	"strings"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/hcltext"
)

// Move replaces the beginning of an address. From and To are both whole addresses, both
// module blocks with all their instances (module.crm), or both instances, which end in a dot.
type Move struct{ From, To string }

// Rules is the moves that are written. No two have the same From, or the same To.
type Rules struct{ byFrom, byTo map[string]Move }

// NewRules indexes moves.
func NewRules(moves []Move) Rules {
	r := Rules{map[string]Move{}, map[string]Move{}}
	for _, move := range moves {
		r.byFrom[move.From], r.byTo[move.To] = move, move
	}
	return r
}

// beginnings lists what a Move can have for text, longest first.
func beginnings(text string) []string {
	var all []string
	for _, module := range address.Modules(text) {
		all = append(all, module)
		if strings.HasPrefix(text, module+".") {
			all = append(all, module+".")
		}
	}
	all = append(all, text)
	slices.Reverse(all)
	return slices.Compact(all)
}

// Next takes text one move further. The move that names it most closely counts.
func (r Rules) Next(text string) (next string, by Move, found bool) {
	for _, beginning := range beginnings(text) {
		if move, ok := r.byFrom[beginning]; ok {
			return move.To + text[len(beginning):], move, true
		}
	}
	return "", Move{}, false
}

// Formers lists the addresses that lead to text.
func (r Rules) Formers(text string) []string { return r.formers(text, nil) }

// formers takes each move once on a way, as one out of a nested module would fit again and again.
func (r Rules) formers(text string, taken []Move) (all []string) {
	for _, beginning := range beginnings(text) {
		move, ok := r.byTo[beginning]
		if !ok || slices.Contains(taken, move) {
			continue
		}
		former := move.From + text[len(beginning):]
		if _, by, _ := r.Next(former); by == move {
			all = append(append(all, former), r.formers(former, append(slices.Clip(taken), move))...)
		}
	}
	return all
}

// Set says where the declarations of a configuration have been. The nil Set has no moves.
type Set struct {
	current map[string]string
	formers map[string][]string
}

// NewSet returns an empty Set.
func NewSet() *Set { return &Set{map[string]string{}, map[string][]string{}} }

// Add notes that the declaration at current was at former, unless another was.
func (s *Set) Add(former, current string) {
	if _, taken := s.current[former]; !taken {
		s.current[former], s.formers[current] = current, append(s.formers[current], former)
	}
}

// Current is the address of what was at text, which is text itself unless that has moved.
func (s *Set) Current(text string) string {
	if s == nil || s.current[text] == "" {
		return text
	}
	return s.current[text]
}

// Formers lists the addresses that a declaration has had.
func (s *Set) Formers(current string) []string {
	if s == nil {
		return nil
	}
	return s.formers[current]
}

// Block is the moved block for two addresses, as a message suggests it.
func Block(from, to string) string {
	return "moved {\n  from = " + reference(from) + "\n  to   = " + reference(to) + "\n}"
}

// reference writes an address as HCL, where a table's label may need brackets.
func reference(text string) string {
	a, ok := address.Parse(text)
	if !ok {
		return hcltext.EscapeMarkers(text)
	}
	return hcltext.Reference(hcltext.EscapeMarkers(strings.TrimSuffix(text, "."+a.Name)), a.Name)
}

package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/moves"
)

// This file checks the moved blocks of all modules together, and finds where each declaration has been.

func (s *shared) readMoves() {
	var blocks []*movedBlock
	byFrom, byTo := map[string]*movedBlock{}, map[string]*movedBlock{}
	for _, l := range append([]*loader{s.root}, s.allInstances...) {
		for _, syntax := range l.blocks["moved"] {
			switch m := l.readMoved(syntax); {
			case m == nil:
			case byFrom[m.From] != nil:
				m.fail(m.at("from"), "Two moves from one address", "The block at %s moves %s too. Its rows and cursors can go to only one place: remove one of the blocks.",
					where(byFrom[m.From].syntax.DefRange()), m.from.in(l.module))
			case byTo[m.To] != nil:
				m.fail(m.at("to"), "Two moves to one address", "The block at %s moves something to %s too. If one thing has moved twice, write a chain: from its first address to its second, and from there to this one.",
					where(byTo[m.To].syntax.DefRange()), m.to.in(l.module))
			default:
				byFrom[m.From], byTo[m.To], blocks = m, m, append(blocks, m)
			}
		}
	}
	if len(blocks) == 0 {
		return
	}
	rules := moves.NewRules(each.Map(blocks, func(m *movedBlock) moves.Move { return m.Move }))
	for _, m := range blocks {
		m.check(rules)
	}
	if !s.failed() && !s.ValidateOnly {
		s.traceMoves(rules)
	}
}

func (m *movedBlock) check(rules moves.Rules) {
	from, to := m.from.in(m.module), m.to.in(m.module)
	trail, taken := []string{m.From, m.To}, []moves.Move{m.Move}
	for {
		next, by, found := rules.Next(trail[len(trail)-1])
		if !found || slices.Contains(taken, by) {
			break
		}
		trail, taken = append(trail, next), append(taken, by)
	}
	if slices.Contains(trail[1:], m.From) {
		if slices.Min(trail) == m.From { // one block of the cycle tells of it
			trail = each.Map(trail, func(text string) string { return strings.TrimSuffix(text, ".") })
			m.fail(m.syntax.DefRange(), "Cycle of moves", "These moves lead back to where they began: %s. To undo a move, keep only the block that leads back.", strings.Join(trail, " -> "))
		}
		return
	}
	if declared, _, _ := m.find(m.from); declared {
		m.fail(m.at("from"), "Moved block still declared", "%s is still in the configuration, so it cannot have moved to %s. Delete its block, or this one.", from, to)
	}
	if declared, sure, hint := m.find(m.to); !declared && sure && len(taken) == 1 {
		m.fail(m.at("to"), "Move to nothing", "%s is not in the configuration.%s If it is gone for good, delete this block.", to, hint)
	}
}

// traceMoves gives the sources, tables and auths their former addresses.
func (s *shared) traceMoves(rules moves.Rules) {
	set := moves.NewSet()
	s.config.Moves = set
	trace := func(current address.Address, formers []string) {
		for _, former := range formers {
			if !s.declares(former) {
				set.Add(former, current.String())
			}
		}
	}
	var declared []address.Address
	for _, source := range s.allSources {
		declared = append(declared, source.address())
	}
	for _, t := range s.allTables {
		declared = append(declared, t.address())
	}
	for _, spec := range s.config.Auths {
		declared = append(declared, spec.Module.Address(address.Auth, spec.Label))
	}
	for _, current := range declared {
		trace(current, rules.Formers(current.String()))
	}
	for former, heirs := range s.followers(rules) {
		if len(heirs) == 1 {
			trace(heirs[0], []string{former})
		}
	}
	for _, t := range s.allTables {
		for suffix, implied := range map[string]*tableBlock{rejectsSuffix: t.ownRejects, historySuffix: t.ownHistory} {
			if implied != nil {
				trace(implied.address(), rules.Formers(implied.Address()))
				trace(implied.address(), each.Map(set.Formers(t.Address()), func(former string) string { return former + suffix }))
			}
		}
	}
	for _, spec := range s.config.Auths {
		*spec.MovedFrom = set.Formers(spec.Address()) // its tenants share the pointer
	}
}

// followers finds the tables and auths that have come into a module with their source, under the labels
// that they had. It gives, by former address, all that could have been there.
func (s *shared) followers(rules moves.Rules) map[string][]address.Address {
	heirs, likeliest := map[string][]address.Address{}, map[string][]address.Address{}
	for _, source := range s.allSources {
		members := each.Map(source.tableBlocks, func(t *tableBlock) address.Address { return t.address() })
		if source.auth != nil {
			members = append(members, source.auth.Module.Address(address.Auth, source.auth.Label))
		}
		for _, text := range rules.Formers(source.Address()) {
			was, _ := address.Parse(text)
			for _, member := range members {
				if member.Module != source.module || member.Module == was.Module {
					continue
				}
				beside := was.Module.Address(member.Kind, member.Name).String()
				for _, former := range append(rules.Formers(beside), beside) {
					if !slices.Contains(heirs[former], member) && !s.hasOwnMove(rules, beside) {
						heirs[former] = append(heirs[former], member)
						if member.Kind == address.Table && was.Name == source.Label {
							likeliest[former] = append(likeliest[former], member)
						}
					}
				}
			}
		}
	}
	// Where copies of one connector become its instances, a table goes with the source that has kept its label.
	maps.Copy(heirs, likeliest)
	return heirs
}

// hasOwnMove reports whether something stays where it is, or is moved by a block.
func (s *shared) hasOwnMove(rules moves.Rules, text string) bool {
	_, by, _ := rules.Next(text)
	return by.From == text || s.declares(text)
}

func (s *shared) declares(text string) bool {
	a, _ := address.Parse(text)
	l := s.loaders[a.Module]
	return l != nil && l.hasBlock(a.Kind, a.Name)
}

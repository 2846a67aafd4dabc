package planning

import (
	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/project"
)

// demand asks at once, and before anything is opened, for all the values that the work uses.
// A plan calls no API, so only a run that loads needs the values of auth blocks.
func (p *Work) demand(applies bool) error {
	use := config.Use{Sources: p.selection.Sources, Everything: p.selection.mayDrop()}
	for _, source := range p.selection.Sources {
		use.Tables = append(use.Tables, project.Tables(source)...)
		if p.queriesControl(source) {
			use.Databases = append(use.Databases, source.Control.Database)
		}
		if applies && p.loads(source) {
			use.SignIns = append(use.SignIns, source)
		}
	}
	for _, declared := range p.Config.Databases {
		if p.touches(declared) {
			use.Databases = append(use.Databases, declared)
		}
	}
	return p.Config.Demand(use)
}

// mayDrop reports whether the plan covers addresses that no block declares.
func (s *Selection) mayDrop() bool {
	for target := range s.targets {
		if !s.addresses[target] {
			return true
		}
	}
	return s.isWhole || len(s.formerHistories) > 0
}

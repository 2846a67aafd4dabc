package stored

import (
	"github.com/bmatcuk/doublestar/v4"

	"github.com/decant/decant/internal/glob"
	"github.com/decant/decant/providers"
)

// Matches gathers the files that a pattern means, for a Store that can only list names by their beginning.
type Matches struct {
	Pattern string

	named, matched []providers.File
}

// Add keeps a listed file if the pattern may mean it.
func (m *Matches) Add(file providers.File) {
	if file.Name == m.Pattern && glob.MayBeName(m.Pattern) {
		m.named = append(m.named, file)
	} else if doublestar.MatchUnvalidated(m.Pattern, file.Name) {
		m.matched = append(m.matched, file)
	}
}

// Files is the one that has the pattern as its very name, or else all that match it.
func (m *Matches) Files() []providers.File {
	if len(m.named) > 0 {
		return m.named
	}
	return m.matched
}

package running

import (
	"math/big"

	"github.com/decant/decant/config"
)

// ancestry has, for each source, a bit for every source that it waits for, directly or through others.
type ancestry struct {
	number    map[string]int // by address
	ancestors []big.Int
}

// newAncestry takes sources in the order of their dependencies.
func newAncestry(sources []*config.Source) ancestry {
	a := ancestry{number: map[string]int{}, ancestors: make([]big.Int, len(sources))}
	for i, source := range sources {
		a.number[source.Address()] = i
		own := &a.ancestors[i]
		for _, first := range source.DependsOn {
			j := a.number[first.Address()]
			own.Or(own, &a.ancestors[j])
			own.SetBit(own, j, 1)
		}
	}
	return a
}

// follows reports whether source waits for first.
func (a ancestry) follows(source, first *config.Source) bool {
	return len(source.DependsOn) > 0 && a.ancestors[a.number[source.Address()]].Bit(a.number[first.Address()]) == 1
}

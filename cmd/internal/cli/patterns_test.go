package cli

import (
	"testing"

	"github.com/decant/decant/internal/lazy"
)

// This package imports all the others, so it has their patterns too.
func TestEveryPatternCompiles(t *testing.T) {
	if len(lazy.Patterns) == 0 {
		t.Fatal("there are no patterns")
	}
	for _, pattern := range lazy.Patterns {
		pattern.Compiled()
	}
}

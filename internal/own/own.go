// Package own holds the arguments of a kind for which providers.Pagination and
// providers.Auth have no field.
package own

import "time"

// Arguments are held by pointer, which keeps those structs comparable.
type Arguments struct {
	Text     map[string]string
	Flag     map[string]bool
	Integer  map[string]int
	Duration map[string]time.Duration
}

package sqlrun

import (
	"context"
	"fmt"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file has what reading the run log needs beyond Query.

// First limits a query, given without its SELECT, to its first rows.
func (d Dialect) First(rows int, query string) string { return d.first(rows, query) }

// FindsLock reports whether a query for the holder of a lock has a row.
func (r *Runner) FindsLock(ctx context.Context, query string) (found bool, err error) {
	err = r.Query(ctx, providers.Statement{SQL: query}, func([]string) error { return nil }, func([]schema.Raw) error {
		found = true
		return nil
	})
	if err != nil {
		return false, fmt.Errorf("cannot tell whether an apply is running: %w", err)
	}
	return found, nil
}

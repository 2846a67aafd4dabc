// Package reconcile plans and applies the schema changes of one database.
package reconcile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/engine/internal/diff"
	"github.com/decant/decant/providers"
)

// Result is the plan for one database.
type Result struct {
	// Its Tables have an entry for every table in scope, changed or not. Data loss
	// is a hazard there, not an error: consent is the caller's to check.
	// Its Applied takes the place of Input.Remembered once the plan is applied.
	diff.Plan
	// Script is the DDL for a DBA to run; empty without changes, or with errors.
	Script string
	// Fingerprint changes with the live definition of the tables in scope,
	// and not with their rows.
	Fingerprint string
	// Snapshot is empty when there are no tables in scope.
	Snapshot *providers.Snapshot
}

// Plan reads the database and writes nothing.
func Plan(ctx context.Context, db providers.Database, in diff.Input) (*Result, error) {
	snapshot := &providers.Snapshot{}
	if names := in.Names(); len(names) > 0 {
		var err error
		snapshot, err = db.Inspect(ctx, names)
		if err != nil {
			return nil, fmt.Errorf("reading the catalog: %w", err)
		}
	}
	rows := &prober{Database: db, ctx: ctx}
	plan := diff.Compare(in, snapshot, rows)
	if rows.err != nil {
		return nil, rows.err
	}
	result := &Result{Plan: plan, Fingerprint: fingerprint(snapshot), Snapshot: snapshot}
	if result.refusal() == nil && result.migrates() {
		result.Script = db.Script(plan.Migration)
	}
	return result, nil
}

// MoveStreams adds moves of checkpoints to the changes.
func (r *Result) MoveStreams(db providers.Migrator, moves []providers.StreamMove) {
	r.Migration.Streams = moves
	if len(moves) > 0 && r.refusal() == nil {
		r.Script = db.Script(r.Migration)
	}
}

type migrator interface {
	Migrate(context.Context, providers.Migration) error
}

// Apply makes all the changes in one transaction, or none. It refuses a plan
// that has errors.
func (r *Result) Apply(ctx context.Context, db migrator) error {
	if err := r.refusal(); err != nil || !r.migrates() {
		return err
	}
	return db.Migrate(ctx, r.Migration)
}

func (r *Result) migrates() bool {
	m := r.Migration
	return len(m.Drop)+len(m.Alter)+len(m.Rename)+len(m.Create)+len(m.Index)+len(m.Describe)+len(m.Streams) > 0
}

// refusal leaves data loss aside, as consent to that is the caller's to check.
func (r *Result) refusal() error { return Obstacles(nil, r.Tables, true) }

// fingerprint covers what every login that can plan sees alike, so that a plan
// saved with a read-only one is not stale to the one that applies it.
func fingerprint(snapshot *providers.Snapshot) string {
	var lines []string
	for name, table := range snapshot.Tables {
		for i, c := range table.Columns {
			lines = append(lines, fmt.Sprintf("%q %d %q %q %t %q %t %q", name, i, c.Name, c.Type, c.Nullable, c.Collation, c.Default != "", c.Generated))
		}
		for _, d := range table.Dependents {
			if len(d.Keys) > 0 {
				lines = append(lines, fmt.Sprintf("%q %q %q %q %t %t", name, d.Kind, d.Name, d.Keys, d.Unique, d.Partial))
			}
		}
		lines = append(lines, fmt.Sprintf("%q %q %q", name, table.Instead, table.Definition))
	}
	slices.Sort(lines)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(lines, "\n"))))
}

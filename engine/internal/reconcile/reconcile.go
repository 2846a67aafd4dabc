// Package reconcile plans and applies the schema changes of one database.
package reconcile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/engine/internal/diff"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

type (
	// Declared is one physical table that the configuration asks for.
	Declared = diff.Declared
	// Input is the tables in a plan's scope.
	Input = diff.Input
)

// Result is the plan for one database.
type Result struct {
	// Tables has an entry for every table in scope, changed or not. Data loss
	// is a hazard there, not an error: consent is the caller's to check.
	Tables []schema.TableChange
	// Script is the DDL for a DBA to run; empty without changes, or with errors.
	Script string
	// Fingerprint changes with the live definition of the tables in scope,
	// and not with their rows.
	Fingerprint string
	// Applied takes the place of Input.Remembered once the plan is applied.
	Applied []state.Table
	// Surviving has the live tables whose rows outlast the changes, by their declared names.
	Surviving map[schema.Name]*providers.LiveTable

	migration providers.Migration
}

// Plan reads the database and writes nothing.
func Plan(ctx context.Context, db providers.Database, in Input) (*Result, error) {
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
	result := &Result{Tables: plan.Tables, Fingerprint: fingerprint(snapshot), Applied: plan.Applied, Surviving: plan.Surviving, migration: plan.Migration}
	if result.refusal() == nil && result.migrates() {
		result.Script = db.Script(plan.Migration)
	}
	return result, nil
}

// Apply makes all the changes in one transaction, or none. It refuses a plan
// that has errors.
func (r *Result) Apply(ctx context.Context, db providers.Database) error {
	if err := r.refusal(); err != nil || !r.migrates() {
		return err
	}
	return db.Migrate(ctx, r.migration)
}

func (r *Result) migrates() bool {
	m := r.migration
	return len(m.Drop)+len(m.Alter)+len(m.Rename)+len(m.Create)+len(m.Index) > 0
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
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:])
}

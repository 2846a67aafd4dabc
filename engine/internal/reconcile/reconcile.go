// Package reconcile plans and applies the schema changes of one database.
package reconcile

import (
	"context"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

// Declared is one physical table that the configuration asks for. Its names
// are resolved.
type Declared struct {
	Address        string
	Table          schema.Table
	RenamedFrom    *schema.Name
	OldColumnNames map[string]string // renamed_from, by the new name
	Managed        bool
	PreventDestroy bool
	Replace        bool // -replace
}

// Input is the tables in a plan's scope. A remembered table that is not
// declared is dropped.
type Input struct {
	Declared   []Declared
	Remembered []state.Table
}

// Result is the plan for one database.
type Result struct {
	// Tables has an entry for every table in scope, changed or not. Data loss
	// is a hazard there, not an error: consent is the caller's to check.
	Tables []schema.TableChange
	// Script is the DDL for a DBA to run; empty without changes.
	Script string
	// Fingerprint changes with the live definition of the tables in scope,
	// and not with their rows.
	Fingerprint string
	// Applied takes the place of Input.Remembered once the plan is applied.
	Applied []state.Table
}

// Plan reads the database and writes nothing.
func Plan(ctx context.Context, db providers.Database, in Input) (*Result, error) { panic("unbuilt") }

// Apply makes all the changes in one transaction, or none.
func (r *Result) Apply(ctx context.Context, db providers.Database) error { panic("unbuilt") }

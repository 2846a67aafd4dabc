// Package state keeps the local file that says what decant may drop.
package state

import (
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// State is the content of a state file.
type State struct {
	Lineage   string
	Serial    int64
	Databases []*Database
	Runs      []Run // oldest first
}

// Database is what decant remembers of one database.
type Database struct {
	Identity string
	Label    string // of the block that last pointed at it
	Tables   []Table
	Cursors  map[providers.Stream]map[string]string
}

// Table is a table as last applied: only the columns, key and indexes that
// were declared.
type Table struct {
	Address        string
	Definition     schema.Table
	PreventDestroy bool
	// The renames already made, so that two names which were swapped stay so.
	RenamedFrom    *schema.Name
	OldColumnNames map[string]string
	// AsFound lists the adopted columns that keep a type, a collation or a NOT NULL which their blocks do not name.
	AsFound []string
}

// Run is one apply.
type Run struct {
	ID        string
	StartedAt time.Time
	Duration  time.Duration
	Added     int // tables, as are the next two
	Changed   int
	Destroyed int
	Moved     int // sources and tables
	Sources   []SourceRun
	Error     string   // one that belongs to no source
	Warnings  []string // likewise
}

// Outcome is how a source's load ended.
type Outcome string

// The outcomes. A source is Skipped when one that it depends on did not load,
// or the run was interrupted before it began. A stored run also has "running"
// until a load has ended, and "killed" if its process ended first.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Skipped   Outcome = "skipped"
)

// SourceRun is one source's part of a Run. Tables counts what was committed.
type SourceRun struct {
	Address  string
	Outcome  Outcome
	Duration time.Duration
	Requests int64
	Retries  int64
	Tables   []TableRun
	Errors   []string
	Warnings []string

	// Kind is empty for an ordinary load, or "retry", "backfill", "full_refresh", "range" or "some_tables".
	// It is "emptied" where the run loaded nothing, and dropped a table of the source or made one anew.
	Kind          string
	Shard, Shards int // Shards is 0 for a load of all control rows
	// Owed has the keys of the control rows that a failed load left undone. It is empty if that may be all.
	Owed []string
	// Completes is, for a retry, when the other control rows were loaded.
	Completes time.Time
}

// TableRun is one physical table's part of a SourceRun.
type TableRun struct {
	Address string
	Name    schema.Name
	Mode    providers.Mode
	providers.Counts
	Rejected int64
}

// Database returns the entry for identity, which it adds when there is none.
func (s *State) Database(identity string) *Database {
	for _, db := range s.Databases {
		if db.Identity == identity {
			return db
		}
	}
	db := &Database{Identity: identity, Cursors: map[providers.Stream]map[string]string{}}
	s.Databases = append(s.Databases, db)
	return db
}

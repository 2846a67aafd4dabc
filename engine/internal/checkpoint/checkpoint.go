// Package checkpoint finds and keeps the checkpoints of a source, in its
// database and in the state, as its tables and settings change.
package checkpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/advice"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/notes"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// refreshOwed is the checkpoint that stands in for all others from when a table
// is made anew until its full refresh commits. If that fails, no later run can
// mistake the table for complete.
const refreshOwed = "full-refresh-owed"

// Set is the checkpoints of one source. They hold for a set of physical
// tables, and carry over when one of those is renamed or removed.
type Set struct {
	ID     providers.Stream // what they are stored under: the source and its tables
	Values map[string]string

	project *project.Project
	source  *config.Source
	db      providers.Database
	// stale lists the IDs of earlier sets of tables, which still have checkpoints.
	stale []providers.Stream
	// behind lists the addresses of tables that Values do not hold for.
	behind []string
	// doubt is set when Values may be older than the rows, and some table would then get rows twice.
	doubt   doubt
	unfound doubt                      // set when the checkpoints may be in a table that this login cannot read
	homes   map[providers.Stream]homes // of every ID with the source's label

	parts      []*part           // what the stored rows were read with
	edited     bool              // Values have changes that Settle has yet to store
	backfills  bool              // the run reads again, and does not resume
	accepts    bool              // the run takes the stored rows as they are
	addsTables bool              // and so fills tables that are about to be made
	areFit     bool              // each cursor has been found fit to resume from, which no edit of Values undoes
	isShared   bool              // other shards use it too
	committed  map[string]string // what the state holds, once the load has begun
}

// namesOf returns how an ID lists a table: now, and before a rename.
func namesOf(db providers.Dialect, table *config.Table) ([]string, error) {
	if table.NameUsesEach {
		return []string{table.Address()}, nil // the checkpoint's key has the physical name
	}
	definition, err := table.Definition(nil)
	before := cmp.Or(table.RenamedFrom, &definition.Name)
	return []string{load.Folded(db.Resolve(definition.Name)).String(), load.Folded(db.Resolve(*before)).String()}, err
}

// Read finds source's checkpoints, in the database and in the state. layout is nil until the control rows are known.
func Read(ctx context.Context, p *project.Project, source *config.Source, layout *load.Layout, reader *Reader) (*Set, error) {
	db := reader.DB
	names := map[*config.Table][]string{}
	var members []string
	for _, table := range source.Tables {
		if table.IsRejects {
			continue
		}
		own, err := namesOf(db, table)
		if err != nil {
			return nil, err
		}
		names[table], members = own, append(members, own[0])
	}
	slices.Sort(members)
	tables, _ := json.Marshal(members) // strings always marshal
	s := &Set{ID: providers.Stream{Source: address.KeyOf(source.Address()), Tables: string(tables)}, project: p, source: source, db: db}
	if err := s.readHomes(ctx, reader); err != nil {
		return nil, err
	}
	if err := s.readElsewhere(ctx, reader, names, layout); err != nil {
		return nil, err
	}
	s.Values, s.doubt = s.homes[s.ID].current(source.Database.Checkpoints)
	s.inherit(names)
	s.doubt = cmp.Or(s.doubt, s.unfound)
	if canReload(source) {
		s.doubt = ""
	}
	// A restored database looks the same, and its schedule must go on.
	if s.doubt == stateIsAhead {
		p.Warn(source.Address(), string(stateIsAhead))
		s.doubt = ""
	}
	s.Values, s.parts = maps.Collect(maps.All(s.Values)), partsOf(source, names)
	if !s.Advanced() {
		s.behind = nil
	}
	if err := s.readRecord(layout != nil); err != nil {
		return nil, err
	}
	s.judgeCursors()
	return s, nil
}

// Advanced reports whether the source has anything to resume from.
func (s *Set) Advanced() bool { return !notes.Only(s.Values) }

// inherit finds the checkpoints of earlier sets of tables, and takes the first unless s has its own.
func (s *Set) inherit(names map[*config.Table][]string) {
	for _, id := range slices.SortedFunc(maps.Keys(s.homes), func(a, b providers.Stream) int { return strings.Compare(a.Tables, b.Tables) }) {
		if id == s.ID {
			continue
		}
		theirs := tablesIn(id)
		var lacking []string
		for table, own := range names {
			if !slices.ContainsFunc(own, func(name string) bool { return slices.Contains(theirs, name) }) {
				lacking = append(lacking, table.Address())
			}
		}
		if len(lacking) == len(names) {
			continue // another configuration's, with a source of the same label
		}
		values, doubt := s.homes[id].current(s.source.Database.Checkpoints)
		if len(values) == 0 && doubt == "" {
			continue
		}
		s.stale = append(s.stale, id)
		if len(s.Values) == 0 && s.doubt == "" {
			s.Values, s.doubt, s.behind = values, doubt, lacking
		}
	}
}

// Changes are a database's changes by the table's folded name. All its sources share them.
type Changes struct {
	created map[schema.Name]bool
	altered map[schema.Name][]schema.Change
}

// IndexChanges prepares changes for NoteCreated.
func IndexChanges(changes []schema.TableChange) Changes {
	created := map[schema.Name]bool{}
	altered := map[schema.Name][]schema.Change{}
	for _, change := range changes {
		altered[load.Folded(change.Name)] = append(altered[load.Folded(change.Name)], change.Changes...)
		if change.Action == schema.Create || change.Action == schema.Replace {
			created[load.Folded(change.Name)] = true
		}
	}
	return Changes{created, altered}
}

// NoteCreated finds the tables and columns that start empty though their control rows have advanced.
func (s *Set) NoteCreated(layout *load.Layout, changes Changes) {
	for table := range layout.Advanced(s.Values) {
		if !table.Declared.IsRejects && changes.created[load.Folded(table.Definition.Name)] {
			s.behind = append(s.behind, table.Declared.Address())
		}
		s.noteAddedColumns(table.Declared, changes.altered[load.Folded(table.Definition.Name)])
	}
}

// OwesRefresh reports whether only a full refresh can make the tables right.
func (s *Set) OwesRefresh() bool { return len(s.behind) > 0 || s.doubt != "" }

// SettlesFirst reports whether the checkpoints must say that a table lacks its records before that table is made.
func (s *Set) SettlesFirst() bool { return s.OwesRefresh() || s.addsTables }

// Refusal says why the source cannot resume unless it is read again, or is nil.
func (s *Set) Refusal() error {
	reread, accept := advice.Reread(s.source, advice.Fill), "-accept-changes "+advice.Target(s.source)
	if _, owed := s.Values[refreshOwed]; owed {
		return fmt.Errorf("a table was made anew and its full refresh has not finished: run again with %s", reread)
	}
	if s.doubt != "" {
		return fmt.Errorf("it could load rows twice: %s, or load the source from its start with %s", s.doubt, reread)
	}
	if s.backfills {
		return nil
	}
	if lacking := s.lacking(); len(lacking) > 0 {
		return fmt.Errorf("it has already advanced, so %s would miss all earlier records. Load the source from its start with %s. To do without them, use %s",
			strings.Join(lacking, " and "), reread, accept)
	}
	switch reason := s.unfitCursor(); {
	case slices.ContainsFunc(s.parts, func(p *part) bool { return p.describesCursors() && p.isBehind() }):
		return fmt.Errorf("it cannot resume: %s. Load the source from its start with %s. If the stored cursor still holds, keep it with %s", reason, reread, accept)
	case reason != "":
		return fmt.Errorf("it cannot resume: %s. Load the source from its start with %s", reason, reread)
	}
	return nil
}

// Settle stores the checkpoints under their present ID, and where the database's setting now wants them.
func (s *Set) Settle(ctx context.Context) error {
	if s.isShared {
		return nil
	}
	if s.OwesRefresh() {
		s.Values = map[string]string{refreshOwed: cursor.Checkpoint{Type: refreshOwed}.String()}
	}
	isAsked := s.backfills || s.accepts
	s.noteRecord()
	var err error
	switch {
	case !s.source.Database.Checkpoints:
		err = s.keepInState(ctx)
	case s.OwesRefresh() || len(s.stale) > 0 || s.homes[s.ID].handedOver() || s.edited && isAsked:
		err = s.keepInDatabase(ctx, s.ID, s.Values)
	case s.edited:
		err = s.keepRecord(ctx)
	}
	if err != nil {
		return err
	}
	s.Values, s.edited = maps.Clone(s.Values), false // homes keeps what was stored
	return s.remove(ctx, s.stale)
}

// Remove deletes the checkpoints from the database and the state.
func (s *Set) Remove(ctx context.Context) error { return s.remove(ctx, append(s.stale, s.ID)) }

func (s *Set) remove(ctx context.Context, ids []providers.Stream) error {
	for _, id := range ids {
		if err := s.keepInDatabase(ctx, id, nil); err != nil {
			return err
		}
	}
	return nil
}

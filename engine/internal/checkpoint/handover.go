package checkpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/internal/handover"
	"github.com/decant/decant/internal/notes"
	"github.com/decant/decant/providers"
)

// homes is what the database and the state each hold under one ID. A
// database's checkpoints setting says where they advance, and that setting can
// change. So a run that advances them in the state notes a handover there, and
// also in the database if that has older checkpoints.
type homes struct {
	database, state                 map[string]string
	databaseHandover, stateHandover handover.Note
}

func (h homes) inDatabase() bool { return len(h.database) > 0 || h.databaseHandover.ID != "" }

func (h homes) handedOver() bool { return h.databaseHandover.ID != "" || h.stateHandover.ID != "" }

// stateIsCurrent reports whether this is the state file that the database's handover speaks of.
func (h homes) stateIsCurrent() bool {
	return h.stateHandover.ID == h.databaseHandover.ID && h.stateHandover.Applies >= h.databaseHandover.Applies
}

// stateIsAhead reports whether a cursor that both homes have has gone further in the state.
func (h homes) stateIsAhead() bool {
	for key, stored := range h.database {
		remembered := cmp.Or(h.state[key], stored)
		if remembered == stored || notes.Is(key) {
			continue
		}
		// Of two that are level, Later returns the first.
		later, _ := cursor.Later(stored, remembered)
		reversed, _ := cursor.Later(remembered, stored)
		if later == remembered && reversed == remembered {
			return true
		}
	}
	return false
}

func digest(values map[string]string) string {
	text, _ := json.Marshal(values) // strings always marshal, with their keys sorted
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// doubt is why checkpoints may be older than the rows, and what would settle it.
type doubt string

const (
	inAnotherState doubt = "it last ran with checkpoints = false and another state file, or a newer copy of this one, which alone has its cursors. Run it with that file"
	unordered      doubt = "the state file and _decant_checkpoints have different cursors for it, and nothing tells which is the newer. " +
		"Remove the older, with decant state rm or by deleting the source's rows from that table"
	stateIsAhead doubt = "the state file has a later cursor for it than _decant_checkpoints, which decides. That is right after a restored backup. " +
		"But if it last ran with checkpoints = false, it gets rows twice unless you first apply once more with that"
)

// current returns the checkpoints to resume from. In doubt they are those of the home that is in use.
func (h homes) current(useDatabase bool) (map[string]string, doubt) {
	inUse := h.state
	if useDatabase {
		inUse = h.database
	}
	switch {
	case h.databaseHandover.ID != "" && !h.stateIsCurrent():
		return inUse, inAnotherState
	case h.databaseHandover.ID != "", h.stateHandover.ID != "" && len(h.database) == 0, h.stateHandover.Passed != "" && h.stateHandover.Passed == digest(h.database):
		return h.state, ""
	case useDatabase && h.stateHandover.ID == "" && h.stateIsAhead():
		return h.database, stateIsAhead
	case useDatabase:
		return h.database, ""
	}
	// The state may be a stale copy, or have advanced under a release that noted no handover.
	latest := map[string]string{}
	maps.Copy(latest, h.state)
	for key, value := range h.database {
		later, known := cursor.Later(value, cmp.Or(h.state[key], value))
		if !known {
			return inUse, unordered
		}
		latest[key] = later
	}
	return latest, ""
}

// canReload reports whether loading some records again leaves source's tables as they are.
func canReload(source *config.Source) bool {
	return len(source.Tables) > 0 && !slices.ContainsFunc(source.Tables, func(table *config.Table) bool {
		return !table.IsRejects && table.Mode == providers.Append
	})
}

// readHomes reads all that is stored under the source's label.
func (s *Set) readHomes(ctx context.Context, reader *Reader) error {
	stored, err := reader.of(ctx, s.ID.Source)
	// A login that keeps no checkpoints there need not be allowed to read them.
	if err != nil && s.source.Database.Checkpoints {
		return fmt.Errorf("cannot read the checkpoints: %w", err)
	}
	s.homes = map[providers.Stream]homes{}
	for id, values := range stored {
		var h homes
		h.database, h.databaseHandover = handover.Split(values)
		s.homes[id] = h
	}
	for id, values := range reader.remembered(s.project, s.ID.Source) {
		if len(values) > 0 {
			h := s.homes[id]
			s.shareTexts(values, h.database)
			h.state, h.stateHandover = handover.Split(values)
			s.homes[id] = h
		}
	}
	return nil
}

// shareTexts has the state keep the database's copy of each checkpoint on which they agree, which halves their memory.
func (s *Set) shareTexts(state, database map[string]string) {
	s.project.Lock()
	defer s.project.Unlock()
	for key, value := range database {
		if remembered, found := state[key]; found && remembered == value {
			state[key] = value
		}
	}
}

// write changes _decant_checkpoints. A login that keeps its checkpoints in the
// state need not be allowed to, so for it a failure is a warning.
func (s *Set) write(ctx context.Context, change providers.Load) (written bool, err error) {
	_, err = s.db.Load(ctx, change)
	switch {
	case err == nil:
		return true, nil
	case s.source.Database.Checkpoints || ctx.Err() != nil:
		return false, fmt.Errorf("%s: cannot update the checkpoints: %w", s.source.Address(), err)
	}
	s.project.Warn(s.source.Address(), s.project.Secrets.Scrub("cannot note in _decant_checkpoints that its cursors there are out of date, "+
		"so a run with another state file could resume from them. Delete the source's rows from that table, or allow this login to write to it: "+err.Error()))
	return false, nil
}

// keepInDatabase makes values all that both homes hold under id.
func (s *Set) keepInDatabase(ctx context.Context, id providers.Stream, values map[string]string) error {
	old := s.homes[id]
	if len(values) > 0 || old.inDatabase() {
		rows := load.OnlyCheckpoints{Checkpoints: values, StartedFrom: old.database}
		if _, err := s.write(ctx, providers.Load{Stream: id, Reset: true, Rows: rows}); err != nil {
			return err
		}
	}
	s.homes[id] = homes{database: values, state: values}
	return s.remember(id, true)
}

// keepInState hands s over to the state file, or counts one more apply there.
func (s *Set) keepInState(ctx context.Context) error {
	h := s.homes[s.ID]
	if h.stateHandover.ID == "" || h.inDatabase() && !h.stateIsCurrent() {
		h.stateHandover = handover.Note{ID: uuid.NewString(), Passed: h.stateHandover.Passed}
	}
	h.stateHandover.Applies++
	h.state = s.Values
	s.homes[s.ID] = h
	leftBehind := h.inDatabase() || slices.ContainsFunc(s.stale, func(id providers.Stream) bool { return s.homes[id].inDatabase() })
	// The state goes first: it may be ahead of the database's note, never behind.
	saveNow := leftBehind || len(s.stale) > 0 || s.OwesRefresh() || s.edited
	if err := s.remember(s.ID, saveNow); err != nil || !leftBehind {
		return err
	}
	note := load.OnlyCheckpoints{Checkpoints: h.stateHandover.Beside(nil), StartedFrom: h.database}
	noted, err := s.write(ctx, providers.Load{Stream: s.ID, Rows: note})
	if err != nil {
		return err
	}
	if noted {
		h.databaseHandover = h.stateHandover
	} else {
		h.stateHandover.Passed = digest(h.database)
	}
	s.homes[s.ID] = h
	return s.remember(s.ID, !noted)
}

// remember copies what id holds to the state. Without save it is written with the next change.
func (s *Set) remember(id providers.Stream, save bool) error {
	s.project.Lock()
	defer s.project.Unlock()
	h := s.homes[id]
	s.project.State.Database(s.db.Identity()).Cursors[id] = h.stateHandover.Beside(h.state)
	if !save {
		return nil
	}
	return s.project.State.Save()
}

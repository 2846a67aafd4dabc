package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/state"
)

// homes is what the database and the state each hold of one stream. A
// database's checkpoints setting says where it advances, and that setting can
// change. So a run that advances it in the state notes a handover there, and
// also in the database if that has older checkpoints.
type homes struct {
	database, state                 map[string]string
	databaseHandover, stateHandover state.Handover
}

func (h homes) inDatabase() bool { return len(h.database) > 0 || h.databaseHandover.ID != "" }

func (h homes) handedOver() bool { return h.databaseHandover.ID != "" || h.stateHandover.ID != "" }

// stateIsCurrent reports whether this is the state file that the database's handover speaks of.
func (h homes) stateIsCurrent() bool {
	return h.stateHandover.ID == h.databaseHandover.ID && h.stateHandover.Applies >= h.databaseHandover.Applies
}

// doubt is why checkpoints may be older than the rows, and what would settle it.
type doubt string

const (
	inAnotherState doubt = "it last ran with checkpoints = false and another state file, or a newer copy of this one, which alone has its cursors. Run it with that file"
	unordered      doubt = "the state file and _decant_checkpoints have different cursors for it, and nothing tells which is the newer. " +
		"Remove the older, with decant state rm or by deleting the source's rows from that table"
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
	case h.databaseHandover.ID != "", h.stateHandover.ID != "" && len(h.database) == 0:
		return h.state, ""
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

// readHomes returns every stream that is stored under source's label.
func (e *Engine) readHomes(ctx context.Context, source *config.Source, db providers.Database) (map[providers.Stream]homes, error) {
	stored, err := db.Checkpoints(ctx, source.Label)
	// A login that keeps no checkpoints there need not be allowed to read them.
	if err != nil && source.Database.Checkpoints {
		return nil, fmt.Errorf("cannot read the checkpoints: %w", err)
	}
	streams := map[providers.Stream]homes{}
	for id, values := range stored {
		streams[id] = homes{databaseHandover: state.TakeHandover(values), database: values}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	remembered := e.State.Database(db.Identity())
	for id, values := range remembered.Cursors {
		if id.Source == source.Label && len(values) > 0 {
			h := streams[id]
			h.state = maps.Clone(values)
			streams[id] = h
		}
	}
	for id, handover := range remembered.Handovers {
		if id.Source == source.Label {
			h := streams[id]
			h.stateHandover = handover
			streams[id] = h
		}
	}
	return streams, nil
}

// keepInDatabase makes values all that both homes hold of a stream.
func (e *Engine) keepInDatabase(ctx context.Context, db providers.Database, s *stream, id providers.Stream, values map[string]string) error {
	old := s.homes[id]
	if len(values) > 0 || old.inDatabase() {
		rows := onlyCheckpoints{Checkpoints: values, StartedFrom: old.database}
		if _, err := db.Load(ctx, providers.Load{Stream: id, Reset: true, Rows: rows}); err != nil {
			return fmt.Errorf("source.%s: cannot update the checkpoints: %w", id.Source, err)
		}
	}
	s.homes[id] = homes{database: values, state: values}
	return e.remember(db, s, id, true)
}

// keepInState hands s over to the state file, or counts one more apply there.
func (e *Engine) keepInState(ctx context.Context, db providers.Database, s *stream) error {
	h := s.homes[s.id]
	if h.stateHandover.ID == "" || h.inDatabase() && !h.stateIsCurrent() {
		h.stateHandover = state.Handover{ID: uuid.NewString()}
	}
	h.stateHandover.Applies++
	h.state = s.values
	s.homes[s.id] = h
	leftBehind := h.inDatabase() || slices.ContainsFunc(s.stale, func(id providers.Stream) bool { return s.homes[id].inDatabase() })
	// The state goes first: it may be ahead of the database's note, never behind.
	if err := e.remember(db, s, s.id, leftBehind || len(s.stale) > 0 || s.owesRefresh()); err != nil || !leftBehind {
		return err
	}
	note := onlyCheckpoints{Checkpoints: map[string]string{state.HandoverKey: h.stateHandover.String()}, StartedFrom: h.database}
	if _, err := db.Load(ctx, providers.Load{Stream: s.id, Rows: note}); err != nil {
		return fmt.Errorf("source.%s: cannot note in _decant_checkpoints that its cursors there are out of date; "+
			"allow this login to write to that table, or delete the source's rows from it: %w", s.id.Source, err)
	}
	h.databaseHandover = h.stateHandover
	s.homes[s.id] = h
	return nil
}

// remember copies a stream to the state. Without save it is written with the next change.
func (e *Engine) remember(db providers.Database, s *stream, id providers.Stream, save bool) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	remembered, h := e.State.Database(db.Identity()), s.homes[id]
	remembered.Cursors[id] = maps.Clone(h.state)
	remembered.SetHandover(id, h.stateHandover)
	if !save {
		return nil
	}
	return e.State.Save()
}

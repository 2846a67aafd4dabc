package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/internal/handover"
	"github.com/decant/decant/internal/notes"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Mover is a database whose schemas can each have a table of checkpoints.
type Mover interface {
	CheckpointsIn(ctx context.Context, table schema.Name, sources []string) (map[providers.Stream]map[string]string, error)
	MoveCheckpoints(ctx context.Context, from schema.Name, streams []providers.Stream) error
}

// Elsewhere is a table of checkpoints other than the one in use. A source's
// checkpoints are there after own_schema, or the login's default schema, has changed.
type Elsewhere struct {
	Table schema.Name
	// Moving lists the streams that were found there, and must move before anything is written.
	Moving []providers.Stream
	// Owners has the address of the source or table that each of those belongs to.
	Owners []string

	streams map[providers.Stream]map[string]string
	err     error
}

// read asks the table once, for all of reader's labels.
func (e *Elsewhere) read(ctx context.Context, reader *Reader) error {
	if e.streams == nil && e.err == nil {
		e.streams, e.err = reader.DB.(Mover).CheckpointsIn(ctx, e.Table, reader.labels)
	}
	return e.err
}

func (e *Elsewhere) move(id providers.Stream, owner string) {
	e.Moving, e.Owners = append(e.Moving, id), append(e.Owners, owner)
}

// readElsewhere adds to the homes what other tables hold for the source's tables.
// Without own_schema it looks only when the table in use has nothing for them.
func (s *Set) readElsewhere(ctx context.Context, reader *Reader, names map[*config.Table][]string, layout *load.Layout) error {
	isOurs := func(id providers.Stream) bool {
		return id == s.ID || id.Source == s.ID.Source && sharesTable(id, names)
	}
	found := func() bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(s.homes)), func(id providers.Stream) bool { return isOurs(id) && s.homes[id].inDatabase() })
	}
	if s.source.Database.OwnSchema == "" && found() {
		return nil
	}
	var unread string
	for _, other := range reader.Others {
		if err := other.read(ctx, reader); err != nil {
			unread += fmt.Sprintf(" (%s cannot be read: %v)", other.Table, err)
			continue
		}
		for id, values := range other.streams {
			if !isOurs(id) || s.isAnothers(id, values, names, layout) {
				continue
			}
			h := s.homes[id]
			if h.inDatabase() {
				return fmt.Errorf("it has checkpoints in %s and in another table of that name, and nothing tells which are the newer. "+
					"Delete the rows whose source_name is %q from the table that is out of date", other.Table, id.Source)
			}
			h.database, h.databaseHandover = handover.Split(values)
			s.homes[id] = h
			other.move(id, s.source.Address())
		}
	}
	if !found() {
		s.noteUnfound(unread)
	}
	return nil
}

// isAnothers reports whether a stream that lists the source's tables is that of a configuration
// with the same blocks and another schema. An ID has only the address of a table that is named
// after control rows, and the real name is in each checkpoint's key.
func (s *Set) isAnothers(id providers.Stream, values map[string]string, names map[*config.Table][]string, layout *load.Layout) bool {
	fixed := maps.Clone(names)
	maps.DeleteFunc(fixed, func(table *config.Table, _ []string) bool { return table.NameUsesEach })
	if len(fixed) == len(names) || sharesTable(id, fixed) {
		return false
	}
	remembered := notes.Without(s.homes[id].state)
	for key := range remembered {
		if _, ok := values[key]; ok {
			return false
		}
	}
	if layout == nil {
		return len(remembered) > 0 || len(fixed) > 0
	}
	for table := range layout.Advanced(values) {
		if table.Declared.NameUsesEach {
			return false
		}
	}
	return true
}

func sharesTable(id providers.Stream, names map[*config.Table][]string) bool {
	theirs := tablesIn(id)
	isTheirs := func(name string) bool { return slices.Contains(theirs, name) }
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(names))...), isTheirs)
}

// noteUnfound is for a source without checkpoints in any table that could be read.
// They may still be in one that is hidden from this login.
func (s *Set) noteUnfound(unread string) {
	h, db := s.homes[s.ID], s.source.Database
	if !db.Checkpoints || h.stateHandover.ID != "" {
		return
	}
	const hidden = "no _decant_checkpoints that this login can read has"
	switch remembered := !notes.Only(h.state); {
	case remembered && db.OwnSchema != "" && !canReload(s.source):
		s.unfound = doubt("the state file has a cursor for it, and " + hidden + " one" + unread + ". Let this login read the table that has it")
	case remembered:
		s.project.Warn(s.source.Address(), s.project.Secrets.Scrub("it loads from its start: the state file has a cursor for it, and "+hidden+" one"+unread))
	case unread != "" && db.OwnSchema != "":
		s.project.Warn(s.source.Address(), s.project.Secrets.Scrub("it loads from its start, as "+hidden+" a cursor for it"+unread))
	}
}

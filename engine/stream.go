package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// refreshOwed is the checkpoint that stands in for all others from when a table
// is made anew until its full refresh commits. If that fails, no later run can
// mistake the table for complete.
const refreshOwed = "full-refresh-owed"

func isIncremental(source *config.Source) bool { return source.Cursor != nil || source.OnlyNew }

// stream is the checkpoints of one source. They hold for a set of physical
// tables, and carry over when one of those is renamed or removed.
type stream struct {
	id     providers.Stream
	values map[string]string
	// stale lists the streams kept under earlier sets of tables.
	stale []providers.Stream
	// behind lists the addresses of tables that values do not hold for.
	behind []string
}

// member is how a stream's name lists a table.
func member(db providers.Dialect, table *config.Table, name schema.Name) string {
	if table.NameUsesEach {
		return table.Address() // the checkpoint's key has the physical name
	}
	return load.Folded(db.Resolve(name)).String()
}

// readStream finds source's checkpoints, in the database or else in the state.
func (e *Engine) readStream(ctx context.Context, source *config.Source, db providers.Database) (*stream, error) {
	spellings := map[*config.Table][]string{} // the present name first
	var members []string
	for _, table := range source.Tables {
		if table.IsRejects {
			continue
		}
		var definition schema.Table
		if !table.NameUsesEach {
			var err error
			if definition, err = table.Definition(nil); err != nil {
				return nil, err
			}
		}
		spellings[table] = []string{member(db, table, definition.Name)}
		if table.RenamedFrom != nil {
			spellings[table] = append(spellings[table], member(db, table, *table.RenamedFrom))
		}
		members = append(members, spellings[table][0])
	}
	slices.Sort(members)
	tables, _ := json.Marshal(members) // strings always marshal
	s := &stream{id: providers.Stream{Source: source.Label, Tables: string(tables)}}

	stored, err := e.storedStreams(ctx, source, db)
	if err != nil {
		return nil, err
	}
	s.values = stored[s.id]
	for _, id := range slices.SortedFunc(maps.Keys(stored), func(a, b providers.Stream) int { return strings.Compare(a.Tables, b.Tables) }) {
		var theirs, lacking []string
		if id == s.id || json.Unmarshal([]byte(id.Tables), &theirs) != nil {
			continue
		}
		for table, names := range spellings {
			if !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(theirs, name) }) {
				lacking = append(lacking, table.Address())
			}
		}
		if len(lacking) == len(spellings) {
			continue // another configuration's, with a source of the same label
		}
		s.stale = append(s.stale, id)
		if len(s.values) == 0 {
			s.values, s.behind = stored[id], lacking
		}
	}
	return s, nil
}

func (e *Engine) storedStreams(ctx context.Context, source *config.Source, db providers.Database) (map[providers.Stream]map[string]string, error) {
	if source.Database.Checkpoints {
		stored, err := db.Checkpoints(ctx, source.Label)
		if err != nil {
			return nil, fmt.Errorf("cannot read the checkpoints: %w", err)
		}
		return stored, nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	stored := map[providers.Stream]map[string]string{}
	for id, values := range e.State.Database(db.Identity()).Cursors {
		if id.Source == source.Label && len(values) > 0 {
			stored[id] = maps.Clone(values)
		}
	}
	return stored, nil
}

// noteCreated adds to behind the tables that start empty though their control rows have advanced.
func (s *stream) noteCreated(layout *load.Layout, changes []schema.TableChange) {
	for table := range layout.Advanced(s.values) {
		if !table.Declared.IsRejects && madeAnew(table, changes) {
			s.behind = append(s.behind, table.Declared.Address())
		}
	}
}

func madeAnew(table *load.Table, changes []schema.TableChange) bool {
	return slices.ContainsFunc(changes, func(change schema.TableChange) bool {
		return (change.Action == schema.Create || change.Action == schema.Replace) && load.Folded(change.Name) == load.Folded(table.Definition.Name)
	})
}

// refusal says why the source cannot resume without -full-refresh, or is nil.
func (s *stream) refusal() error {
	if _, owed := s.values[refreshOwed]; owed {
		return fmt.Errorf("a table was made anew and its full refresh has not finished: run again with -full-refresh -target=source.%s", s.id.Source)
	}
	if len(s.behind) == 0 {
		return nil
	}
	slices.Sort(s.behind)
	return fmt.Errorf("it has already advanced, so %s would miss all earlier records. "+
		"Load the source from its start with -full-refresh (add -target=source.%s to leave other sources alone)",
		strings.Join(slices.Compact(s.behind), " and "), s.id.Source)
}

// settle stores the stream under its present name, before its tables change.
func (e *Engine) settle(ctx context.Context, source *config.Source, db providers.Database, s *stream) error {
	if len(s.behind) > 0 {
		s.values = map[string]string{refreshOwed: cursor.Checkpoint{Type: refreshOwed}.String()}
	} else if len(s.stale) == 0 {
		return nil
	}
	if err := e.overwriteStream(ctx, source, db, s.id, s.values); err != nil {
		return err
	}
	return e.clearStreams(ctx, source, db, s.stale)
}

func (e *Engine) clearStreams(ctx context.Context, source *config.Source, db providers.Database, ids []providers.Stream) error {
	for _, id := range ids {
		if err := e.overwriteStream(ctx, source, db, id, nil); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) overwriteStream(ctx context.Context, source *config.Source, db providers.Database, id providers.Stream, values map[string]string) error {
	if source.Database.Checkpoints {
		if _, err := db.Load(ctx, providers.Load{Stream: id, Reset: true, Rows: onlyCheckpoints(values)}); err != nil {
			return fmt.Errorf("%s: cannot update the checkpoints: %w", source.Address(), err)
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.State.Database(db.Identity()).Cursors[id] = maps.Clone(values)
	return e.State.Save()
}

// onlyCheckpoints is the providers.Rows of a Load without tables.
type onlyCheckpoints map[string]string

func (onlyCheckpoints) Of(int) iter.Seq2[[]providers.Row, error] {
	return func(func([]providers.Row, error) bool) {}
}

func (c onlyCheckpoints) Wait() (providers.Arrival, error) {
	return providers.Arrival{Checkpoints: c}, nil
}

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
	// doubt is set when values may be older than the rows, and some table would then get rows twice.
	doubt doubt
	homes map[providers.Stream]homes // of every stream under the source's label
}

// member is how a stream's name lists a table.
func member(db providers.Dialect, table *config.Table, name schema.Name) string {
	if table.NameUsesEach {
		return table.Address() // the checkpoint's key has the physical name
	}
	return load.Folded(db.Resolve(name)).String()
}

// readStream finds source's checkpoints, in the database and in the state.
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

	var err error
	if s.homes, err = e.readHomes(ctx, source, db); err != nil {
		return nil, err
	}
	s.values, s.doubt = s.homes[s.id].current(source.Database.Checkpoints)
	for _, id := range slices.SortedFunc(maps.Keys(s.homes), func(a, b providers.Stream) int { return strings.Compare(a.Tables, b.Tables) }) {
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
		values, doubt := s.homes[id].current(source.Database.Checkpoints)
		if len(values) == 0 && doubt == "" {
			continue
		}
		s.stale = append(s.stale, id)
		if len(s.values) == 0 && s.doubt == "" {
			s.values, s.doubt, s.behind = values, doubt, lacking
		}
	}
	if canReload(source) {
		s.doubt = ""
	}
	if len(s.values) == 0 {
		s.behind = nil
	}
	return s, nil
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

// owesRefresh reports whether only a full refresh can make the tables right.
func (s *stream) owesRefresh() bool { return len(s.behind) > 0 || s.doubt != "" }

// refusal says why the source cannot resume without -full-refresh, or is nil.
func (s *stream) refusal() error {
	refresh := fmt.Sprintf("-full-refresh -target=source.%s, which removes every stored row that the source no longer returns", s.id.Source)
	if _, owed := s.values[refreshOwed]; owed {
		return fmt.Errorf("a table was made anew and its full refresh has not finished: run again with %s", refresh)
	}
	if s.doubt != "" {
		return fmt.Errorf("it could load rows twice: %s, or load the source from its start with %s", s.doubt, refresh)
	}
	if len(s.behind) == 0 {
		return nil
	}
	slices.Sort(s.behind)
	return fmt.Errorf("it has already advanced, so %s would miss all earlier records. Load the source from its start with %s",
		strings.Join(slices.Compact(s.behind), " and "), refresh)
}

// settle stores the stream under its present name and in its present home, before its tables change.
func (e *Engine) settle(ctx context.Context, source *config.Source, db providers.Database, s *stream) error {
	if s.owesRefresh() {
		s.values = map[string]string{refreshOwed: cursor.Checkpoint{Type: refreshOwed}.String()}
	}
	var err error
	switch {
	case !source.Database.Checkpoints:
		err = e.keepInState(ctx, db, s)
	case s.owesRefresh() || len(s.stale) > 0 || s.homes[s.id].handedOver():
		err = e.keepInDatabase(ctx, db, s, s.id, s.values)
	}
	if err != nil {
		return err
	}
	return e.clearStreams(ctx, db, s, s.stale)
}

func (e *Engine) clearStreams(ctx context.Context, db providers.Database, s *stream, ids []providers.Stream) error {
	for _, id := range ids {
		if err := e.keepInDatabase(ctx, db, s, id, nil); err != nil {
			return err
		}
	}
	return nil
}

// onlyCheckpoints is the providers.Rows of a Load without tables.
type onlyCheckpoints providers.Arrival

func (onlyCheckpoints) Of(int) iter.Seq2[[]providers.Row, error] {
	return func(func([]providers.Row, error) bool) {}
}

func (c onlyCheckpoints) Wait() (providers.Arrival, error) {
	return providers.Arrival(c), nil
}

package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// formatVersion rises with any change that an older decant would misread. The
// stored types below are separate from State so that refactoring cannot change the file.
//
// A state is written in the earliest version that holds it, so that earlier releases can open it.
//
// Version 2 adds a run's moves, marked rows and versions, what a table keeps as found, its
// descriptions, and an index's include and folded.
//
// Version 3 adds a run's warnings, and a load's kind, shard and the control rows that it owes.
const formatVersion = 3

var errUpgrade = errors.New("upgrade decant")

type storedState struct {
	Version   int              `json:"version"`
	Lineage   string           `json:"lineage"`
	Serial    int64            `json:"serial"`
	Databases []storedDatabase `json:"databases,omitempty"`
	Runs      []storedRun      `json:"runs,omitempty"`
}

type storedDatabase struct {
	Identity string          `json:"identity"`
	Label    string          `json:"label"`
	Tables   []storedTable   `json:"tables,omitempty"`
	Cursors  []storedCursors `json:"cursors,omitempty"`
}

type storedTable struct {
	Address        string            `json:"address"`
	Schema         string            `json:"schema,omitempty"`
	Name           string            `json:"name"`
	Columns        []storedColumn    `json:"columns"`
	Key            []string          `json:"key,omitempty"`
	Indexes        []storedIndex     `json:"indexes,omitempty"`
	PreventDestroy bool              `json:"prevent_destroy,omitempty"`
	RenamedFrom    *storedName       `json:"renamed_from,omitempty"`
	OldColumnNames map[string]string `json:"old_column_names,omitempty"`
	AsFound        []string          `json:"as_found,omitempty"`
	Description    string            `json:"description,omitempty"`
}

type storedName struct {
	Schema string `json:"schema,omitempty"`
	Table  string `json:"name"`
}

type storedColumn struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Nullable    bool   `json:"nullable"`
	Collation   string `json:"collation,omitempty"`
	Description string `json:"description,omitempty"`
}

type storedIndex struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Unique  bool     `json:"unique,omitempty"`
	Include []string `json:"include,omitempty"`
	Folded  []string `json:"folded,omitempty"`
}

type storedCursors struct {
	Source string            `json:"source"`
	Tables string            `json:"tables"`
	Values map[string]string `json:"values"`
}

type storedRun struct {
	ID           string            `json:"id"`
	StartedAt    time.Time         `json:"started_at"`
	Milliseconds int64             `json:"milliseconds"`
	Added        int               `json:"added"`
	Changed      int               `json:"changed"`
	Destroyed    int               `json:"destroyed"`
	Moved        int               `json:"moved,omitempty"`
	Sources      []storedSourceRun `json:"sources,omitempty"`
	Error        string            `json:"error,omitempty"`
	Warnings     []string          `json:"warnings,omitempty"`
}

type storedSourceRun struct {
	Address      string           `json:"address"`
	Outcome      Outcome          `json:"outcome"`
	Milliseconds int64            `json:"milliseconds"`
	Requests     int64            `json:"requests"`
	Retries      int64            `json:"retries"`
	Tables       []storedTableRun `json:"tables,omitempty"`
	Errors       []string         `json:"errors,omitempty"`
	Warnings     []string         `json:"warnings,omitempty"`
	Kind         string           `json:"kind,omitempty"`
	Shard        int              `json:"shard,omitempty"`
	Shards       int              `json:"shards,omitempty"`
	Owed         []string         `json:"owed,omitempty"`
	Completes    time.Time        `json:"completes,omitzero"`
}

type storedTableRun struct {
	Address   string         `json:"address"`
	Schema    string         `json:"schema,omitempty"`
	Name      string         `json:"name"`
	Mode      providers.Mode `json:"mode"`
	Inserted  int64          `json:"inserted"`
	Updated   int64          `json:"updated"`
	Unchanged int64          `json:"unchanged"`
	Deleted   int64          `json:"deleted"`
	Rejected  int64          `json:"rejected"`
	Marked    int64          `json:"marked,omitempty"`
	Versions  int64          `json:"versions,omitempty"`
}

// spelling is that of encoding/json, which would hold the whole file in memory several times over.
var spelling = jsonv1.DefaultOptionsV1()

func encode(w io.Writer, stored storedState) error {
	if err := jsonv2.MarshalWrite(w, stored, spelling, jsontext.WithIndent("  ")); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

var seed = maphash.MakeSeed()

// fingerprint changes when the encoding of s does. It spares the cursors being sorted and spelled.
func fingerprint(s *State) (uint64, error) {
	var hash maphash.Hash
	hash.SetSeed(seed)
	stored := store(s)
	for _, db := range stored.Databases {
		for i := range db.Cursors {
			var sum uint64
			for key, value := range db.Cursors[i].Values {
				sum += maphash.Comparable(seed, [2]string{key, value})
			}
			maphash.WriteComparable(&hash, sum)
			db.Cursors[i].Values = nil
		}
	}
	err := jsonv2.MarshalWrite(&hash, stored, spelling)
	return hash.Sum64(), err
}

func store(s *State) storedState {
	stored := storedState{Version: versionFor(s), Lineage: s.Lineage, Serial: s.Serial, Runs: each.Map(s.Runs, storeRun)}
	for _, db := range s.Databases {
		if db := storeDatabase(db); len(db.Tables)+len(db.Cursors) > 0 {
			stored.Databases = append(stored.Databases, db)
		}
	}
	return stored
}

// versionFor is the earliest format that holds all of s.
func versionFor(s *State) int {
	if slices.ContainsFunc(s.Runs, needsVersion3) {
		return 3
	}
	for _, db := range s.Databases {
		if slices.ContainsFunc(db.Tables, needsVersion2) {
			return 2
		}
	}
	for _, run := range s.Runs {
		if run.Moved > 0 {
			return 2
		}
		for _, source := range run.Sources {
			if slices.ContainsFunc(source.Tables, func(t TableRun) bool { return t.Marked+t.Versions > 0 }) {
				return 2
			}
		}
	}
	return 1
}

func needsVersion3(run Run) bool {
	return len(run.Warnings) > 0 || slices.ContainsFunc(run.Sources, func(s SourceRun) bool {
		return len(s.Warnings)+len(s.Owed) > 0 || s.Kind != "" || s.Shards > 0
	})
}

func needsVersion2(t Table) bool {
	return len(t.AsFound) > 0 || t.Definition.Description != "" ||
		slices.ContainsFunc(t.Definition.Columns, func(c schema.Column) bool { return c.Description != "" }) ||
		slices.ContainsFunc(t.Definition.Indexes, func(i schema.Index) bool { return len(i.Include)+len(i.Folded) > 0 })
}

func storeDatabase(db *Database) storedDatabase {
	stored := storedDatabase{Identity: db.Identity, Label: db.Label, Tables: each.Map(db.Tables, storeTable)}
	for id, values := range db.Cursors {
		if len(values) > 0 {
			stored.Cursors = append(stored.Cursors, storedCursors{id.Source, id.Tables, values})
		}
	}
	slices.SortFunc(stored.Cursors, func(a, b storedCursors) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Tables, b.Tables))
	})
	return stored
}

func storeTable(t Table) storedTable {
	return storedTable{
		Address: t.Address, Schema: t.Definition.Name.Schema, Name: t.Definition.Name.Table,
		Key: t.Definition.Key, PreventDestroy: t.PreventDestroy,
		RenamedFrom: (*storedName)(t.RenamedFrom), OldColumnNames: t.OldColumnNames,
		AsFound: t.AsFound, Description: t.Definition.Description,
		Columns: each.Map(t.Definition.Columns, func(c schema.Column) storedColumn {
			return storedColumn{c.Name, c.Type.String(), c.Nullable, c.Collation, c.Description}
		}),
		Indexes: each.Map(t.Definition.Indexes, func(i schema.Index) storedIndex { return storedIndex(i) }),
	}
}

func storeRun(r Run) storedRun {
	return storedRun{
		ID: r.ID, StartedAt: r.StartedAt, Milliseconds: r.Duration.Milliseconds(),
		Added: r.Added, Changed: r.Changed, Destroyed: r.Destroyed, Moved: r.Moved, Error: r.Error, Warnings: r.Warnings,
		Sources: each.Map(r.Sources, func(s SourceRun) storedSourceRun {
			return storedSourceRun{
				Address: s.Address, Outcome: s.Outcome, Milliseconds: s.Duration.Milliseconds(),
				Requests: s.Requests, Retries: s.Retries, Errors: s.Errors, Warnings: s.Warnings,
				Kind: s.Kind, Shard: s.Shard, Shards: s.Shards, Owed: s.Owed, Completes: s.Completes,
				Tables: each.Map(s.Tables, func(t TableRun) storedTableRun {
					return storedTableRun{t.Address, t.Name.Schema, t.Name.Table, t.Mode, t.Inserted, t.Updated, t.Unchanged, t.Deleted, t.Rejected, t.Marked, t.Versions}
				}),
			}
		}),
	}
}

func decode(content []byte) (State, error) {
	// The version is read alone, as a newer file may fit nothing else here.
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(content, &head); err != nil {
		return State{}, err
	}
	switch {
	case head.Version > formatVersion:
		return State{}, fmt.Errorf("has format version %d, and this decant reads up to %d: %w", head.Version, formatVersion, errUpgrade)
	case head.Version < 1:
		return State{}, errors.New("it has no format version")
	}
	var stored storedState
	// Saving would drop unknown members.
	if err := jsonv2.Unmarshal(content, &stored, spelling, jsonv2.RejectUnknownMembers(true)); err != nil {
		return State{}, err
	}
	if stored.Lineage == "" {
		return State{}, errors.New("it has no lineage")
	}
	for _, run := range stored.Runs {
		if slices.ContainsFunc(run.Sources, func(s storedSourceRun) bool { return s.Shard < 0 || s.Shard >= max(1, s.Shards) }) {
			return State{}, fmt.Errorf("the run %s has a shard out of range", run.ID)
		}
	}
	s := State{Lineage: stored.Lineage, Serial: stored.Serial, Runs: each.Map(stored.Runs, restoreRun)}
	for _, from := range stored.Databases {
		db := s.Database(from.Identity)
		db.Label = from.Label
		for _, cursors := range from.Cursors {
			db.Cursors[providers.Stream{Source: cursors.Source, Tables: cursors.Tables}] = cursors.Values
		}
		for _, table := range from.Tables {
			restored, err := restoreTable(table)
			if err != nil {
				return State{}, err
			}
			db.Tables = append(db.Tables, restored)
		}
	}
	return s, nil
}

func restoreTable(stored storedTable) (Table, error) {
	if stored.Address == "" || stored.Name == "" {
		return Table{}, errors.New("a table has no address or no name")
	}
	definition := schema.Table{
		Name:    schema.Name{Schema: stored.Schema, Table: stored.Name},
		Key:     stored.Key,
		Indexes: each.Map(stored.Indexes, func(i storedIndex) schema.Index { return schema.Index(i) }),

		Description: stored.Description,
	}
	for _, c := range stored.Columns {
		columnType, err := schema.ParseType(c.Type)
		if err != nil {
			return Table{}, fmt.Errorf("%s, column %q: %w", stored.Address, c.Name, err)
		}
		definition.Columns = append(definition.Columns, schema.Column{Name: c.Name, Type: columnType, Nullable: c.Nullable, Collation: c.Collation, Description: c.Description})
	}
	return Table{
		Address: stored.Address, Definition: definition, PreventDestroy: stored.PreventDestroy,
		RenamedFrom: (*schema.Name)(stored.RenamedFrom), OldColumnNames: stored.OldColumnNames, AsFound: stored.AsFound,
	}, nil
}

func restoreRun(r storedRun) Run {
	return Run{
		ID: r.ID, StartedAt: r.StartedAt, Duration: time.Duration(r.Milliseconds) * time.Millisecond,
		Added: r.Added, Changed: r.Changed, Destroyed: r.Destroyed, Moved: r.Moved, Error: r.Error, Warnings: r.Warnings,
		Sources: each.Map(r.Sources, func(s storedSourceRun) SourceRun {
			return SourceRun{
				Address: s.Address, Outcome: s.Outcome, Duration: time.Duration(s.Milliseconds) * time.Millisecond,
				Requests: s.Requests, Retries: s.Retries, Errors: s.Errors, Warnings: s.Warnings,
				Kind: s.Kind, Shard: s.Shard, Shards: s.Shards, Owed: s.Owed, Completes: s.Completes,
				Tables: each.Map(s.Tables, func(t storedTableRun) TableRun {
					return TableRun{
						Address: t.Address, Name: schema.Name{Schema: t.Schema, Table: t.Name}, Mode: t.Mode, Rejected: t.Rejected,
						Counts: providers.Counts{Inserted: t.Inserted, Updated: t.Updated, Unchanged: t.Unchanged, Deleted: t.Deleted, Marked: t.Marked, Versions: t.Versions},
					}
				}),
			}
		}),
	}
}

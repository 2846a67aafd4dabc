package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// A record is a document with keyless tags and with keyed parts, which have
// keyless notes.
type record struct {
	id, firm, version, text string
	delete                  bool
	tags                    []string
	parts                   []part
}

type part struct {
	number int
	text   string
	notes  []string
}

// model is what the tables must hold, by key.
type model map[string]record

// beats reports whether r wins over an earlier record of its key.
func (r record) beats(earlier record, newest bool) bool {
	version := func(r record) string { return map[bool]string{false: r.version}[r.version == null] }
	return !newest || r.delete && r.version == null || cmp.Compare(version(r), version(earlier)) >= 0
}

func (m model) load(root providers.Target, firm string, records []record) {
	if root.Mode == providers.Replace {
		maps.DeleteFunc(m, func(_ string, r record) bool { return len(root.Partition) == 0 || r.firm == firm })
	}
	winners := model{}
	for _, r := range records {
		if earlier, ok := winners[r.id]; !ok || r.beats(earlier, root.Newest != "") {
			winners[r.id] = r
		}
	}
	for id, r := range winners {
		switch stored, ok := m[id]; {
		case ok && (root.Mode == providers.Append || !r.beats(stored, root.Newest != "")):
		case r.delete:
			delete(m, id)
		default:
			m[id] = r
		}
	}
}

func recordTables(f *fixture) []providers.Target {
	return []providers.Target{
		{Table: f.table("records", "*id NVARCHAR(9)", "firm NVARCHAR(9)", "version INT", "body NVARCHAR(9)")},
		{Table: f.table("tags", "id NVARCHAR(9)", "tag NVARCHAR(9)"), ParentKey: lines("id")},
		{Table: f.table("parts", "*id NVARCHAR(9)", "*number INT", "body NVARCHAR(MAX)"), ParentKey: lines("id")},
		{Table: f.table("notes", "id NVARCHAR(9)", "number INT", "note NVARCHAR(9)"), ParentKey: lines("id", "number"), Parent: 2},
	}
}

// tables gives the rows of the four tables: as lines to load, or as stored.
func tables(records []record, toLoad bool) (rows [4][]string) {
	add := func(table, parentTable int, format string, values ...any) {
		line := fmt.Sprintf(format, values...)
		if toLoad && table > 0 {
			line = strconv.Itoa(len(rows[parentTable])) + ">" + line
		}
		rows[table] = append(rows[table], line)
	}
	for _, r := range records {
		if r.delete {
			add(0, 0, "!%s|NULL|%s|NULL", r.id, r.version)
			continue
		}
		add(0, 0, "%s|%s|%s|%s", r.id, r.firm, r.version, r.text)
		for _, tag := range r.tags {
			add(1, 0, "%s|%s", r.id, tag)
		}
		for i, p := range r.parts {
			if !toLoad && slices.ContainsFunc(r.parts[i+1:], func(later part) bool { return later.number == p.number }) {
				continue
			}
			add(2, 0, "%s|%d|%s", r.id, p.number, p.text)
			for _, note := range p.notes {
				add(3, 2, "%s|%d|%s", r.id, p.number, note)
			}
		}
	}
	return rows
}

func randomRecords(random *rand.Rand, mode providers.Mode, firm string) []record {
	one := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := func() string { return one("x", "X", "x ", "", null) }
	distinct := random.IntN(2) == 0
	texts := func() (some []string) {
		for range random.IntN(4) {
			if next := text(); !distinct || !slices.Contains(some, next) {
				some = append(some, next)
			}
		}
		return some
	}
	records := make([]record, random.IntN(6))
	for i := range records {
		r := record{id: one("a", "A", "b", "ä", "c"), firm: firm, version: one("1", "2", "3", null), text: text(), tags: texts()}
		r.delete = mode != providers.Append && random.IntN(6) == 0
		for range random.IntN(4) {
			r.parts = append(r.parts, part{random.IntN(4), text(), texts()})
		}
		records[i] = r
	}
	return records
}

func TestLoadsAgreeWithAModel(t *testing.T) {
	each(t, func(f *fixture) {
		targets := recordTables(f)
		steps, _ := strconv.Atoi(f.pick("1500", "60", "150"))
		random, want := rand.New(rand.NewPCG(2026, 12)), model{}
		var sizes [4]int64
		for step := range steps {
			mode := []providers.Mode{providers.Append, providers.Replace, providers.Merge, providers.Merge}[random.IntN(4)]
			firm := []string{"f", "F", null}[random.IntN(3)]
			root := providers.Target{Table: targets[0].Table, Newest: []string{"", "version"}[random.IntN(2)]}
			if mode == providers.Replace && random.IntN(3) > 0 {
				root.Partition, root.Partitions = lines("firm"), [][]schema.Value{{f.value(root.Table.Columns[1].Type, firm)}}
			}
			targets[0] = root
			for i := range targets {
				targets[i].Mode = mode
			}
			records := randomRecords(random, mode, firm)
			loaded := tables(records, true)
			load := f.loadOf(targets, loaded[:]...)
			load.Shared = random.IntN(2) == 0
			counts, err := f.db.Load(f.Context(), load)
			f.must(err)
			want.load(targets[0], firm, records)
			for i, rows := range tables(slices.Collect(maps.Values(want)), false) {
				slices.Sort(rows)
				sizes[i] += counts[i].Inserted - counts[i].Deleted
				if got := f.stored(targets[i].Table); !slices.Equal(got, rows) || sizes[i] != int64(len(rows)) {
					f.Fatalf("step %d, %s with newest %q and partition %q of\n%q\n%s holds\n%q, want\n%q; the counts %+v add up to %d",
						step, mode, root.Newest, root.Partition, loaded, targets[i].Table.Name, got, rows, counts[i], sizes[i])
				}
			}
		}
	})
}

package load

import (
	"context"
	"fmt"
	"hash/maphash"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file keeps a bad record that is read again from becoming a second reject.
// A table of rejects has no index, so it is read once in a run, when the first
// reject comes, rather than searched in every commit.

// reject is the values of rejectColumns.
type reject [5]string

var rejectColumns = reject{"table_name", "column_name", "reason", "record", "request"}

var rejectSeed = maphash.MakeSeed()

func (r reject) hash(withRequest bool) uint64 {
	if !withRequest {
		r[len(r)-1] = ""
	}
	return maphash.Comparable(rejectSeed, r)
}

// sighting is a reject of one control row.
type sighting struct {
	unit int
	hash uint64
}

// knownRejects is what a table of rejects holds.
type knownRejects struct {
	earlierRuns map[uint64]struct{} // each with and without its request; nil until read
	thisRun     map[sighting]int
}

// write is Database.Load without the rejects that are stored already. They
// still count as inserted, since this run rejected their records too.
func (r *run) write(ctx context.Context, c *commit, load providers.Load) ([]providers.Counts, error) {
	rows := &withoutKnownRejects{Rows: load.Rows, ctx: ctx, run: r, commit: c, firstPart: map[*Table]map[sighting]int{}}
	load.Rows = rows
	counts, err := r.Database.Load(ctx, load)
	if err != nil {
		return nil, err
	}
	for target, table := range c.tables {
		if seen := rows.firstPart[table]; len(seen) > 0 {
			maps.Copy(table.rejects.thisRun, seen)
			counts[target].Inserted = c.rowCounts()[target]
		}
	}
	return counts, nil
}

type withoutKnownRejects struct {
	providers.Rows
	ctx    context.Context
	run    *run
	commit *commit
	// firstPart has the index of the part that first brought each reject. Twins in
	// one part are two records; in two windows of a control row they are one.
	firstPart map[*Table]map[sighting]int
}

func (w *withoutKnownRejects) Of(target int) iter.Seq2[[]providers.Row, error] {
	table := w.commit.tables[target]
	if !table.Declared.IsRejects {
		return w.Rows.Of(target)
	}
	block := slices.Index(w.run.Source.Tables, table.Declared)
	return func(yield func([]providers.Row, error) bool) {
		decoder := decoders.Get().(*spool.Decoder)
		defer decoders.Put(decoder)
		for _, p := range w.commit.parts {
			sift := func(rows []providers.Row, err error) bool {
				if err != nil {
					return yield(nil, err)
				}
				rows = w.unknown(table, p, rows)
				return len(rows) == 0 || yield(rows, nil)
			}
			if p.unit.tables[block] == table && !w.commit.replay(p, block, decoder, sift) {
				return
			}
		}
	}
}

// unknown returns those of a part's rejects that table has yet to get.
func (w *withoutKnownRejects) unknown(table *Table, p *part, rows []providers.Row) (unknown []providers.Row) {
	known := &table.rejects
	if known.earlierRuns == nil {
		known.earlierRuns, known.thisRun = w.run.readRejects(w.ctx, table), map[sighting]int{}
	}
	if w.firstPart[table] == nil {
		w.firstPart[table] = map[sighting]int{}
	}
	firstPart := w.firstPart[table]
	for _, row := range rows {
		this := rejectIn(table.Declared, row)
		seen := sighting{p.unit.number, this.hash(w.run.Source.OnlyNew)}
		if _, ok := firstPart[seen]; !ok {
			firstPart[seen] = p.index
		}
		_, stored := known.earlierRuns[this.hash(w.run.requestTellsApart(p.unit))]
		_, committed := known.thisRun[seen]
		if !stored && !committed && firstPart[seen] == p.index {
			unknown = append(unknown, row)
		}
	}
	return unknown
}

// requestTellsApart reports whether the same text from another request is another
// record. It is not where a record comes again on another page, or under a later cursor.
func (r *run) requestTellsApart(u *unit) bool {
	source := r.Source
	switch {
	case source.OnlyNew:
		return true
	case source.Cursor != nil:
		isNewControlRow := source.Control != nil && !r.FullRefresh && !r.spans[u.number-1].Resumed
		return isNewControlRow
	}
	return source.Control != nil || source.Files != nil || source.Blobs != nil
}

func rejectIn(rejects *config.Table, row providers.Row) (values reject) {
	for position, column := range rejects.Columns {
		if i := slices.Index(rejectColumns[:], column.Name); i >= 0 {
			values[i] = row.Values[position].Text
		}
	}
	return values
}

// readRejects only warns of a failure: a login may be allowed to insert rejects and not to read them.
func (r *run) readRejects(ctx context.Context, table *Table) map[uint64]struct{} {
	var columns []string
	for _, name := range rejectColumns {
		columns = append(columns, r.Database.Quote(name))
	}
	query := providers.Statement{SQL: "SELECT " + strings.Join(columns, ", ") + " FROM " + r.Database.QuoteTable(table.Definition.Name)}
	hashes := map[uint64]struct{}{}
	err := r.Database.Query(ctx, query, func([]string) error { return nil }, func(row []schema.Raw) error {
		var stored reject
		for i, value := range row {
			stored[i] = value.Text
		}
		hashes[stored.hash(true)], hashes[stored.hash(false)] = struct{}{}, struct{}{}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		r.Warn(fmt.Sprintf("cannot read %s, so it may get a record again that it holds already: %v", table.Definition.Name, err))
	}
	return hashes
}

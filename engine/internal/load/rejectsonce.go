package load

import (
	"context"
	"fmt"
	"hash/maphash"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file keeps a bad record that is read again from becoming a second reject.
// A table of rejects has no index, so it is read once in a run, when the first
// reject comes, rather than searched in every commit.

// reject is what a row of a table of rejects says.
type reject struct{ table, column, reason, record, request string }

var rejectColumns = []string{"table_name", "column_name", "reason", "record", "request"}

func rejectOf(text func(column string) string) reject {
	return reject{text("table_name"), text("column_name"), text("reason"), text("record"), text("request")}
}

func rejectIn(rejects *config.Table, row providers.Row) reject {
	return rejectOf(func(name string) string { return row.Values[columnIndex(rejects, name)].Text })
}

func (r reject) String() string {
	return fmt.Sprintf("from %s, has in column %q: %s", r.request, r.column, r.reason)
}

var rejectSeed = maphash.MakeSeed()

func (r reject) hash(withRequest bool) uint64 {
	if !withRequest {
		r.request = ""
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
	earlierRuns map[uint64][]string // the requests that brought each; nil until read
	thisRun     map[sighting]int
}

// write is Database.Load without the rejects that are stored already. They
// still count as inserted, since this run rejected their records too.
func (r *run) write(ctx context.Context, c *commit, load providers.Load) ([]providers.Counts, error) {
	if r.hooksReadRejects {
		return r.Database.Load(ctx, load)
	}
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
		stored := slices.ContainsFunc(known.earlierRuns[this.hash(false)], func(earlier string) bool {
			return w.run.asksForTheSame(p.unit, earlier, this.request)
		})
		_, committed := known.thisRun[seen]
		if !stored && !committed && firstPart[seen] == p.index {
			unknown = append(unknown, row)
		}
	}
	return unknown
}

// asksForTheSame reports whether an earlier request was u's too. A record comes
// again on another page or under a later cursor, but the same text in another
// file, or for another control row, is another record.
func (r *run) asksForTheSame(u *unit, earlier, request string) bool {
	readsFiles := r.Source.HTTP == nil && r.Source.Query == nil
	isNewControlRow := r.Source.Control != nil && r.cursor != nil && !r.FullRefresh && !r.spans[u.number-1].Resumed
	if readsFiles || isNewControlRow {
		return earlier == request
	}
	var controlWords []string
	for _, field := range u.each {
		controlWords = append(controlWords, wordsOf(field.Value.Text)...)
	}
	// Each control value that the request shows must follow the same word in the earlier one.
	earlierText := " " + strings.Join(wordsOf(earlier), " ") + " "
	previous := ""
	for _, word := range wordsOf(request) {
		if slices.Contains(controlWords, word) && !strings.Contains(earlierText, previous+" "+word+" ") {
			return false
		}
		previous = " " + word
	}
	return true
}

func wordsOf(text string) []string {
	if unescaped, err := url.QueryUnescape(text); err == nil {
		text = unescaped
	}
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// readsRejectsByRun reports whether a hook seems to pick rejects by their run,
// and so needs every run to store its own.
func (r *run) readsRejectsByRun() bool {
	var each []providers.Field
	if len(r.Layout.units) > 0 {
		each = r.Layout.units[0].each
	}
	statements, _ := r.render(slices.Concat(r.Source.PreSQL, r.Source.PostSQL), each) // a failure is reported where it runs
	return slices.ContainsFunc(statements, func(s providers.Statement) bool {
		sql := strings.ToLower(s.SQL)
		return strings.Contains(sql, "_rejects") && (strings.Contains(sql, "run_id") || strings.Contains(sql, "rejected_at"))
	})
}

// readRejects only warns of a failure: a login may be allowed to insert rejects and not to read them.
func (r *run) readRejects(ctx context.Context, table *Table) map[uint64][]string {
	var columns []string
	for _, name := range rejectColumns {
		columns = append(columns, r.Database.Quote(name))
	}
	query := providers.Statement{SQL: "SELECT " + strings.Join(columns, ", ") + " FROM " + r.Database.QuoteTable(table.Definition.Name)}
	requests := map[uint64][]string{}
	err := r.Database.Query(ctx, query, func([]string) error { return nil }, func(row []schema.Raw) error {
		stored := rejectOf(func(name string) string { return row[slices.Index(rejectColumns, name)].Text })
		hash := stored.hash(false)
		requests[hash] = append(requests[hash], stored.request)
		return nil
	})
	if err != nil && ctx.Err() == nil {
		r.Warn(fmt.Sprintf("cannot read %s, so it may get a record again that it holds already: %v", table.Definition.Name, err))
	}
	return requests
}

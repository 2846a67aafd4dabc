package load

import (
	"context"
	"fmt"
	"hash/maphash"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file keeps a bad record that is read again from becoming a second reject.
// A table of rejects has no index, so it is read once in a run, when the first
// reject comes, rather than searched in every commit.

// reject is what a row of a table of rejects says.
type reject struct{ table, column, reason, record, request string }

func rejectIn(rejects *config.Table, row providers.Row) reject {
	text := func(name string) string { return row.Values[columnIndex(rejects, name)].Text }
	return reject{text("table_name"), text("column_name"), text("reason"), text("record"), text("request")}
}

func (r reject) String() string {
	if r.column == "" {
		return fmt.Sprintf("from %s, fails %s", r.request, r.reason)
	}
	return fmt.Sprintf("from %s, has in column %q: %s", r.request, r.column, r.reason)
}

func (r reject) hash(withRequest bool) uint64 {
	if !withRequest {
		r.request = ""
	}
	return maphash.Comparable(seed, r)
}

// sighting is a reject of one control row.
type sighting struct {
	unit int
	hash uint64
}

// knownRejects is what a table of rejects holds, or will.
type knownRejects struct {
	earlierRuns map[uint64][]string // the requests that brought each, asWords; nil until read
	// thisRun has the window that first brought each. Twins in one window are two
	// records; in two windows of a control row they are one.
	thisRun map[sighting]schema.Raw
}

// newRejects returns those of a part's rejects that table has yet to get.
func (r *run) newRejects(ctx context.Context, table *Table, p *part, rows []providers.Row) (unknown []providers.Row) {
	if r.hooksReadRejects {
		return rows
	}
	known := &table.rejects
	if known.earlierRuns == nil {
		known.earlierRuns, known.thisRun = r.readRejects(ctx, table), map[sighting]schema.Raw{}
	}
	window := p.slice.Request.Value
	for _, row := range rows {
		this := rejectIn(table.Declared, row)
		seen := sighting{p.unit.number, this.hash(r.Source.OnlyNew)}
		if _, ok := known.thisRun[seen]; !ok {
			known.thisRun[seen] = window
		}
		isStored := slices.ContainsFunc(known.earlierRuns[this.hash(false)], r.asksForTheSame(p.unit, this.request))
		if !isStored && known.thisRun[seen] == window {
			unknown = append(unknown, row)
		}
	}
	return unknown
}

// asksForTheSame returns the test of whether an earlier request was u's too. A
// record comes again on another page or under a later cursor, but the same text
// in another file, or for another control row, is another record.
func (r *run) asksForTheSame(u *unit, request string) func(earlier string) bool {
	request = asWords(request)
	isNewControlRow := r.Source.Control != nil && r.cursor != nil && !r.FullRefresh && !r.spans[u.number-1].Resumed
	if r.Source.ListsFiles() || isNewControlRow {
		return func(earlier string) bool { return earlier == request }
	}
	// Each control value that the request shows must follow the same word in the earlier one.
	var controlWords string
	for _, field := range r.Layout.rowOf(u).Fields() {
		controlWords += asWords(field.Value.Text)
	}
	var pairs []string
	words := strings.Fields(request)
	for i := 1; i < len(words); i++ {
		if word := " " + words[i] + " "; strings.Contains(controlWords, word) {
			pairs = append(pairs, " "+words[i-1]+word)
		}
	}
	return func(earlier string) bool {
		return !slices.ContainsFunc(pairs, func(pair string) bool { return !strings.Contains(earlier, pair) })
	}
}

// asWords is text's words, each between two spaces.
func asWords(text string) string {
	if unescaped, err := url.QueryUnescape(text); err == nil {
		text = unescaped
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(words, " ") + " "
}

// readsRejectsByRun reports whether a hook seems to pick rejects by their run,
// and so needs every run to store its own.
func (r *run) readsRejectsByRun() bool {
	var firstRow []providers.Field
	if len(r.Layout.units) > 0 {
		firstRow = r.Layout.rowOf(r.Layout.units[0]).Fields()
	}
	statements, _ := r.render(slices.Concat(r.Source.PreSQL, r.Source.PostSQL), firstRow) // a failure is reported where it runs
	return slices.ContainsFunc(statements, func(s providers.Statement) bool {
		sql := strings.ToLower(s.SQL)
		return strings.Contains(sql, "_rejects") && (strings.Contains(sql, "run_id") || strings.Contains(sql, "rejected_at"))
	})
}

// readRejects only warns of a failure: a login may be allowed to insert rejects and not to read them.
func (r *run) readRejects(ctx context.Context, table *Table) map[uint64][]string {
	columns := each.Map([]string{"table_name", "column_name", "reason", "record", "request"}, r.Database.Quote)
	query := providers.Statement{SQL: "SELECT " + strings.Join(columns, ", ") + " FROM " + r.Database.QuoteTable(table.Definition.Name)}
	requests := map[uint64][]string{}
	err := r.Database.Query(ctx, query, func([]string) error { return nil }, func(row []schema.Raw) error {
		stored := reject{row[0].Text, row[1].Text, row[2].Text, row[3].Text, row[4].Text}
		hash := stored.hash(false)
		requests[hash] = append(requests[hash], asWords(stored.request))
		return nil
	})
	if err != nil && ctx.Err() == nil {
		r.Warn(fmt.Sprintf("cannot read %s, so it may get a record again that it holds already: %v", table.Definition.Name, err))
	}
	return requests
}

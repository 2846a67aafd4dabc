// Package runlog keeps the table _decant_runs, and reads past runs from there and from the state.
package runlog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

// This file is the stored format: a runs.Record is a row for each of its tables.

const (
	tableName     = "_decant_runs"
	formatVersion = 1
	// longestText bounds the texts that every row of a record repeats. details has them whole.
	longestText  = 2000
	ordinaryLoad = "load"
	timeLayout   = "2006-01-02 15:04:05.999"
)

// row is one row of the table.
type row struct {
	runs.Record
	table                    state.TableRun
	version, number, latest  int
	errorCount, warningCount int
	firstError, warnings     string
	details                  string
}

// details is the JSON in a record's first row.
type details struct {
	Errors      []string  `json:"errors,omitempty"`
	Warnings    []string  `json:"warnings,omitempty"`
	Owed        []string  `json:"owed,omitempty"`
	Completes   time.Time `json:"completes,omitzero"`
	Committed   int       `json:"committed_tables,omitempty"` // the first so many rows
	RunWarnings []string  `json:"run_warnings,omitempty"`
	Added       int       `json:"added,omitempty"`
	Changed     int       `json:"changed,omitempty"`
	Destroyed   int       `json:"destroyed,omitempty"`
	Moved       int       `json:"moved,omitempty"`
}

// cell is a column, bound to its place in a row. Its text is empty for NULL.
type cell struct {
	schema.Column
	get func() string
	set func(string) error
}

var anyText = schema.Type{Kind: schema.NVarChar, Length: schema.Max}

func word(length int) schema.Type { return schema.Type{Kind: schema.VarChar, Length: length} }

func (r *row) cells() []cell {
	return []cell{
		moment("run_started_at", &r.Run.StartedAt),
		text("run_id", word(36), &r.Run.ID),
		number("source_number", schema.Int, &r.Number),
		number("table_number", schema.Int, &r.number),
		text("source", anyText, &r.Address),
		number("shard", schema.Int, &r.Shard),
		number("shards", schema.Int, &r.Shards),
		text("kind", word(20), &r.Kind),
		text("outcome", word(20), &r.Outcome),
		number("is_latest", schema.TinyInt, &r.latest),
		moment("started_at", &r.StartedAt),
		moment("ended_at", &r.EndedAt).orNull(),
		moment("last_success_at", &r.LoadedAt).orNull(),
		milliseconds("duration_ms", &r.Duration),
		number("requests", schema.BigInt, &r.Requests),
		number("retries", schema.BigInt, &r.Retries),
		text("table_address", anyText, &r.table.Address).orNull(),
		text("table_schema", anyText, &r.table.Name.Schema).orNull(),
		text("table_name", anyText, &r.table.Name.Table).orNull(),
		text("mode", word(20), &r.table.Mode).orNull(),
		number("rows_inserted", schema.BigInt, &r.table.Inserted),
		number("rows_updated", schema.BigInt, &r.table.Updated),
		number("rows_unchanged", schema.BigInt, &r.table.Unchanged),
		number("rows_deleted", schema.BigInt, &r.table.Deleted),
		number("rows_marked", schema.BigInt, &r.table.Marked),
		number("rows_rejected", schema.BigInt, &r.table.Rejected),
		number("versions", schema.BigInt, &r.table.Versions),
		number("error_count", schema.Int, &r.errorCount),
		text("error", anyText, &r.firstError).orNull(),
		number("warning_count", schema.Int, &r.warningCount),
		text("warnings", anyText, &r.warnings).orNull(),
		number("owed_count", schema.Int, &r.OwedCount),
		text("owed_rows", anyText, &r.OwedNames).orNull(),
		text("details", anyText, &r.details).orNull(),
		number("format_version", schema.Int, &r.version),
	}
}

func (c cell) orNull() cell {
	c.Nullable = true
	return c
}

func text[T ~string](name string, t schema.Type, place *T) cell {
	return cell{schema.Column{Name: name, Type: t}, func() string { return string(*place) }, func(stored string) error {
		*place = T(stored)
		return nil
	}}
}

func number[N int | int64](name string, kind schema.Kind, place *N) cell {
	get := func() string { return strconv.FormatInt(int64(*place), 10) }
	return cell{schema.Column{Name: name, Type: schema.Type{Kind: kind}}, get, func(stored string) error {
		n, err := strconv.ParseInt(stored, 10, 64)
		*place = N(n)
		return err
	}}
}

func milliseconds(name string, place *time.Duration) cell {
	count := place.Milliseconds()
	counted := number(name, schema.BigInt, &count)
	return cell{counted.Column, counted.get, func(stored string) error {
		err := counted.set(stored)
		*place = time.Duration(count) * time.Millisecond
		return err
	}}
}

func moment(name string, place *time.Time) cell {
	get := func() string {
		if place.IsZero() {
			return ""
		}
		return place.UTC().Format(timeLayout)
	}
	return cell{schema.Column{Name: name, Type: schema.Type{Kind: schema.DateTime2, Scale: 3}}, get, func(stored string) (err error) {
		*place, err = time.Parse(timeLayout, stored)
		return err
	}}
}

// definition has the time first in its key, so that recent runs are found, and old ones deleted, by a range.
func definition(name schema.Name) schema.Table {
	return schema.Table{
		Name:    name,
		Columns: each.Map(new(row).cells(), func(c cell) schema.Column { return c.Column }),
		Key:     []string{"run_started_at", "run_id", "source_number", "table_number"},
	}
}

// rowsOf spells a record. A source without tables has one row.
func rowsOf(record runs.Record, isLatest bool, scrub func(string) string) []row {
	run := record.Run
	d := details{
		Errors: each.Map(record.Errors, scrub), Warnings: each.Map(record.Warnings, scrub), RunWarnings: each.Map(run.Warnings, scrub),
		Completes: record.Completes, Committed: len(record.Tables), Added: run.Added, Changed: run.Changed, Destroyed: run.Destroyed, Moved: run.Moved,
	}
	shared := row{Record: record, version: formatVersion, errorCount: len(d.Errors), warningCount: len(d.Warnings)}
	shared.Kind, shared.OwedNames = cmp.Or(record.Kind, ordinaryLoad), storable(scrub(record.OwedNames))
	shared.warnings = storable(strings.Join(d.Warnings, "\n"))
	if len(d.Errors) > 0 {
		shared.firstError = storable(d.Errors[0])
	}
	if isLatest {
		shared.latest, d.Owed = 1, record.Owed
	}
	tables := slices.Concat(record.Tables, record.Untouched)
	rows := slices.Repeat([]row{shared}, max(1, len(tables)))
	for i := range rows {
		rows[i].number = i + 1
	}
	for i, table := range tables {
		rows[i].table = table
	}
	encoded, _ := json.Marshal(d) // fails only for years that no clock shows
	rows[0].details = string(encoded)
	return rows
}

// storable cuts an API's text, and replaces what a database would refuse.
func storable(text string) string {
	return fmt.Sprintf("%.*s", longestText, strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD"))
}

func (r *row) values() ([]schema.Value, error) {
	var values []schema.Value
	for _, c := range r.cells() {
		raw := schema.Raw{Kind: schema.Text, Text: c.get()}
		if raw.IsEmpty() {
			raw.Kind = schema.Null
		}
		converter, _ := schema.NewConverter(c.Type, schema.Spelling{}) // the types are valid
		value, err := converter.Convert(raw)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", c.Name, err)
		}
		values = append(values, value)
	}
	return values, nil
}

// errNewer keeps this release from writing beside rows that it would misread.
var errNewer = errors.New("upgrade decant")

func parseRow(values []schema.Raw) (r row, err error) {
	for i, c := range slices.Backward(r.cells()) { // format_version comes first
		if !values[i].IsNull() {
			err = c.set(values[i].Text)
		}
		if r.version > formatVersion {
			return r, fmt.Errorf("it has format %d, and this decant knows only format %d: %w", r.version, formatVersion, errNewer)
		}
		if err != nil {
			return r, fmt.Errorf("its column %s is damaged: %w", c.Name, err)
		}
	}
	if r.Shard < 0 || r.Shard >= max(1, r.Shards) {
		return r, fmt.Errorf("the run %s is damaged: there is no shard %d of %d", r.Run.ID, r.Shard, r.Shards)
	}
	return r, nil
}

// recordOf reads the rows of one record.
func recordOf(rows []row) (runs.Record, error) {
	record := rows[0].Record
	var d details
	if err := json.Unmarshal([]byte(cmp.Or(rows[0].details, "{}")), &d); err != nil {
		return record, fmt.Errorf("the details of the run %s are damaged: %w", record.Run.ID, err)
	}
	record.Errors, record.Warnings, record.Owed, record.Completes = d.Errors, d.Warnings, d.Owed, d.Completes
	run := &record.Run
	run.Warnings, run.Added, run.Changed, run.Destroyed, run.Moved = d.RunWarnings, d.Added, d.Changed, d.Destroyed, d.Moved
	if record.Kind == ordinaryLoad {
		record.Kind = ""
	}
	for _, r := range rows {
		switch {
		case r.number <= d.Committed:
			record.Tables = append(record.Tables, r.table)
		case r.table.Address != "":
			record.Untouched = append(record.Untouched, r.table)
		}
	}
	return record, nil
}

// Migration creates the log and its index.
func (l *Log) Migration() providers.Migration {
	index := schema.Index{Name: l.DB.IndexName(l.Name, "latest"), Columns: []string{"is_latest"}}
	return providers.Migration{Create: []schema.Table{definition(l.Name)}, Index: []providers.NewIndex{{Table: l.Name, Index: index}}}
}

package runlog

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Log is the run log of one database.
type Log struct {
	DB      providers.Database
	Name    schema.Name
	Exists  bool
	Catalog *providers.Snapshot

	isNewer bool // a later release has written to it
}

// Find looks for the log of a database.
func Find(ctx context.Context, declared *config.Database, db providers.Database) (*Log, error) {
	l := &Log{DB: db, Name: db.Resolve(schema.Name{Schema: declared.OwnSchema, Table: tableName})}
	snapshot, err := db.Inspect(ctx, []schema.Name{l.Name})
	if err != nil {
		return nil, fmt.Errorf("reading the catalog: %w", err)
	}
	l.Exists, l.Catalog = snapshot.Tables[l.Name] != nil, snapshot
	return l, nil
}

// latest reads the records that are marked as the latest, oldest first. With a count,
// it leaves out the other shards of that count, which may be writing theirs.
func (l *Log) latest(ctx context.Context, shard, count int) ([]runs.Record, error) {
	condition := "is_latest = 1"
	if count > 0 {
		condition += fmt.Sprintf(" AND (shards <> %d OR shard = %d)", count, shard)
	}
	records, err := l.read(ctx, condition)
	// A run that waited for a lock began before the run that it follows.
	slices.SortStableFunc(records, func(a, b runs.Record) int { return a.StartedAt.Compare(b.StartedAt) })
	return records, err
}

// limiter is a database that can keep a query to its first rows.
type limiter interface {
	First(rows int, query string) string
}

// recent reads the runs that began at since or later: the last limit of them, or with 0 all.
func (l *Log) recent(ctx context.Context, limit int, since time.Time) ([]runs.Record, error) {
	condition := beganSince(since)
	if db, ok := l.DB.(limiter); ok && limit > 0 {
		starts := db.First(limit, "run_started_at FROM "+l.DB.QuoteTable(l.Name)+" GROUP BY run_started_at ORDER BY run_started_at DESC")
		condition += " AND run_started_at >= (SELECT MIN(run_started_at) FROM (" + starts + ") AS starts)"
	}
	return l.read(ctx, condition)
}

func beganSince(since time.Time) string {
	return "run_started_at >= '" + since.UTC().Format(timeLayout) + "'"
}

func (l *Log) read(ctx context.Context, condition string) (records []runs.Record, err error) {
	if err := l.scan(ctx, condition, func(record runs.Record) { records = append(records, record) }); err != nil {
		return nil, err
	}
	return records, nil
}

// scan hands visit the records that meet condition, one at a time and oldest first.
func (l *Log) scan(ctx context.Context, condition string, visit func(runs.Record)) error {
	if !l.Exists {
		return nil
	}
	table := definition(l.Name)
	columns := each.Map(table.Columns, func(c schema.Column) string { return l.DB.Quote(c.Name) })
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s", strings.Join(columns, ", "), l.DB.QuoteTable(l.Name), condition, strings.Join(table.Key, ", "))
	var rows []row // of the record in hand
	endRecord := func() error {
		if len(rows) == 0 {
			return nil
		}
		record, err := recordOf(rows)
		if err == nil {
			visit(record)
		}
		rows = rows[:0]
		return err
	}
	err := l.DB.Query(ctx, providers.Statement{SQL: query}, func([]string) error { return nil }, func(values []schema.Raw) error {
		r, err := parseRow(values)
		if err == nil && len(rows) > 0 && !rows[0].Is(r.Record) {
			err = endRecord()
		}
		rows = append(rows, r)
		return err
	})
	if err == nil {
		err = endRecord()
	}
	if err != nil {
		l.isNewer = errors.Is(err, errNewer)
		return fmt.Errorf("cannot read the run log %s: %w", l.Name, err)
	}
	return nil
}

// Entry is a record to write.
type Entry struct {
	runs.Record
	IsLatest bool
}

// Write stores entries, each in place of what the log has for its load, in one transaction.
func (l *Log) Write(ctx context.Context, entries []Entry, scrub func(string) string) error {
	if l.isNewer || len(entries) == 0 { // reading has warned of the first
		return nil
	}
	var all batch
	for _, entry := range entries {
		for _, r := range rowsOf(entry.Record, entry.IsLatest, scrub) {
			values, err := r.values()
			if err != nil {
				return err
			}
			all = append(all, providers.Row{ID: int64(len(all) + 1), Values: values})
		}
	}
	_, err := l.DB.Load(ctx, providers.Load{Targets: []providers.Target{{Table: definition(l.Name), Mode: providers.Merge}}, Rows: all, Shared: true})
	return err
}

// batch is the providers.Rows of one table, all at hand.
type batch []providers.Row

func (b batch) Of(int) iter.Seq2[[]providers.Row, error] {
	return func(yield func([]providers.Row, error) bool) { yield(b, nil) }
}

func (b batch) Wait() (providers.Arrival, error) {
	return providers.Arrival{Rows: []int64{int64(len(b))}}, nil
}

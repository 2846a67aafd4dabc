package sqlrun

import (
	"context"
	"fmt"

	"github.com/decant/decant/internal/bookkeeping"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file brings checkpoints from the table of one schema to that of another.

// UseOwnSchema says where decant's own tables are. It comes before any other call.
func (r *Runner) UseOwnSchema(name string) { r.ownSchema = name }

// hashLiteral needs no escaping, as a digest is hexadecimal.
func hashLiteral(text string) string { return "'" + Digest(text) + "'" }

// CheckpointsIn reads the checkpoints of sources from a table that is not this connection's.
func (r *Runner) CheckpointsIn(ctx context.Context, table schema.Name, sources []string) (map[providers.Stream]map[string]string, error) {
	var (
		format, newest             int
		source, tables, key, value string
	)
	streams := map[providers.Stream]map[string]string{}
	query := fmt.Sprintf("SELECT format_version, source_name, table_names, control_key, cursor_value FROM %s WHERE source_hash IN (%s)",
		r.QuoteTable(table), Join(sources, hashLiteral))
	err := r.Each(ctx, query, r.QueryOptions, []any{&format, &source, &tables, &key, &value}, func() {
		addCheckpoint(streams, unescape(source), tables, key, value)
		newest = max(newest, format)
	})
	if err == nil && newest > checkpointFormat {
		err = fmt.Errorf("it has format %d, from a newer decant; upgrade decant", newest)
	}
	return streams, err
}

// MoveCheckpoints moves streams into this connection's table, in one transaction.
// The other rows of their table stay, as they may be another configuration's.
func (r *Runner) MoveCheckpoints(ctx context.Context, from schema.Name, streams []providers.Stream) error {
	columns := r.QuoteColumns(bookkeeping.Checkpoints(from).Columns)
	var statements []string
	for _, stream := range streams {
		rows := fmt.Sprintf("%s WHERE source_hash = %s AND tables_hash = %s", r.QuoteTable(from), hashLiteral(stream.Source), hashLiteral(stream.Tables))
		statements = append(statements,
			fmt.Sprintf("INSERT INTO %s (%[2]s) SELECT %[2]s FROM %s", r.QuoteTable(r.checkpointName()), columns, rows),
			"DELETE FROM "+rows)
	}
	return r.Alter(ctx, statements)
}

package sqlrun

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/decant/decant/internal/bookkeeping"
	"github.com/decant/decant/internal/packed"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

const (
	checkpointFormat = 1
	// checkpointsAtOnce keeps a statement well within SQL Server's 2,100 parameters.
	checkpointsAtOnce = 200
)

func (r *Runner) checkpointName() schema.Name {
	return r.Resolve(schema.Name{Schema: r.ownSchema, Table: bookkeeping.CheckpointTable})
}

// Checkpoints returns the committed values of each stream of a source.
func (r *Runner) Checkpoints(ctx context.Context, source string) (map[providers.Stream]map[string]string, error) {
	return r.CheckpointsOf(ctx, []string{source})
}

// CheckpointsOf is Checkpoints for many sources at once.
func (r *Runner) CheckpointsOf(ctx context.Context, sources []string) (map[providers.Stream]map[string]string, error) {
	streams := map[providers.Stream]map[string]string{}
	err := r.outwait(ctx, func() error {
		conn, err := r.Pool.Conn(ctx)
		if err != nil {
			return err
		}
		defer afterGrace(ctx, r.hangUp(conn))()
		clear(streams)
		err = r.readStreams(ctx, conn, sources, streams)
		Release(conn, err != nil)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", r.checkpointName(), err)
	}
	return streams, nil
}

func (r *Runner) readStreams(ctx context.Context, conn *sql.Conn, sources []string, streams map[providers.Stream]map[string]string) error {
	if exists, err := r.findCheckpoints(ctx, conn); err != nil || !exists {
		return err
	}
	r.checkpointsMade.Store(true)
	var texts packed.Texts
	for sources := range slices.Chunk(sources, checkpointsAtOnce) {
		byHash := map[string]string{}
		var args []any
		hashes := Join(sources, func(source string) string {
			byHash[Digest(source)], args = source, append(args, Digest(source))
			return r.hashParameter(len(args))
		})
		// A load replaces checkpoints in about the order that it wrote them, and so frees one block of texts after another.
		table := r.QuoteTable(r.checkpointName()) + r.InWrittenOrder
		query := fmt.Sprintf("SELECT source_hash, table_names, control_key, cursor_value FROM %s WHERE source_hash IN (%s)", table, hashes)
		r.Trace(query)
		var hash, tables, key, value string
		err := EachRow(ctx, conn.QueryContext, query, slices.Concat(r.QueryOptions, args), []any{&hash, &tables, &key, &value}, func() {
			addCheckpoint(streams, byHash[hash], tables, texts.Copy(key), texts.Copy(value))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// addCheckpoint takes tables, key and value as they are stored.
func addCheckpoint(streams map[providers.Stream]map[string]string, source, tables, key, value string) {
	stream := providers.Stream{Source: source, Tables: unescape(tables)}
	if streams[stream] == nil {
		streams[stream] = map[string]string{}
	}
	streams[stream][unescape(key)] = unescape(value)
}

// findCheckpoints reports whether the table exists, and refuses one that a
// newer decant has written to.
func (r *Runner) findCheckpoints(ctx context.Context, conn *sql.Conn) (bool, error) {
	query, name := r.Backend.Exists(r.checkpointName())
	if found, err := r.Number(ctx, conn, query, name); err != nil || found == 0 {
		return false, err
	}
	format, err := r.Number(ctx, conn, "SELECT MAX(format_version) FROM "+r.QuoteTable(r.checkpointName()))
	if err == nil && format > checkpointFormat {
		err = fmt.Errorf("it has format %d, from a newer decant, and this one knows only format %d; upgrade decant", format, checkpointFormat)
	}
	return true, err
}

// advanceCheckpoints runs in the transaction of a load. It only queues: if the
// comparison fails, the rollback takes back what was written after it.
func (j job) advanceCheckpoints(ctx context.Context, load providers.Load, arrival providers.Arrival) error {
	if load.Stream == (providers.Stream{}) || len(arrival.Checkpoints)+len(arrival.StartedFrom) == 0 && !load.Reset {
		return nil
	}
	doing := func(verb string) func(error) error {
		return func(err error) error { return fmt.Errorf("%s %s: %w", verb, j.checkpointName(), err) }
	}
	exists, err := j.ensureCheckpoints(ctx, len(arrival.Checkpoints) > 0)
	if err != nil {
		return doing("writing")(err)
	}
	stored := map[string]string{}
	if !exists {
		return j.compareCheckpoints(stored, arrival.StartedFrom)
	}
	if embedded, ok := j.session.(Embedded); ok && !load.Reset {
		arrival, err = j.embeddedCheckpoints(embedded, load.Stream).swap(ctx, arrival)
		if err != nil {
			return doing("writing")(err)
		}
	}
	err = explaining(ctx, doing("reading"), func(ctx context.Context) error {
		return j.readCheckpoints(ctx, load.Stream, slices.Sorted(maps.Keys(arrival.StartedFrom)), stored)
	})
	if err != nil {
		return err
	}
	if err := j.then(ctx, func() error { return j.compareCheckpoints(stored, arrival.StartedFrom) }); err != nil {
		return err
	}
	return explaining(ctx, doing("writing"), func(ctx context.Context) error { return j.saveCheckpoints(ctx, load, arrival.Checkpoints) })
}

func (j job) compareCheckpoints(stored, startedFrom map[string]string) error {
	for key, started := range startedFrom {
		if stored[key] != started {
			return fmt.Errorf("its checkpoint in %s has changed since this run read it, so these rows were not committed: they could repeat or skip others. "+
				"Run it again to resume from the stored checkpoint", j.checkpointName())
		}
	}
	return nil
}

// checkpointsOf is what follows FROM for the checkpoints of keys, or without keys for all of stream.
func (j job) checkpointsOf(stream providers.Stream, keys []string) (from string, args []any) {
	from = fmt.Sprintf("%s WHERE source_hash = %s AND tables_hash = %s", j.QuoteTable(j.checkpointName()), j.hashParameter(1), j.hashParameter(2))
	args = []any{Digest(stream.Source), Digest(stream.Tables)}
	if len(keys) == 0 {
		return from, args
	}
	var hashes []string
	for _, key := range keys {
		args = append(args, Digest(key))
		hashes = append(hashes, j.hashParameter(len(args)))
	}
	return from + " AND key_hash IN (" + strings.Join(hashes, ", ") + ")", args
}

// readCheckpoints queues the queries that put the checkpoints of keys into stored.
func (j job) readCheckpoints(ctx context.Context, stream providers.Stream, keys []string, stored map[string]string) error {
	if embedded, ok := j.session.(Embedded); ok {
		return j.embeddedCheckpoints(embedded, stream).read(ctx, keys, stored)
	}
	for keys := range slices.Chunk(keys, checkpointsAtOnce) {
		from, args := j.checkpointsOf(stream, keys)
		var key, value string
		err := j.enqueue(ctx, &Statement{
			SQL: "SELECT control_key, cursor_value FROM " + from, Args: args,
			Targets: []any{&key, &value}, Visit: func() { stored[unescape(key)] = unescape(value) },
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (j job) saveCheckpoints(ctx context.Context, load providers.Load, values map[string]string) error {
	if load.Reset {
		if err := j.deleteCheckpoints(ctx, load.Stream, nil); err != nil {
			return err
		}
	}
	if embedded, ok := j.session.(Embedded); ok {
		return j.embeddedCheckpoints(embedded, load.Stream).overwrite(ctx, values)
	}
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(values)), checkpointsAtOnce) {
		if err := j.deleteCheckpoints(ctx, load.Stream, keys); err != nil {
			return err
		}
		if err := j.insertCheckpoints(ctx, load.Stream, keys, values); err != nil {
			return err
		}
	}
	return nil
}

func (j job) deleteCheckpoints(ctx context.Context, stream providers.Stream, keys []string) error {
	from, args := j.checkpointsOf(stream, keys)
	return j.change(ctx, nil, "DELETE FROM "+from, args...)
}

func (j job) insertCheckpoints(ctx context.Context, stream providers.Stream, keys []string, values map[string]string) error {
	args := []any{Digest(stream.Source), Digest(stream.Tables), escape(stream.Source), escape(stream.Tables)}
	for _, key := range keys {
		args = append(args, Digest(key), escape(key), escape(values[key]))
	}
	return j.change(ctx, nil, j.checkpointInsert(len(keys)), args...)
}

// checkpointInsert takes the stream's two hashes and two names, and then each row's key hash, key and value.
func (r *Runner) checkpointInsert(count int) string {
	rows := make([]string, count)
	for i := range rows {
		own := 4 + 3*i
		rows[i] = fmt.Sprintf("(%d, %s)", checkpointFormat, Join([]int{1, 2, 3, 4, own + 1, own + 2, own + 3}, r.parameter))
	}
	return "INSERT INTO " + r.QuoteTable(r.checkpointName()) +
		" (format_version, source_hash, tables_hash, source_name, table_names, key_hash, control_key, cursor_value) VALUES " + strings.Join(rows, ", ")
}

func (r *Runner) parameter(n int) string { return r.Placeholder + strconv.Itoa(n) }

// AnyText is the type that holds every text.
var AnyText = schema.Type{Kind: schema.NVarChar, Length: schema.Max}

// The primary key is made of hashes, so that a control row of any length fits it.
var hashType = schema.Type{Kind: schema.VarChar, Length: 32}

// hashParameter has the column's own type, without which SQL Server scans the table.
func (r *Runner) hashParameter(n int) string {
	return fmt.Sprintf("CAST(%s AS %s)", r.parameter(n), hashType)
}

func (j job) ensureCheckpoints(ctx context.Context, create bool) (exists bool, err error) {
	if j.checkpointsMade.Load() {
		return true, nil
	}
	if err := j.flush(ctx); err != nil {
		return false, err
	}
	exists, err = j.findCheckpoints(ctx, j.conn)
	if err != nil || exists || !create {
		// One that this transaction makes is not remembered: it may be rolled back.
		j.checkpointsMade.Store(exists && err == nil)
		return exists, err
	}
	_, err = j.exec(ctx, fmt.Sprintf("CREATE TABLE %[1]s (format_version INT NOT NULL, "+
		"source_hash %[2]s NOT NULL, tables_hash %[2]s NOT NULL, key_hash %[2]s NOT NULL, "+
		"source_name %[3]s NOT NULL, table_names %[3]s NOT NULL, control_key %[3]s NOT NULL, cursor_value %[3]s NOT NULL, "+
		"PRIMARY KEY (source_hash, tables_hash, key_hash))",
		j.QuoteTable(j.checkpointName()), hashType, j.ColumnType(schema.Column{Type: AnyText})))
	if err != nil {
		return false, fmt.Errorf("cannot create it; allow this login to, have a DBA run the script of decant plan -sql, or set checkpoints = false in the database block: %w", err)
	}
	return true, nil
}

// escape quotes text that a database would refuse or alter.
func escape(text string) string {
	if strings.HasPrefix(text, `"`) || strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
		return strconv.Quote(text)
	}
	return text
}

func unescape(text string) string {
	if unquoted, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return unquoted
	}
	return text
}

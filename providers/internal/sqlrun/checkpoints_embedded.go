package sqlrun

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/decant/decant/providers"
)

// embeddedCheckpoints are those of one stream in an embedded database, which
// has no round trips to save, and is fastest with a statement for each.
type embeddedCheckpoints struct {
	session                Embedded
	sourceHash, tablesHash string
	source, tables         string // as stored
	table, isKey, insert   string // SQL
}

func (j job) embeddedCheckpoints(session Embedded, stream providers.Stream) embeddedCheckpoints {
	return embeddedCheckpoints{
		session: session, sourceHash: Digest(stream.Source), tablesHash: Digest(stream.Tables),
		source: escape(stream.Source), tables: escape(stream.Tables),
		table:  j.QuoteTable(j.checkpointName()),
		isKey:  "source_hash = ?1 AND tables_hash = ?2 AND key_hash = ?3 AND control_key = ?4",
		insert: j.checkpointInsert(1),
	}
}

// swap writes each checkpoint that it finds just as the run started from, and so
// seeks it only once. It returns the rest, which are still to be compared and written.
func (c embeddedCheckpoints) swap(ctx context.Context, arrival providers.Arrival) (rest providers.Arrival, err error) {
	add := c.insert + " ON CONFLICT DO NOTHING"
	change := fmt.Sprintf("UPDATE %s SET format_version = %d, cursor_value = ?5 WHERE %s AND cursor_value = ?6", c.table, checkpointFormat, c.isKey)
	rest.Checkpoints, rest.StartedFrom = maps.Clone(arrival.Checkpoints), maps.Clone(arrival.StartedFrom)
	for key, value := range arrival.Checkpoints {
		var written int64
		switch started, isCompared := arrival.StartedFrom[key]; {
		case !isCompared:
		case started == "":
			written, err = c.write(ctx, add, key, value)
		default:
			_, written, err = c.session.Brief(ctx, change, c.sourceHash, c.tablesHash, Digest(key), escape(key), escape(value), escape(started))
		}
		if err != nil {
			return rest, err
		}
		if written > 0 {
			delete(rest.Checkpoints, key)
			delete(rest.StartedFrom, key)
		}
	}
	return rest, nil
}

// read puts the checkpoints of keys into stored.
func (c embeddedCheckpoints) read(ctx context.Context, keys []string, stored map[string]string) error {
	query := "SELECT cursor_value FROM " + c.table + " WHERE " + c.isKey
	for _, key := range keys {
		value, _, err := c.session.Brief(ctx, query, c.sourceHash, c.tablesHash, Digest(key), escape(key))
		if err != nil {
			return err
		}
		stored[key] = unescape(value)
	}
	return nil
}

// overwrite deletes no row first, and so leaves the index alone.
func (c embeddedCheckpoints) overwrite(ctx context.Context, values map[string]string) error {
	upsert := c.insert + " ON CONFLICT DO UPDATE SET format_version = excluded.format_version, cursor_value = excluded.cursor_value"
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if _, err := c.write(ctx, upsert, key, values[key]); err != nil {
			return err
		}
	}
	return nil
}

func (c embeddedCheckpoints) write(ctx context.Context, insert, key, value string) (written int64, err error) {
	_, written, err = c.session.Brief(ctx, insert, c.sourceHash, c.tablesHash, c.source, c.tables, Digest(key), escape(key), escape(value))
	return written, err
}

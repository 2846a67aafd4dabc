package sqlrun

import (
	"context"
	"database/sql"
	"strings"
)

// Live is what a table has in the database, whatever was declared.
type Live struct {
	// UniqueKey is set when a repeated key makes a Copy fail.
	UniqueKey bool
	// Collations are those of the text columns that may compare other than
	// byte for byte, by name in lower case.
	Collations map[string]string
}

// findLive asks once for each table, until the schema is next altered.
func (l *loader) findLive(ctx context.Context, t *table) (err error) {
	id := t.name + strings.Join(t.Table.Key, "\x00")
	if live, ok := l.live.Load(id); ok {
		t.live = live.(Live)
		return nil
	}
	t.live, err = l.session.Describe(ctx, t.Table)
	if err == nil {
		l.live.Store(id, t.live)
	}
	return err
}

// ReadCollations runs a query for a table's columns and their collations.
func ReadCollations(ctx context.Context, conn *sql.Conn, query, table string) (map[string]string, error) {
	collations := map[string]string{}
	var column, collation string
	err := EachRow(ctx, conn.QueryContext, query, []any{table}, []any{&column, &collation}, func() {
		collations[strings.ToLower(column)] = collation
	})
	return collations, err
}

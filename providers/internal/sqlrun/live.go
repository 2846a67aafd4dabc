package sqlrun

import (
	"context"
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

// findLive takes what the plan found, or else asks once for each table, until the schema is next altered.
func (l *loader) findLive(ctx context.Context, t *table) (err error) {
	if l.LiveOf != nil && t.Stored != nil && len(t.Stored.Columns) > 0 && !l.mayHaveAltered.Load() {
		t.live = l.LiveOf(t.Stored)
		return nil
	}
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

// ReadCollations gives the statement that fills Collations from a query for a table's columns and theirs.
func (live *Live) ReadCollations(query, table string) *Statement {
	live.Collations = map[string]string{}
	var column, collation string
	return &Statement{SQL: query, Args: []any{table}, Targets: []any{&column, &collation}, Visit: func() {
		live.Collations[strings.ToLower(column)] = collation
	}}
}

package sqlite

import (
	"cmp"
	"context"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/ddl"
	"github.com/decant/decant/providers/schema"
)

func (db *database) catalog() ddl.Reader {
	return ddl.Reader{Dialect: db.Dialect, Pool: db.pool, Trace: db.trace, Explain: db.explain, Count: "count"}
}

func (db *database) CountValues(ctx context.Context, table schema.Name, columns []string) (int64, []int64, error) {
	return db.catalog().CountValues(ctx, table, columns)
}

func (db *database) CountRepeats(ctx context.Context, table schema.Name, key []providers.ColumnChange) (int64, error) {
	return db.catalog().CountRepeats(ctx, table, key, func(c providers.ColumnChange) string {
		return "(" + converted(db.Quote(c.From.Name), c) + ") COLLATE " + cmp.Or(collation(c.To.Collation), "BINARY")
	})
}

func (db *database) ScanValues(ctx context.Context, table schema.Name, column providers.LiveColumn, minBytes int, visit func(string)) error {
	// The plus hides a declared DATETIME, whose text the driver would reinterpret.
	value := "+" + db.Quote(column.Name)
	if column.Like.IsText() {
		value = asText(db.Quote(column.Name), column)
	}
	return db.catalog().ScanValues(ctx, ddl.Selection{Table: table, Value: value, Size: "octet_length", MinBytes: minBytes}, visit)
}

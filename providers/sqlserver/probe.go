package sqlserver

import (
	"cmp"
	"context"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/ddl"
	"github.com/decant/decant/providers/schema"
)

func (db *database) catalog() ddl.Reader {
	return ddl.Reader{Dialect: db.Dialect, Pool: db.pool, Trace: db.trace, Explain: db.explain, Count: "COUNT_BIG"}
}

func (db *database) CountValues(ctx context.Context, table schema.Name, columns []string) (int64, []int64, error) {
	return db.catalog().CountValues(ctx, table, columns)
}

func (db *database) CountRepeats(ctx context.Context, table schema.Name, key []providers.ColumnChange) (int64, error) {
	return db.catalog().CountRepeats(ctx, table, key, func(c providers.ColumnChange) string {
		value := db.Quote(c.From.Name)
		for _, step := range conversion(c) {
			value = step.applyTo(value)
		}
		if c.Collate && c.To.Type.IsText() {
			value += " COLLATE " + collationName(cmp.Or(c.To.Collation, "DATABASE_DEFAULT"))
		}
		return value
	})
}

func (db *database) ScanValues(ctx context.Context, table schema.Name, column providers.LiveColumn, minBytes int, visit func(string)) error {
	return db.catalog().ScanValues(ctx, ddl.Selection{
		Table: table, Kind: column.Like.Kind, Value: db.Quote(column.Name), Size: "DATALENGTH", MinBytes: minBytes,
	}, visit)
}

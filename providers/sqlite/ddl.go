package sqlite

import (
	"context"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/ddl"
	"github.com/decant/decant/providers/schema"
)

// withoutForeignKeys keeps the DROP TABLE of a rebuild from deleting the rows
// that point at the table. It has no effect inside a transaction.
const withoutForeignKeys = "PRAGMA foreign_keys = OFF"

func (db *database) IndexName(table schema.Name, index string) string {
	return ddl.TableIndexName(table, index)
}

func (db *database) Script(m providers.Migration) string {
	return ".bail on\n" + withoutForeignKeys + ";\nBEGIN IMMEDIATE;\n" + ddl.Script(db.migration(m)) + "COMMIT;\n"
}

func (db *database) Migrate(ctx context.Context, m providers.Migration) error {
	return db.Alter(ctx, db.writers, db.migration(m), withoutForeignKeys)
}

func (db *database) migration(m providers.Migration) []string {
	steps := migrationSteps{ddl.Grammar{Dialect: db.Dialect, ColumnType: columnType}}
	return steps.Statements(m, steps)
}

type migrationSteps struct{ ddl.Grammar }

func (s migrationSteps) Reshape(a providers.Alteration) []string {
	var statements []string
	rebuild := len(a.Modify)+len(a.Drop)+len(a.Key) > 0
	for _, d := range a.Remove {
		if d.Kind == providers.PlainIndex {
			statements = append(statements, "DROP INDEX IF EXISTS "+s.Quote(d.Name))
		} else {
			rebuild = true
		}
	}
	if rebuild {
		return append(statements, s.rebuild(a)...)
	}
	for _, c := range a.Add {
		statements = append(statements, s.Alter(a.Table.Name, "ADD COLUMN "+s.Column(c)))
	}
	return statements
}

func (s migrationSteps) RenameTable(r providers.Renaming[schema.Name]) []string {
	return []string{s.Alter(r.From, "RENAME TO "+s.Quote(r.To.Table))}
}

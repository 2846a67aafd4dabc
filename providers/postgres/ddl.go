package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/ddl"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// IndexName ends a name that is too long with a digest, so that it stays unique.
func (db *database) IndexName(table schema.Name, index string) string {
	const digestLength = 8
	name := ddl.TableIndexName(table, index)
	if len(name) <= maxNameBytes {
		return name
	}
	return strings.ToValidUTF8(name[:maxNameBytes-digestLength-1], "") + "_" + sqlrun.Digest(name)[:digestLength]
}

// Script gives psql's session the settings that decant's own have.
func (db *database) Script(m providers.Migration) string {
	return "\\set ON_ERROR_STOP on\nSET client_encoding = 'UTF8';\nBEGIN;\nSET LOCAL TimeZone = 'UTC';\nSET LOCAL DateStyle = 'ISO';\n" +
		ddl.Script(grammar.Statements(m, grammar)) + "COMMIT;\n"
}

func (db *database) Migrate(ctx context.Context, m providers.Migration) error {
	return db.Alter(ctx, db.Pool, grammar.Statements(m, grammar))
}

type migrationSteps struct{ ddl.Grammar }

var grammar = migrationSteps{ddl.Grammar{Dialect: dialect}}

func (s migrationSteps) CreateSchema(name string) []string {
	return []string{"CREATE SCHEMA IF NOT EXISTS " + s.Quote(name)}
}

// Reshape alters a table in one statement, which rewrites it at most once.
func (s migrationSteps) Reshape(a providers.Alteration) []string {
	var statements, actions, defaults []string
	table := a.Table.Name
	for _, d := range a.Remove {
		switch d.Kind {
		case providers.PlainIndex:
			statements = append(statements, "DROP INDEX IF EXISTS "+s.QuoteTable(schema.Name{Schema: table.Schema, Table: d.Name}))
		case providers.ColumnDefault: // goes with its column
		default:
			statements = append(statements, s.Alter(table, "DROP CONSTRAINT "+s.Quote(d.Name)))
		}
	}
	for _, c := range a.Add {
		actions = append(actions, "ADD COLUMN "+s.Column(c))
	}
	for _, c := range a.Modify {
		name := s.Quote(c.From.Name)
		column := "ALTER COLUMN " + name
		if c.Convert && restoresDefault(a, c.From.Name) {
			actions = append(actions, column+" DROP DEFAULT")
			defaults = append(defaults, s.Alter(table, column+" SET DEFAULT "+converted("("+c.From.Default+")", c)))
		}
		if c.Convert || c.Collate {
			retype := column + " TYPE " + columnType(c.To)
			if value := converted(name, c); value != name {
				retype += " USING " + value
			}
			actions = append(actions, retype)
		}
		if c.From.Nullable && !c.To.Nullable {
			actions = append(actions, column+" SET NOT NULL")
		} else if c.To.Nullable && !c.From.Nullable {
			actions = append(actions, column+" DROP NOT NULL")
		}
	}
	for _, name := range a.Drop {
		actions = append(actions, "DROP COLUMN "+s.Quote(name))
	}
	if len(actions) > 0 {
		statements = append(statements, s.Alter(table, strings.Join(actions, ",\n  ")))
	}
	if len(a.Key) > 0 {
		statements = append(statements, s.Alter(table, "ADD "+s.Key(a.Key)))
	}
	return append(statements, defaults...)
}

func restoresDefault(a providers.Alteration, column string) bool {
	return slices.ContainsFunc(a.Restore, func(d providers.Dependent) bool { return d.Kind == providers.ColumnDefault && d.Name == column })
}

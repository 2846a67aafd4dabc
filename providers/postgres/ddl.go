package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/decant/decant/internal/collations"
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
		ddl.Script(grammar.statements(m)) + "COMMIT;\n"
}

func (db *database) Migrate(ctx context.Context, m providers.Migration) error {
	return db.Alter(ctx, grammar.statements(m))
}

type migrationSteps struct{ ddl.Grammar }

var grammar = migrationSteps{ddl.Grammar{Dialect: dialect, Literal: literal, Folded: "lower(%s)"}}

// literal is the value as a load stores it.
func literal(value schema.Value, t schema.Type) string { return textLiteral(asText(value, t)) }

// textLiteral reads the same whatever standard_conforming_strings is.
func textLiteral(text string) string {
	if strings.Contains(text, `\`) {
		return "E" + ddl.Text(strings.ReplaceAll(text, `\`, `\\`))
	}
	return ddl.Text(text)
}

func (s migrationSteps) Describe(d providers.Description) string {
	if d.Column == "" {
		return "COMMENT ON TABLE " + s.QuoteTable(d.Table) + " IS " + textLiteral(d.Text)
	}
	return "COMMENT ON COLUMN " + s.QuoteTable(d.Table) + "." + s.Quote(d.Column) + " IS " + textLiteral(d.Text)
}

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
		actions = append(actions, "ADD COLUMN "+s.Added(a, c))
	}
	for _, c := range a.Modify {
		name := s.Quote(c.From.Name)
		column := "ALTER COLUMN " + name
		isDefault := func(d providers.Dependent) bool { return d.Kind == providers.ColumnDefault && d.Name == c.From.Name }
		if c.Convert && slices.ContainsFunc(a.Restore, isDefault) {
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

// readable is a value of a live column as one of the column's Like type.
func readable(value string, c providers.LiveColumn) string {
	switch {
	case c.Type.Kind != schema.Other:
		return value
	case c.Like.Kind == schema.Float:
		return value + "::text::float8" // 0.1, not 0.10000000149
	case c.Like.IsText():
		return value + "::text"
	}
	return value
}

// compared is a value after the change, as the key's indexes compare it.
func compared(value string, c providers.ColumnChange) string {
	if c.Collate && collations.IgnoresCase(c.To.Collation) {
		return "lower(" + converted(value, c) + ")"
	}
	return converted(value, c)
}

// converted is the expression for value after the change.
func converted(value string, c providers.ColumnChange) string {
	if !c.Convert {
		return value
	}
	from, to := c.From.Like, c.To.Type
	value = readable(value, c.From)
	switch {
	case c.Unrelated:
		value += "::text"
	case from.IsText() && !to.IsText():
		value = fromText("nullif("+value+", '')", to)
	case from.Kind == schema.Bit:
		value += "::integer"
	case from.Kind == schema.DateTimeOffset && to.IsText():
		value = "((" + value + " AT TIME ZONE 'UTC')::text || '+00:00')"
	case to.Kind == schema.Bit:
		value = "(" + value + " <> 0)"
	case to.IsInteger() && !from.IsInteger():
		value = "trunc(" + value + ")"
	}
	if to.IsText() {
		// A cast to varchar(n) would cut a long value; an assignment refuses it.
		if from.IsText() {
			return value
		}
		return value + "::text"
	}
	return value + "::" + typeName(to)
}

func fromText(value string, to schema.Type) string {
	switch to.Kind {
	case schema.UniqueIdentifier:
		return "left(" + value + ", 36)"
	case schema.Date:
		return "left(" + value + ", 10)"
	case schema.DateTime, schema.DateTime2:
		return value + "::timestamptz"
	}
	return value
}

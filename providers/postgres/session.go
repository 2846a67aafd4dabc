package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

type session struct {
	db   *database
	conn *sql.Conn
}

func (b backend) Connect(ctx context.Context) (*sql.Conn, sqlrun.Session, error) {
	conn, err := b.db.Pool.Conn(ctx)
	return conn, &session{b.db, conn}, err
}

// Close also undoes what hooks left in the session.
func (s *session) Close(failed bool) { sqlrun.Release(s.conn, failed, "DISCARD ALL") }

func (s *session) Exec(ctx context.Context, statement string, args ...any) (int64, error) {
	result, err := s.conn.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s *session) Describe(ctx context.Context, table schema.Table) (live sqlrun.Live, err error) {
	const unique = `SELECT EXISTS (SELECT FROM pg_index AS i
		WHERE i.indrelid = to_regclass($1) AND i.indisprimary AND i.indimmediate AND NOT EXISTS (
			SELECT FROM pg_attribute AS a
			WHERE a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey) AND a.attname::text <> ALL (coalesce($2::text[], '{}'))))`
	const collations = `SELECT a.attname, c.collname FROM pg_attribute AS a JOIN pg_collation AS c ON c.oid = a.attcollation
		WHERE a.attrelid = to_regclass($1) AND NOT c.collisdeterministic`
	name := s.db.QuoteTable(table.Name)
	err = s.conn.QueryRowContext(ctx, unique, name, table.Key).Scan(&live.UniqueKey)
	if err == nil {
		live.Collations, err = sqlrun.ReadCollations(ctx, s.conn, collations, name)
	}
	return live, err
}

func (s *session) Stage(ctx context.Context, stage sqlrun.Stage, rows sqlrun.Batches) (string, error) {
	table := schema.Table{Name: schema.Name{Schema: "pg_temp", Table: fmt.Sprintf("decant_stage_%d", stage.Number)}, Columns: stage.Columns}
	name := table.Name.String()
	columns := sqlrun.Join(stage.Columns, func(c schema.Column) string { return c.Name + " " + typeName(c.Type) })
	if err := s.db.Send(ctx, s.conn, "CREATE TABLE "+name+" ("+columns+")"); err != nil {
		return "", err
	}
	if err := s.Copy(ctx, table, rows); err != nil {
		return "", err
	}
	// Nothing else gathers statistics for a temporary table.
	return name, s.db.Send(ctx, s.conn, "ANALYZE "+name+" ("+strings.Join(stage.Joined, ", ")+")")
}

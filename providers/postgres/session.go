package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

type session struct {
	db      *database
	conn    *sql.Conn
	stages  *sqlrun.Stages
	formats map[string]*copyFormat // by the query that describes the columns
	buffer  []byte                 // of a COPY
}

// A connection's CustomData holds its staging tables, and when it was set up.
const stagesKey, setUpKey = "stages", "set up"

func (b backend) Connect(ctx context.Context) (*sql.Conn, sqlrun.Session, error) {
	conn, err := b.db.Pool.Conn(ctx)
	if err != nil {
		return nil, nil, err
	}
	s := &session{db: b.db, conn: conn, formats: map[string]*copyFormat{}}
	return conn, s, s.withPgConn(func(conn *pgconn.PgConn) error {
		s.stages = conn.CustomData()[stagesKey].(*sqlrun.Stages)
		return nil
	})
}

// setUp gives a session its settings, after the statements of first. They are no
// start-up parameters, since PgBouncer refuses most and DISCARD ALL undoes the rest there.
func (db *database) setUp(ctx context.Context, conn *pgx.Conn, first ...*sqlrun.Statement) error {
	conn.PgConn().CustomData()[stagesKey] = &sqlrun.Stages{}
	conn.PgConn().CustomData()[setUpKey] = time.Now()
	set := &sqlrun.Statement{}
	var calls []string
	for _, setting := range db.settings {
		set.Args = append(set.Args, setting.value)
		calls = append(calls, fmt.Sprintf("set_config('%s', $%d, false)", setting.name, len(set.Args)))
	}
	set.SQL = "SELECT " + strings.Join(calls, ", ")
	_, err := db.pipeline(ctx, conn, append(first, set)...)
	return err
}

func (db *database) reset(ctx context.Context, conn *sql.Conn) error {
	return conn.Raw(func(conn any) error {
		return db.setUp(ctx, conn.(*stdlib.Conn).Conn(), &sqlrun.Statement{SQL: "DISCARD ALL"})
	})
}

// shouldPing sees that a connection that has been idle is still there.
func (db *database) shouldPing(_ context.Context, conn stdlib.ShouldPingParams) bool {
	// To the driver, a new connection has been idle for ever.
	setUp := conn.Conn.PgConn().CustomData()[setUpKey].(time.Time)
	if min(conn.IdleDuration, time.Since(setUp)) < sqlrun.IdleUnchecked {
		return false
	}
	db.Trace("-- ping")
	return true
}

func (s *session) Close(failed bool) { sqlrun.Release(s.conn, failed) }

func (s *session) Describe(ctx context.Context, table schema.Table) (sqlrun.Live, error) {
	const unique = `SELECT EXISTS (SELECT FROM pg_index AS i
		WHERE i.indrelid = to_regclass($1) AND i.indisprimary AND i.indimmediate AND NOT EXISTS (
			SELECT FROM pg_attribute AS a
			WHERE a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey) AND a.attname::text <> ALL (coalesce($2::text[], '{}'))))`
	const collations = `SELECT a.attname, c.collname FROM pg_attribute AS a JOIN pg_collation AS c ON c.oid = a.attcollation
		WHERE a.attrelid = to_regclass($1) AND NOT c.collisdeterministic`
	name := s.db.QuoteTable(table.Name)
	var live sqlrun.Live
	_, err := s.Send(ctx, []*sqlrun.Statement{
		{SQL: unique, Args: []any{name, table.Key}, Targets: []any{&live.UniqueKey}},
		live.ReadCollations(collations, name),
	})
	return live, err
}

func (s *session) Stages() *sqlrun.Stages { return s.stages }

func (s *session) DefineStage(n int, stage sqlrun.Stage) (name, create string) {
	name = fmt.Sprintf("pg_temp.decant_stage_%d", n)
	columns := sqlrun.Join(stage.Columns, func(c schema.Column) string { return c.Name + " " + typeName(c.Type) })
	return name, "CREATE TABLE " + name + " (" + columns + ")"
}

func (s *session) Bulk(ctx context.Context, name string, stage sqlrun.Stage, rows sqlrun.Batches) ([]*sqlrun.Statement, error) {
	return []*sqlrun.Statement{analyze(name, stage)}, s.copy(ctx, name, stage.Columns, binaryFormat, rows)
}

// analyze is needed since nothing else gathers statistics for a temporary table.
func analyze(name string, stage sqlrun.Stage) *sqlrun.Statement {
	return &sqlrun.Statement{SQL: "ANALYZE " + name + " (" + strings.Join(stage.Joined, ", ") + ")"}
}

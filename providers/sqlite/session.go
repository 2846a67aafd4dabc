package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"slices"
	"strings"

	"modernc.org/libc"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// session is the one connection that loads. It lasts from load to load with
// its prepared statements and empty staging tables, so that a small load
// parses no SQL and creates nothing. Only the writer whose turn it is uses it.
type session struct {
	db         *database
	conn       *sql.Conn
	tls        *libc.TLS // for the C interface
	statements prepared[*sql.Stmt]
	bound      prepared[driver.Stmt] // those that a binder gives their parameters
	stages     map[string]string     // names, by definition
	filled     []string
	catalog    definitions
}

func (b backend) Connect(ctx context.Context) (*sql.Conn, sqlrun.Session, error) {
	if b.db.session == nil {
		// By now the path may lead to another file than the one that was locked.
		if err := b.db.ConfirmLock(); err != nil {
			return nil, nil, err
		}
		conn, err := b.db.writers.Conn(ctx)
		if err != nil {
			return nil, nil, err
		}
		b.db.session = &session{db: b.db, conn: conn, tls: libc.NewTLS(), statements: prepared[*sql.Stmt]{}, bound: prepared[driver.Stmt]{}, stages: map[string]string{}}
	}
	return b.db.session.conn, b.db.session, nil
}

func (s *session) Close(failed bool) {
	for _, stage := range s.filled {
		if !failed {
			_, err := s.Exec(context.Background(), "DELETE FROM "+stage)
			failed = err != nil
		}
	}
	s.filled = s.filled[:0]
	if failed {
		s.end()
	}
}

func (s *session) end() {
	s.statements.forget()
	s.bound.forget()
	s.tls.Close()
	sqlrun.Discard(s.conn)
	s.db.session = nil
}

func (s *session) Exec(ctx context.Context, text string, args ...any) (int64, error) {
	statement, err := s.statements.get(text, func() (*sql.Stmt, error) { return s.conn.PrepareContext(ctx, text) })
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(ctx, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Describe errs on the safe side about what only the table's definition tells:
// it may resolve conflicts by itself, or collate any of its text.
func (s *session) Describe(ctx context.Context, table schema.Table) (sqlrun.Live, error) {
	definition, err := s.catalog.of(ctx, s.conn, table.Name.Table)
	if err != nil {
		return sqlrun.Live{}, err
	}
	definition = strings.ToUpper(definition)
	const query = "SELECT coalesce(group_concat(name, char(0)), '') FROM pragma_table_info(?) WHERE pk > 0"
	var key string
	err = s.conn.QueryRowContext(ctx, query, table.Name.Table).Scan(&key)
	undeclared := func(column string) bool {
		return !slices.ContainsFunc(table.Key, func(name string) bool { return strings.EqualFold(name, column) })
	}
	live := sqlrun.Live{Collations: map[string]string{}}
	live.UniqueKey = !slices.ContainsFunc(strings.Split(key, "\x00"), undeclared) && !strings.Contains(definition, "CONFLICT")
	for _, column := range table.Columns {
		if column.Type.IsText() && strings.Contains(definition, "COLLATE") {
			live.Collations[strings.ToLower(column.Name)] = "NOCASE"
		}
	}
	return live, err
}

func (s *session) Stage(ctx context.Context, stage sqlrun.Stage, rows sqlrun.Batches) (string, error) {
	name, err := s.stagingTable(ctx, stage)
	if err != nil {
		return "", err
	}
	s.filled = append(s.filled, name)
	// This transaction touches only temporary tables, so it locks nothing.
	if _, err := s.Exec(context.WithoutCancel(ctx), "BEGIN"); err != nil {
		return "", err
	}
	if err := s.Copy(ctx, schema.Table{Name: schema.Name{Table: name}, Columns: stage.Columns}, rows); err != nil {
		return "", err
	}
	_, err = s.Exec(context.WithoutCancel(ctx), "COMMIT")
	return name, err
}

// stagingTable has columns without types, which keep each value as it is bound.
func (s *session) stagingTable(ctx context.Context, stage sqlrun.Stage) (string, error) {
	columns := sqlrun.Join(stage.Columns, func(column schema.Column) string {
		if column.Name == sqlrun.Sequence {
			return column.Name + " INTEGER PRIMARY KEY"
		}
		return column.Name
	})
	definition := fmt.Sprint(len(s.filled), columns) // a job may fill several with the same columns
	if name, ok := s.stages[definition]; ok {
		return name, nil
	}
	name := fmt.Sprintf("_decant_stage_%d", len(s.stages))
	create := fmt.Sprintf("CREATE TEMP TABLE %s (%s)", name, columns)
	if err := s.db.Send(ctx, s.conn, create); err != nil {
		return "", err
	}
	s.stages[definition] = name
	return name, nil
}

func (s *session) Index(ctx context.Context, stage string, columns []string) error {
	_, err := s.Exec(ctx, fmt.Sprintf("CREATE INDEX IF NOT EXISTS temp.%[1]s_%[2]s ON %[1]s (%[3]s)", stage, strings.Join(columns, ""), strings.Join(columns, ", ")))
	return err
}

// statementsKept bounds the prepared statements of a run with thousands of tables.
const statementsKept = 200

// prepared keeps statements for their next use.
type prepared[Statement io.Closer] map[string]Statement

// get calls prepare only for a key that it has not seen.
func (p prepared[Statement]) get(key string, prepare func() (Statement, error)) (Statement, error) {
	if statement, ok := p[key]; ok {
		return statement, nil
	}
	if len(p) >= statementsKept {
		p.forget()
	}
	statement, err := prepare()
	if err == nil {
		p[key] = statement
	}
	return statement, err
}

func (p prepared[Statement]) forget() {
	for _, statement := range p {
		_ = statement.Close() // it repeats the statement's last error
	}
	clear(p)
}

package sqlserver

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

// session is no sqlrun.Copier: rows written as they arrive would keep the
// table's readers waiting on the network.
type session struct {
	db    *database
	conn  *sql.Conn
	drops []string
}

func (b backend) Connect(ctx context.Context) (*sql.Conn, sqlrun.Session, error) {
	conn, err := b.db.Pool.Conn(ctx)
	return conn, &session{db: b.db, conn: conn}, err
}

// Close frees tempdb now, rather than when the connection is next used.
func (s *session) Close(failed bool) { sqlrun.Release(s.conn, failed, strings.Join(s.drops, "; ")) }

// Exec asks for the count, since the driver's includes the rows of triggers.
func (s *session) Exec(ctx context.Context, statement string, args ...any) (int64, error) {
	var changed int64
	args = append(slices.Clip(args), sql.Named("changed", sql.Out{Dest: &changed}))
	_, err := s.conn.ExecContext(ctx, statement+"; SET @changed = @@ROWCOUNT", args...)
	return changed, err
}

func (s *session) Balanced(ctx context.Context) error {
	var open int
	err := s.conn.QueryRowContext(ctx, "SELECT @@TRANCOUNT").Scan(&open)
	switch {
	case err != nil:
		return err
	case open > 1:
		return sqlrun.ErrOpenTransaction
	case open == 0:
		return errors.New("it ended decant's transaction; give each COMMIT a BEGIN TRANSACTION, and THROW instead of ROLLBACK")
	}
	return nil
}

func (s *session) Describe(ctx context.Context, table schema.Table) (sqlrun.Live, error) {
	const query = "SELECT name, collation_name FROM sys.columns WHERE object_id = OBJECT_ID(@p1) AND collation_name IS NOT NULL"
	collations, err := sqlrun.ReadCollations(ctx, s.conn, query, s.db.QuoteTable(table.Name))
	return sqlrun.Live{Collations: collations}, err
}

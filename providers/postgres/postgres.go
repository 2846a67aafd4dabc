// Package postgres is the PostgreSQL database provider.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
)

const connectTimeout = 15 * time.Second

// aboutSession yields the database, the default schema, statement_timeout in
// milliseconds, and whether any setting limits how long a load may take.
const aboutSession = `SELECT current_database(), coalesce(current_schema(), 'public'),
	max(setting::bigint) FILTER (WHERE name = 'statement_timeout'), bool_or(setting <> '0')
	FROM pg_settings WHERE name IN ('statement_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout', 'idle_session_timeout')`

type database struct {
	*sqlrun.Runner
	copyTime time.Duration // after which a COPY takes no more rows; 0 without a statement_timeout
}

// Open connects to the database that a postgres:// URL names.
func Open(ctx context.Context, c providers.Connection) (providers.Database, error) {
	config, err := configure(c)
	if err != nil {
		return nil, err
	}
	db := &database{Runner: sqlrun.New(dialect, c)}
	db.Backend = backend{sqlrun.Standard{Bytewise: `"C"`}, db}
	db.Pool = stdlib.OpenDB(*config, stdlib.OptionAfterConnect(registerDecimal))
	db.Socket = func(conn any) io.Closer { return conn.(*stdlib.Conn).Conn().PgConn().Conn() }
	db.Pool.SetMaxIdleConns(sqlrun.IdleConnections)
	var name string
	var statementTimeout int64
	err = db.Pool.QueryRowContext(ctx, aboutSession).Scan(&name, &db.DefaultSchema, &statementTimeout, &db.Impatient)
	if err != nil {
		_ = db.Pool.Close()
		return nil, explainConnecting(err)
	}
	db.copyTime = time.Duration(statementTimeout) * time.Millisecond / 4
	db.ID = sqlrun.Digest("postgres", strings.ToLower(config.Host), strconv.Itoa(int(config.Port)), name)
	return db, nil
}

func configure(c providers.Connection) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(c.URL)
	if err != nil {
		// The error itself quotes the URL, and can mask a password only in one that parses.
		reason := "it is not a URL"
		if cause := errors.Unwrap(err); cause != nil && !strings.Contains(err.Error(), "as URL") {
			reason = cause.Error()
		}
		return nil, fmt.Errorf("cannot read the PostgreSQL url: %s; write postgres://USER:PASSWORD@HOST:5432/DATABASE, and percent-encode any of @ : / ? # %% in the password", reason)
	}
	c.Secrets.Add(config.Password)
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	// A cached description would outlive the staging table or column that it describes.
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	settings := config.RuntimeParams
	settings["application_name"] = cmp.Or(settings["application_name"], "decant")
	settings["lock_timeout"] = strconv.FormatInt(sqlrun.Milliseconds(c.LockTimeout), 10)
	settings["client_encoding"] = "UTF8"
	settings["standard_conforming_strings"] = "on"
	settings["TimeZone"] = "UTC"
	settings["DateStyle"] = "ISO"
	if c.ReadOnly {
		settings["default_transaction_read_only"] = "on"
	}
	return config, nil
}

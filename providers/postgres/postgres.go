// Package postgres is the PostgreSQL database provider.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/internal/sqltext"
)

const connectTimeout = 15 * time.Second

type database struct {
	*sqlrun.Runner
	pool        *sql.DB
	identity    string
	lockTimeout time.Duration
	trace       func(string)
}

// Open connects to the database that a postgres:// URL names.
func Open(ctx context.Context, c providers.Connection) (providers.Database, error) {
	config, err := configure(c)
	if err != nil {
		return nil, err
	}
	db := &database{Runner: sqlrun.New(sqltext.Postgres, c), pool: stdlib.OpenDB(*config, stdlib.OptionAfterConnect(registerDecimal)), lockTimeout: c.LockTimeout}
	db.Backend, db.Readers, db.NullsDiffer, db.trace = backend{db: db}, db.pool, true, db.Trace
	db.pool.SetMaxIdleConns(sqlrun.IdleConnections)
	var name string
	err = db.pool.QueryRowContext(ctx, "SELECT current_database(), coalesce(current_schema(), 'public')").Scan(&name, &db.DefaultSchema)
	if err != nil {
		_ = db.pool.Close()
		return nil, explainConnecting(err)
	}
	db.identity = sqlrun.Digest("postgres", strings.ToLower(config.Host), strconv.Itoa(int(config.Port)), name)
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
	sqlrun.Conceal(c, config.Password)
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

func (db *database) Identity() string { return db.identity }

func (db *database) Close() error { return db.pool.Close() }

// write runs work in its turn, on a connection of its own.
func (db *database) write(ctx context.Context, work func(*sql.Conn) error) error {
	return db.Alter(ctx, db.pool, work)
}

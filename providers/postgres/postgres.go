// Package postgres is the PostgreSQL database provider.
package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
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
	settings []setting
}

type setting struct{ name, value string }

// Open connects to the database that a postgres:// URL names.
func Open(ctx context.Context, c providers.Connection) (providers.Database, error) {
	config, err := configure(c)
	if err != nil {
		return nil, err
	}
	db := &database{Runner: sqlrun.New(dialect, c), settings: sessionSettings(c, config)}
	db.Backend = backend{sqlrun.Standard{Bytewise: `"C"`}, db}
	afterConnect := func(ctx context.Context, conn *pgx.Conn) error { return db.setUp(ctx, conn) }
	db.Pool, db.Reset = stdlib.OpenDB(*config, stdlib.OptionAfterConnect(afterConnect), stdlib.OptionShouldPing(db.shouldPing)), db.reset
	db.Socket = func(conn any) io.Closer { return conn.(*stdlib.Conn).Conn().PgConn().Conn() }
	db.Pool.SetMaxIdleConns(sqlrun.IdleConnections)
	var name string
	var statementTimeout int64
	db.Trace(aboutSession)
	err = db.Pool.QueryRowContext(ctx, aboutSession, db.QueryOptions...).Scan(&name, &db.DefaultSchema, &statementTimeout, &db.Impatient)
	if err != nil {
		_ = db.Pool.Close()
		return nil, explainConnecting(err)
	}
	db.copyTime = time.Duration(statementTimeout) * time.Millisecond / 4
	db.Name = name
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
	config.OnNotice = passOnNotice
	// A cached description would outlive the staging table or column that it describes.
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "decant")
	config.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

func sessionSettings(c providers.Connection, config *pgx.ConnConfig) []setting {
	settings := []setting{
		{"client_encoding", "UTF8"}, {"standard_conforming_strings", "on"}, {"TimeZone", "UTC"}, {"DateStyle", "ISO"},
		{"application_name", config.RuntimeParams["application_name"]},
		{"lock_timeout", strconv.FormatInt(sqlrun.Milliseconds(c.LockTimeout), 10)},
	}
	if c.ReadOnly {
		settings = append(settings, setting{"default_transaction_read_only", "on"})
	}
	return settings
}

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

var faults = map[string]sqlrun.Fault{
	"40001": sqlrun.Passing, // a serialisation failure
	"40P01": sqlrun.Passing, // a deadlock
	"57P01": sqlrun.Passing, // the server is shutting down
	"57P02": sqlrun.Passing, // it has crashed
	"57P03": sqlrun.Passing, // it is starting
	"57P05": sqlrun.Passing, // it ended an idle session
	"25P03": sqlrun.Passing, // it ended an idle transaction
	"55P03": sqlrun.LockBusy,
	"23505": sqlrun.RepeatedKey,
	"42501": sqlrun.NotPermitted,
	"0A000": sqlrun.NoCopy, // a table with row security
	"42809": sqlrun.NoCopy, // a view
}

func (backend) Classify(err error) sqlrun.Fault {
	if errors.Is(err, pgconn.ErrConnClosed) || sqlrun.ConnectionLost(err) {
		return sqlrun.Passing
	}
	return faults[sqlState(err)]
}

// Explain adds the server's detail and hint, which the driver leaves out.
func (backend) Explain(err error) error {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	for _, more := range []string{failure.Detail, failure.Hint} {
		if more != "" {
			err = fmt.Errorf("%w\n%s", err, more)
		}
	}
	return err
}

func explainConnecting(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unreachable := errors.AsType[net.Error](err)
	var advice string
	switch state := sqlState(err); {
	case state == "28P01": // invalid_password
		advice = "Check the user and password in the url."
	case state == "28000": // invalid_authorization_specification
		advice = "Check the user in the url, and that the server's pg_hba.conf admits it from this machine."
	case state == "3D000": // invalid_catalog_name
		advice = "Check the database's name at the end of the url; decant does not create databases."
	case untrusted:
		advice = "Name the server's CA certificate with sslrootcert=FILE in the url."
	case strings.Contains(err.Error(), "server refused TLS"):
		advice = "Turn on TLS in the server or, on a network you trust, put sslmode=disable in the url."
	case unreachable:
		advice = "Check the host and port in the url, that the server is running, and any firewall between."
	default:
		return err
	}
	return fmt.Errorf("%w\n%s", err, advice)
}

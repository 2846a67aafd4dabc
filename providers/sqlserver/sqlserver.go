// Package sqlserver is the database provider for SQL Server and Azure SQL.
package sqlserver

import (
	"cmp"
	"context"
	"database/sql"
	"io"
	"net"
	"strconv"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
)

type database struct{ *sqlrun.Runner }

// Open connects to the database that a sqlserver:// URL or an ADO connection
// string names.
func Open(ctx context.Context, c providers.Connection) (providers.Database, error) {
	settings, err := configure(c)
	if err != nil {
		return nil, err
	}
	login, err := newConnector(settings, c.Secrets)
	if err != nil {
		return nil, err
	}
	connector := &connector{Connector: login, dialer: net.Dialer{KeepAlive: settings.KeepAlive}}
	login.Dialer = connector
	db := &database{sqlrun.New(dialect, c)}
	connector.trace = db.Trace
	db.Backend, db.Pool, db.Reset = backend{db}, sql.OpenDB(connector), db.reset
	db.Socket = func(conn any) io.Closer { return conn.(connection).line }
	db.Pool.SetMaxIdleConns(sqlrun.IdleConnections)
	var name string
	err = sqlrun.Retry(ctx, unavailable, func() error {
		query := sessionSettings(c.LockTimeout) + "; SELECT DB_NAME(), COALESCE(SCHEMA_NAME(), N'dbo')"
		db.Trace(query)
		return sqlrun.EachRow(ctx, db.Pool.QueryContext, query, nil, []any{&name, &db.DefaultSchema}, func() {})
	})
	if err != nil {
		_ = db.Pool.Close()
		return nil, explainConnecting(err, settings)
	}
	login.SessionInitSQL = sessionSettings(c.LockTimeout) // the first connection has had them
	port := settings.Port
	if port == 0 && settings.Instance == "" {
		port = defaultPort
	}
	host := cmp.Or(settings.Host, settings.Parameters["server"]) // a pipe has only its name
	db.Name = name
	db.ID = sqlrun.Digest("sqlserver", strings.ToLower(host), strings.ToLower(settings.Instance), strconv.FormatUint(port, 10), name)
	return db, nil
}

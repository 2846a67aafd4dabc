// Package sqlserver is the database provider for SQL Server and Azure SQL.
package sqlserver

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/microsoft/go-mssqldb/azuread"
	_ "github.com/microsoft/go-mssqldb/integratedauth/krb5" // authenticator=krb5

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
	login, err := azuread.NewConnector(connectionString(settings.Parameters))
	if err != nil {
		return nil, fmt.Errorf("cannot use the SQL Server login settings: %w", err)
	}
	// Without XACT_ABORT a failed statement is skipped, and the rest commits.
	login.SessionInitSQL = fmt.Sprintf("SET XACT_ABORT ON; SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCK_TIMEOUT %d", sqlrun.Milliseconds(c.LockTimeout))
	connector := &connector{Connector: login, dialer: net.Dialer{KeepAlive: settings.KeepAlive}}
	login.Dialer = connector
	db := &database{sqlrun.New(dialect, c)}
	db.Backend, db.Pool = backend{db}, sql.OpenDB(connector)
	db.Socket = connector.socket
	db.Pool.SetMaxIdleConns(sqlrun.IdleConnections)
	var name string
	err = sqlrun.Retry(ctx, unavailable, func() error {
		return db.Pool.QueryRowContext(ctx, "SELECT DB_NAME(), COALESCE(SCHEMA_NAME(), N'dbo')").Scan(&name, &db.DefaultSchema)
	})
	if err != nil {
		_ = db.Pool.Close()
		return nil, explainConnecting(err, settings)
	}
	port := settings.Port
	if port == 0 && settings.Instance == "" {
		port = defaultPort
	}
	db.ID = sqlrun.Digest("sqlserver", strings.ToLower(settings.Host), strings.ToLower(settings.Instance), strconv.FormatUint(port, 10), name)
	return db, nil
}

// Package sqlserver is the database provider for SQL Server and Azure SQL.
package sqlserver

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"

	mssql "github.com/microsoft/go-mssqldb"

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

// connector knows each connection's sockets, which the driver keeps to itself.
type connector struct {
	*mssql.Connector
	dialer net.Dialer
	trace  func(string)
}

// connection is the driver's, with its sockets.
type connection struct {
	*mssql.Conn
	line  *line
	kept  *kept
	trace func(string)
}

// line is the sockets that one connection has dialled. There are several when
// a gateway redirects it, or the server has several addresses.
type line struct {
	mu      sync.Mutex
	sockets []net.Conn
}

type lineKey struct{}

// Close hangs up.
func (l *line) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, socket := range l.sockets {
		_ = socket.Close() // all but one are closed already
	}
	return nil
}

// Connect hangs up when ctx ends, since a server may accept a connection and never answer.
func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	dialled := &line{}
	stop := context.AfterFunc(ctx, func() { _ = dialled.Close() })
	defer stop()
	conn, err := c.Connector.Connect(context.WithValue(ctx, lineKey{}, dialled))
	if err != nil {
		return nil, err
	}
	if c.SessionInitSQL != "" {
		c.trace(c.SessionInitSQL)
	}
	return connection{conn.(*mssql.Conn), dialled, &kept{}, c.trace}, nil
}

// DialContext makes a connector a mssql.Dialer.
func (c *connector) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := c.dialer.DialContext(ctx, network, address)
	dialled, known := ctx.Value(lineKey{}).(*line)
	if err == nil && known {
		dialled.mu.Lock()
		defer dialled.mu.Unlock()
		dialled.sockets = append(dialled.sockets, socket)
	}
	return socket, err
}

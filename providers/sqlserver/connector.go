package sqlserver

import (
	"context"
	"database/sql/driver"
	"net"
	"sync"

	mssql "github.com/microsoft/go-mssqldb"
)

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

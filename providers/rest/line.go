package rest

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/internal/web"
)

// line is an auth.Connection: a transport that dials only once.
type line struct {
	wire
	own *http.Transport
	end lineEnd
}

// lineEnd is where a line leads, and the transport whose settings it has.
type lineEnd struct {
	origin web.Origin
	like   *http.Transport
}

// keptLines are one auth block's own, as they are signed in.
type keptLines struct {
	sync.Mutex
	idle map[lineEnd][]*http.Transport
}

func (c wire) Connect(u *url.URL) auth.Connection {
	var hasDialed atomic.Bool
	own := c.transport.Clone()
	own.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if hasDialed.Swap(true) {
			return nil, auth.ErrDisconnected
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	own.MaxConnsPerHost, own.TLSNextProto, own.TLSClientConfig.NextProtos = 1, nil, nil
	own.Protocols = new(http.Protocols)
	own.Protocols.SetHTTP1(true)
	return &line{wire{c.call, own}, own, lineEnd{web.OriginOf(u), c.transport}}
}

func (c wire) Reuse(u *url.URL) auth.Connection {
	kept, end := &c.auth.lines, lineEnd{web.OriginOf(u), c.transport}
	kept.Lock()
	defer kept.Unlock()
	last := len(kept.idle[end]) - 1
	if last < 0 {
		return nil
	}
	own := kept.idle[end][last]
	kept.idle[end] = kept.idle[end][:last]
	return &line{wire{c.call, own}, own, end}
}

func (l *line) Release(last *http.Response, keep bool) {
	switch {
	case last == nil:
		l.own.CloseIdleConnections()
	case keep && !last.Close:
		last.Body = &closeHook{last.Body, sync.OnceFunc(l.keep)}
	default:
		last.Body = &closeHook{last.Body, l.own.CloseIdleConnections}
	}
}

func (l *line) keep() {
	kept := &l.auth.lines
	kept.Lock()
	defer kept.Unlock()
	kept.idle[l.end] = append(kept.idle[l.end], l.own)
}

type closeHook struct {
	io.ReadCloser
	then func()
}

func (h *closeHook) Close() error {
	defer h.then()
	return h.ReadCloser.Close()
}

package databasetest

import (
	"bytes"
	"cmp"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Relay stands between a client and a test's server, as a firewall or gateway
// does, and fails in the ways that those do.
type Relay struct {
	// URL reaches the database by way of the relay.
	URL string

	server    string
	loseReply atomic.Bool
	silent    atomic.Bool
	deaf      atomic.Bool
	idleLimit atomic.Int64
	atCommit  atomic.Pointer[chan struct{}]

	mu    sync.Mutex
	links []*link // in the order of their making
}

// link is one client's connection and the one that continues it.
type link struct {
	client, server net.Conn
	lastUsed       atomic.Int64
}

// NewRelay listens on loopback until the test ends. db is not SQLite.
func NewRelay(tb testing.TB, db Database) *Relay {
	tb.Helper()
	address, err := url.Parse(db.URL)
	if err != nil {
		tb.Fatal("the server's address is not a URL")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	r := &Relay{server: net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), servers[db.Provider].usualPort))}
	address.Host = listener.Addr().String()
	r.URL = address.String()
	go r.accept(listener)
	tb.Cleanup(func() {
		_ = listener.Close()
		r.CutAll()
	})
	return r
}

// LoseNextReply cuts the connection on which the server next answers.
func (r *Relay) LoseNextReply() { r.loseReply.Store(true) }

// DropReplies lets requests through from now on, and no answer. Nothing is closed.
func (r *Relay) DropReplies() { r.silent.Store(true) }

// DropRepliesAtCommit begins DropReplies at the next COMMIT, and then closes
// the channel. It can see one only on a connection that is not encrypted.
func (r *Relay) DropRepliesAtCommit() <-chan struct{} {
	sent := make(chan struct{})
	r.atCommit.Store(&sent)
	return sent
}

// isCommit knows PostgreSQL's query, and TDS's transaction request of type 7.
func isCommit(request []byte) bool {
	const transactionRequest = 0x0e
	return bytes.HasSuffix(request, []byte("commit\x00")) || request[0] == transactionRequest && bytes.HasSuffix(request, []byte{7, 0, 0, 0})
}

// StopReading takes nothing more from clients, whose buffers then fill.
func (r *Relay) StopReading() { r.deaf.Store(true) }

// CutWhenIdle cuts each later connection once it has carried nothing for limit.
func (r *Relay) CutWhenIdle(limit time.Duration) { r.idleLimit.Store(int64(limit)) }

// CutAll cuts the connections made so far.
func (r *Relay) CutAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.links {
		l.cut()
	}
	r.links = nil
}

// CutFirst cuts the first connection made since CutAll, which in an apply holds the lock.
func (r *Relay) CutFirst() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.links[0].cut()
}

func (l *link) cut() {
	_ = l.client.Close()
	_ = l.server.Close()
}

func (r *Relay) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", r.server)
		if err != nil {
			_ = client.Close()
			continue
		}
		l := &link{client: client, server: server}
		l.lastUsed.Store(time.Now().UnixNano())
		r.mu.Lock()
		r.links = append(r.links, l)
		r.mu.Unlock()
		go r.passRequests(l)
		go r.passReplies(l)
		if limit := time.Duration(r.idleLimit.Load()); limit > 0 {
			go l.cutWhenIdle(limit)
		}
	}
}

func (l *link) cutWhenIdle(limit time.Duration) {
	for left := limit; left > 0; left = limit - time.Since(time.Unix(0, l.lastUsed.Load())) {
		time.Sleep(left)
	}
	l.cut()
}

func (r *Relay) passRequests(l *link) {
	request := make([]byte, 1<<16)
	for !r.deaf.Load() {
		n, err := l.client.Read(request)
		if err == nil {
			l.lastUsed.Store(time.Now().UnixNano())
			r.watchForCommit(request[:n])
			_, err = l.server.Write(request[:n])
		}
		if err != nil {
			l.cut()
			return
		}
	}
}

func (r *Relay) watchForCommit(request []byte) {
	if !isCommit(request) {
		return
	}
	if sent := r.atCommit.Swap(nil); sent != nil {
		r.DropReplies()
		close(*sent)
	}
}

func (r *Relay) passReplies(l *link) {
	defer l.cut()
	reply := make([]byte, 1<<16)
	for {
		n, err := l.server.Read(reply)
		if err != nil || r.loseReply.CompareAndSwap(true, false) {
			return
		}
		if r.silent.Load() {
			continue
		}
		l.lastUsed.Store(time.Now().UnixNano())
		if _, err := l.client.Write(reply[:n]); err != nil {
			return
		}
	}
}

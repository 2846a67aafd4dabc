package sftp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// connection is an SFTP session, which one control row uses at a time.
type connection struct {
	client *sftp.Client
	home   string

	socket  net.Conn
	timeout time.Duration
	// lastHeard is when the server last answered, or began to be waited for.
	lastHeard atomic.Pointer[time.Time]
	ended     atomic.Pointer[error]
}

// lostError is a connection that broke or fell silent. It wraps nothing: an io.EOF would read as a file's or a folder's end.
type lostError struct{ text string }

func (e *lostError) Error() string { return e.text }

var errLost = &lostError{"the connection to the server was lost"}

func dial(ctx context.Context, s *signIn, algorithms []string) (*connection, error) {
	socket, err := (&net.Dialer{Timeout: s.timeout}).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	c := &connection{socket: socket, timeout: s.timeout}
	defer context.AfterFunc(ctx, func() { c.hangUp(ctx.Err()) })()
	if err := c.await(func() error { return c.start(s, algorithms) }); err != nil {
		c.hangUp(err)
		return nil, err
	}
	return c, nil
}

func (c *connection) start(s *signIn, algorithms []string) error {
	conn, channels, requests, err := ssh.NewClientConn(c.socket, s.address, &ssh.ClientConfig{
		User: s.username, Auth: s.methods(), HostKeyAlgorithms: algorithms,
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			err := s.pins.check(key)
			if err == nil && !s.isTrusted { // it is asked again whenever keys are renewed
				s.isTrusted = true
			}
			return err
		},
	})
	if errors.Is(err, io.EOF) || errors.As(err, new(*net.OpError)) {
		return errLost
	}
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // without "handshake failed"
	}
	session, err := ssh.NewClient(conn, channels, requests).NewSession()
	if err != nil {
		return err
	}
	in, inErr := session.StdoutPipe()
	out, outErr := session.StdinPipe()
	if err := cmp.Or(inErr, outErr, session.RequestSubsystem("sftp")); err != nil {
		return fmt.Errorf("the account may use SSH, but the server does not offer it SFTP: %w", err)
	}
	if c.client, err = sftp.NewClientPipe(channel{c, in, out}, channel{c, in, out}); err != nil {
		return fmt.Errorf("the server's SFTP did not start, as when a login script prints text: %w", err)
	}
	c.home, err = c.client.Getwd()
	return err
}

// await runs a step that waits for the server, and hangs up if that falls silent. Between
// steps no time counts. Whatever the step makes of a lost connection, it has failed.
func (c *connection) await(step func() error) error {
	c.lastHeard.Store(new(time.Now()))
	done := make(chan error, 1)
	go func() { done <- step() }()
	for {
		left := c.timeout - time.Since(*c.lastHeard.Load())
		if left <= 0 {
			c.hangUp(&lostError{fmt.Sprintf("timed out: the server sent nothing for %s. If it needs longer, raise timeout", c.timeout)})
			return cmp.Or(c.fault(), <-done)
		}
		select {
		case err := <-done:
			return cmp.Or(c.fault(), err)
		case <-time.After(left):
		}
	}
}

// hangUp ends every wait. The first cause is the one that is reported.
func (c *connection) hangUp(cause error) {
	c.ended.CompareAndSwap(nil, &cause)
	c.socket.Close()
}

// fault is nil while the connection can be used.
func (c *connection) fault() error {
	if cause := c.ended.Load(); cause != nil {
		return *cause
	}
	return nil
}

// channel carries SFTP's packets. Silence is measured here, as SSH's keep-alives go on while a server's disk hangs.
type channel struct {
	*connection
	in  io.Reader
	out io.WriteCloser
}

func (c channel) Read(p []byte) (int, error) {
	n, err := c.in.Read(p)
	c.lastHeard.Store(new(time.Now()))
	return n, c.note(err)
}

func (c channel) Write(p []byte) (int, error) {
	n, err := c.out.Write(p)
	return n, c.note(err)
}

func (c channel) Close() error { return c.out.Close() }

func (c channel) note(err error) error {
	if err == nil {
		return nil
	}
	c.hangUp(errLost)
	return errLost
}

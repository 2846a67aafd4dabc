package sftp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

// A source is not told of its last control row, so an unused connection closes by itself.
const longestIdle = 3 * time.Second

// pool lends each control row a connection, so that a thousand rows do not sign in a thousand times.
type pool struct {
	*settings
	key func() (ssh.Signer, error)

	mu   sync.Mutex
	idle map[*connection]*time.Timer

	// turn is a lock that a cancelled run stops waiting for. Servers drop clients that sign in many at once.
	turn chan struct{}
	// algorithms lacks those whose key turned out not to be pinned.
	algorithms []string
	// refusal answers all later rows: repeating a wrong password can lock an account.
	refusal error
}

func newPool(s *settings) *pool {
	return &pool{
		settings: s, key: sync.OnceValues(s.signer), idle: map[*connection]*time.Timer{},
		turn: make(chan struct{}, 1), algorithms: s.pins.algorithms(),
	}
}

func (p *pool) take(ctx context.Context) (*connection, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c := p.takeIdle(); c != nil {
		return c, nil
	}
	c, err := p.connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot sign in to %s: %w", p.server(), err)
	}
	return c, nil
}

func (p *pool) takeIdle() *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	for c, closing := range p.idle {
		delete(p.idle, c)
		if closing.Stop() && c.fault() == nil {
			return c
		}
	}
	return nil
}

func (p *pool) putBack(c *connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle[c] = time.AfterFunc(longestIdle, func() { c.hangUp(net.ErrClosed) })
}

// connect asks for the server's keys in turn until one is pinned: a handshake shows
// only one key, and a fingerprint does not tell its type.
func (p *pool) connect(ctx context.Context) (*connection, error) {
	key, err := p.key()
	if err != nil {
		return nil, err
	}
	var strangers []ssh.PublicKey
	for algorithms := p.algorithms; p.refusal == nil; {
		attempt := &signIn{settings: p.settings, key: key}
		c, err := dial(ctx, attempt, algorithms)
		stranger, isStranger := errors.AsType[*strangerError](err)
		isMismatch := errors.As(err, new(*ssh.AlgorithmNegotiationError))
		switch {
		case err == nil:
			p.algorithms = algorithms
			return c, nil
		case isStranger:
			strangers = append(strangers, stranger.key)
			algorithms = slices.DeleteFunc(slices.Clone(algorithms), func(name string) bool { return keyTypeOf(name) == stranger.key.Type() })
			if len(algorithms) == 0 || len(strangers) == len(p.algorithms) {
				p.refusal = p.pins.refuse(strangers)
			}
		case len(strangers) > 0 && !attempt.isTrusted && ctx.Err() == nil:
			p.refusal = p.pins.refuse(strangers)
			if !isMismatch {
				p.refusal = fmt.Errorf("%w\nIt may have further keys, but asking for them failed: %w", p.refusal, err)
			}
		case attempt.isTrusted && !errors.As(err, new(*lostError)) && ctx.Err() == nil:
			p.refusal = attempt.explain(err)
		case attempt.isTrusted || isMismatch || ctx.Err() != nil:
			return nil, err
		default:
			return nil, fmt.Errorf("%w. Check that host, with its port, is an SFTP server and lets this machine in", err)
		}
	}
	return nil, p.refusal
}

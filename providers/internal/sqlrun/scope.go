package sqlrun

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/decant/decant/internal/locks"
	"github.com/decant/decant/providers"
)

// This file is for a run that locks only a part of the database, or shares it
// with other shards. It takes all its locks in one step and waits with none,
// so no two runs can wait for each other.

// ScopeSQL is a server's locks for such runs.
type ScopeSQL struct {
	// Take yields 0 once the session has all the locks. Otherwise it takes
	// none, and yields the place of one that is busy, counting from 1.
	Take    func([]locks.Lock) string
	Claims  func([]locks.Lock) Claims
	Release func([]locks.Lock) string
	// Turn waits until its transaction has keys to itself, and yields 1 or 0.
	Turn func(keys []locks.Key, wait time.Duration) string
}

// ScopeLock is a Lock that is made of several.
type ScopeLock interface {
	Lock
	// Take takes all of wanted at once, or says why it took none.
	Take(ctx context.Context, wanted []locks.Lock) (*Busy, error)
}

// Busy is a lock that another apply has.
type Busy struct {
	Lock   locks.Lock
	Holder string // empty when that cannot be seen
}

func (b Busy) after(wait time.Duration) error {
	return b.explain(fmt.Sprintf(" (waited %s); let it finish, or wait longer with -lock-timeout", wait))
}

func (b Busy) explain(wayOut string) error {
	text := "another apply holds the lock on " + b.Lock.Subject + wayOut
	if b.Holder != "" {
		text += "\nIt is held by " + b.Holder + "."
	}
	return errors.New(strings.TrimSpace(text + "\n" + b.Lock.Remedy))
}

// heldScope is the locks that a run has.
type heldScope struct {
	locks.Scope
	lock ScopeLock

	mu      sync.Mutex
	byThing map[locks.Thing][]locks.Lock
	all     []locks.Lock
}

func (s *heldScope) add(taken []locks.Lock) {
	s.all = append(s.all, taken...)
	for _, lock := range taken {
		s.byThing[lock.Thing] = append(s.byThing[lock.Thing], lock)
	}
}

// scopePoll is long, as each try on a server takes a new connection.
const scopePoll = 500 * time.Millisecond

// HoldScope waits until lock has the scope, and then is Hold.
func (r *Runner) HoldScope(ctx context.Context, wait time.Duration, scope locks.Scope, lock ScopeLock) (release func() error, err error) {
	wanted, deadline := scope.Locks(), time.Now().Add(wait)
	for {
		busy, err := lock.Take(ctx, wanted)
		switch {
		case err != nil:
			return nil, fmt.Errorf("cannot lock the database: %w", err)
		case busy == nil:
			held := &heldScope{Scope: scope, lock: lock, byThing: map[locks.Thing][]locks.Lock{}}
			held.add(wanted)
			return r.hold(lock, held), nil
		case !time.Now().Before(deadline):
			return nil, busy.after(wait)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(time.Until(deadline), scopePoll+rand.N(scopePoll))):
		}
	}
}

// LockScope takes a server's locks and keeps them alive.
func (r *Runner) LockScope(ctx context.Context, wait time.Duration, scope locks.Scope) (func() error, error) {
	lock := &serverLock{runner: r, done: make(chan struct{})}
	release, err := r.HoldScope(ctx, wait, scope, lock)
	if err == nil {
		go lock.keepAlive(r.held.Load())
	}
	return release, err
}

// Take keeps no connection while it has no lock, as very many shards may be waiting.
func (l *serverLock) Take(ctx context.Context, wanted []locks.Lock) (busy *Busy, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.taken != nil {
		return l.tryFor(ctx, wanted)
	}
	err = l.runner.retry(ctx, func() (err error) {
		l.conn, err = l.runner.Pool.Conn(ctx)
		if err != nil {
			return err
		}
		l.hangUp = l.runner.hangUp(l.conn)
		busy, err = l.tryFor(ctx, wanted)
		if busy != nil || err != nil {
			Discard(l.conn)
		}
		return err
	})
	return busy, err
}

func (l *serverLock) tryFor(ctx context.Context, wanted []locks.Lock) (*Busy, error) {
	defer afterGrace(ctx, l.hangUp)()
	place, err := l.runner.Number(ctx, l.conn, l.runner.LockSQL.Scope.Take(wanted))
	if err != nil {
		return nil, err
	}
	if place > 0 {
		return &Busy{wanted[place-1], l.holder(ctx, wanted[place-1].Key)}, nil
	}
	l.taken = append(l.taken, wanted...)
	return nil, nil
}

// scope is nil unless the run has one.
func (r *Runner) scope() *heldScope {
	if held := r.held.Load(); held != nil {
		return held.scope
	}
	return nil
}

// LockMore does nothing in a run that has no scope.
func (r *Runner) LockMore(ctx context.Context, things []locks.Thing) error {
	s := r.scope()
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	wanted := slices.DeleteFunc(s.LocksOn(things), func(lock locks.Lock) bool { return s.byThing[lock.Thing] != nil })
	if len(wanted) == 0 {
		return nil
	}
	busy, err := s.lock.Take(ctx, wanted)
	switch {
	case err != nil:
		return fmt.Errorf("cannot lock the tables: %w", err)
	case busy != nil:
		return busy.explain(", which a control row names; run again when it has finished")
	}
	s.add(wanted)
	return nil
}

// claims cover the locks on the database and on targets. Without targets they cover all.
func (r *Runner) claims(targets []providers.Target) Claims {
	s := r.scope()
	if s == nil || r.LockSQL.Scope.Claims == nil {
		return r.LockSQL.Claims
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(targets) == 0 {
		return r.LockSQL.Scope.Claims(s.all)
	}
	needed := slices.Clone(s.byThing[""])
	for _, target := range targets {
		needed = append(needed, s.byThing[locks.Table(target.Table.Name)]...)
	}
	return r.LockSQL.Scope.Claims(needed)
}

func (r *Runner) isShard() bool { return r.scope() != nil && r.scope().Shard.IsSet() }

// keepsOthersWaiting reports whether another process may have to wait for this one's transactions.
func (r *Runner) keepsOthersWaiting() bool { return r.isShard() || r.OneWriter && r.scope() != nil }

// awaitShards begins a shard's transaction. Shards commit to a table, and to a
// source's checkpoints, one at a time. So a commit finds what it would in a run without
// shards: no key is inserted twice, and no two commits wait for each other's rows.
func (l *loader) awaitShards(ctx context.Context) error {
	if !l.isShard() || l.OneWriter {
		return nil
	}
	var keys []locks.Key
	for _, root := range l.roots {
		keys = append(keys, locks.KeyOf("turn", string(locks.Table(root.Table.Name))))
	}
	if l.Stream != (providers.Stream{}) {
		keys = append(keys, locks.KeyOf("turn", l.Stream.Source, l.Stream.Tables))
	}
	if len(keys) == 0 {
		return nil
	}
	slices.Sort(keys)
	var granted bool
	// At a higher level, the transaction would not see what was committed while it waited.
	level := &Statement{SQL: "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"}
	turn := &Statement{SQL: l.LockSQL.Scope.Turn(keys, l.LockTimeout), Targets: []any{&granted}}
	if err := l.enqueue(ctx, level, turn); err != nil {
		return err
	}
	if err := l.flush(ctx); err != nil || granted {
		return err
	}
	return fmt.Errorf("the commits of other shards took longer than lock_timeout (%s); raise it in the database block, or use fewer shards", l.LockTimeout)
}

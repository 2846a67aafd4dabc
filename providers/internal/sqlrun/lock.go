package sqlrun

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/decant/decant/internal/locks"
	"github.com/decant/decant/providers/schema"
)

const lockPoll = 100 * time.Millisecond

// Lock is what keeps other applies out of a database.
//
// A commit proves it in two steps. First it claims a share of a server's lock,
// so that no other apply can begin until the commit is over. Then it confirms
// that the run still has the lock, and so has had it all along. In this order
// no other apply can read the database between the proof and the commit.
type Lock interface {
	// Confirm says how the lock was lost, or is nil.
	Confirm() error
	Release() error
}

// AwaitLock calls try until it gets the lock, or wait has passed. holder
// describes who has it instead, or is empty when that cannot be seen.
func AwaitLock(ctx context.Context, wait time.Duration, try func(left time.Duration) (bool, error), holder func() string) error {
	deadline := time.Now().Add(wait)
	for {
		locked, err := try(time.Until(deadline))
		switch {
		case err != nil:
			return fmt.Errorf("cannot lock the database: %w", err)
		case locked:
			return nil
		case !time.Now().Before(deadline):
			return Busy{Lock: locks.Lock{Subject: "this database"}, Holder: holder()}.after(wait)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

// holding is the lock that a Runner has, and what has become of it.
type holding struct {
	Lock
	loss   atomic.Pointer[error]
	runner *Runner
	scope  *heldScope // nil for a run that has the database to itself
	// replaced has the tables that hold only rows of this run. Only the writer whose turn it is uses it.
	replaced map[schema.Name][]census
}

// OnLockLost makes a Runner a providers.LockWatcher.
func (r *Runner) OnLockLost(notify func(error)) { r.onLoss.Store(&notify) }

// Hold makes every commit prove lock, until release is called.
func (r *Runner) Hold(lock Lock) (release func() error) { return r.hold(lock, nil) }

func (r *Runner) hold(lock Lock, scope *heldScope) (release func() error) {
	r.held.Store(&holding{Lock: lock, runner: r, scope: scope, replaced: map[schema.Name][]census{}})
	return sync.OnceValue(func() error {
		r.held.Store(nil)
		return lock.Release()
	})
}

// ConfirmLock fails if the Runner had a lock and has lost it.
func (r *Runner) ConfirmLock() error { return r.held.Load().confirm() }

// lost is an error once the lock is known to be lost. A nil holding has nothing to lose.
func (h *holding) lost() error {
	if h == nil || h.loss.Load() == nil {
		return nil
	}
	return *h.loss.Load()
}

// confirm checks the lock, and remembers its loss for good.
func (h *holding) confirm() error {
	if loss := h.lost(); h == nil || loss != nil {
		return loss
	}
	if cause := h.Confirm(); cause != nil {
		return h.lose(cause.Error())
	}
	return nil
}

func (h *holding) lose(how string) error {
	var loss error = final{fmt.Errorf("this run lost its lock on the database (%s), so it commits nothing more: another apply may have begun. "+
		"What it committed before is kept; run it again", how)}
	first, notify := h.loss.CompareAndSwap(nil, &loss), h.runner.onLoss.Load()
	released := h.runner.held.Load() != h
	if first && !released && notify != nil && *notify != nil {
		(*notify)(loss)
	}
	return loss
}

// prove fails unless the run has its lock, which then cannot pass to another
// apply while the claim lasts. What meanwhile queues is sent with the claim, so
// it must do nothing that a rollback would not undo. Nothing stays queued.
func (j job) prove(ctx context.Context, claim string, meanwhile func() error) error {
	lock := j.held.Load()
	if loss := lock.lost(); loss != nil {
		return loss
	}
	err := j.claim(ctx, lock, claim)
	if err == nil {
		err = meanwhile()
	}
	if err == nil {
		err = j.flush(ctx)
	}
	if lock == nil {
		return err
	}
	confirmed := make(chan error, 1)
	go func() { confirmed <- lock.confirm() }()
	select {
	case loss := <-confirmed:
		return cmp.Or(loss, err)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (j job) proveInTransaction(ctx context.Context, claims Claims, meanwhile func() error) error {
	if err := j.prove(ctx, claims.Claim, meanwhile); err != nil || claims.Proven == "" {
		return err
	}
	_, err := j.number(ctx, claims.Proven)
	return err
}

// claim queues the first step of the proof.
func (j job) claim(ctx context.Context, lock *holding, claim string) error {
	if lock == nil || claim == "" {
		return nil
	}
	var granted bool
	if err := j.enqueue(ctx, &Statement{SQL: claim, Targets: []any{&granted}}); err != nil {
		return err
	}
	return j.then(ctx, func() error {
		if !granted {
			return lock.lose("another session has it")
		}
		return nil
	})
}

func nothing() error { return nil }

// outsideTransaction proves the lock for work that commits by itself.
func (j job) outsideTransaction(ctx context.Context, work func() error) error {
	claims := j.claims(nil)
	if err := j.prove(ctx, claims.SessionClaim, nothing); err != nil {
		return err
	}
	err := work()
	if j.held.Load() != nil && claims.Unclaim != "" {
		_ = j.Send(ctx, j.conn, claims.Unclaim) // the claim ends with the connection in any case
	}
	return err
}

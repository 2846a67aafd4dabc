package sqlrun

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"time"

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
			return busy(wait, holder())
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

func busy(wait time.Duration, holder string) error {
	if holder != "" {
		holder = "\nIt is held by " + holder + "."
	}
	return fmt.Errorf("another apply holds the lock on this database (waited %s); let it finish, or wait longer with -lock-timeout%s", wait, holder)
}

// holding is a Runner's lock, and what has become of it.
type holding struct {
	mu     sync.Mutex
	lock   Lock // nil while none is held
	loss   error
	onLoss func(error)
}

// OnLockLost makes a Runner a providers.LockWatcher.
func (r *Runner) OnLockLost(notify func(error)) {
	r.held.mu.Lock()
	defer r.held.mu.Unlock()
	r.held.onLoss = notify
}

// Hold makes every commit prove lock, until release is called.
func (r *Runner) Hold(lock Lock) (release func() error) {
	r.replaced = map[schema.Name][]census{}
	r.held.set(lock)
	return sync.OnceValue(func() error {
		r.held.set(nil)
		return lock.Release()
	})
}

// ConfirmLock fails if the Runner had a lock and has lost it.
func (r *Runner) ConfirmLock() error {
	lock, loss := r.held.get()
	if lock == nil || loss != nil {
		return loss
	}
	return r.held.confirm(lock)
}

func (h *holding) set(lock Lock) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lock, h.loss = lock, nil
}

// get returns the lock, and an error once it is known to be lost.
func (h *holding) get() (Lock, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lock, h.loss
}

// confirm checks lock, and remembers its loss for good.
func (h *holding) confirm(lock Lock) error {
	if cause := lock.Confirm(); cause != nil {
		return h.lose(lock, cause.Error())
	}
	return nil
}

func (h *holding) lose(lock Lock, how string) error {
	loss := final{fmt.Errorf("this run lost its lock on the database (%s), so it commits nothing more: another apply may have begun. "+
		"What it committed before is kept; run it again", how)}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.lock == lock && h.loss == nil {
		h.loss = loss
		if h.onLoss != nil {
			h.onLoss(loss)
		}
	}
	return loss
}

// prove fails unless the run has its lock, which then cannot pass to another
// apply while the claim lasts. meanwhile runs while the confirmation is on its
// way, and must do nothing that a rollback would not undo.
func (r *Runner) prove(ctx context.Context, conn *sql.Conn, claim string, meanwhile func() error) error {
	lock, err := r.held.get()
	if err != nil {
		return err
	}
	if lock == nil {
		return meanwhile()
	}
	if claim != "" {
		r.Trace(claim)
		granted, err := r.ask(ctx, conn, claim)
		if err != nil {
			return err
		}
		if !granted {
			return r.held.lose(lock, "another session has it")
		}
	}
	confirmed := make(chan error, 1)
	go func() { confirmed <- r.held.confirm(lock) }()
	err = meanwhile()
	select {
	case loss := <-confirmed:
		if loss != nil {
			return loss
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func nothing() error { return nil }

// outsideTransaction proves the lock for work that commits by itself.
func (r *Runner) outsideTransaction(ctx context.Context, conn *sql.Conn, work func() error) error {
	if err := r.prove(ctx, conn, r.LockSQL.SessionClaim, nothing); err != nil {
		return err
	}
	err := work()
	if lock, _ := r.held.get(); lock != nil && r.LockSQL.Unclaim != "" {
		_ = r.Send(ctx, conn, r.LockSQL.Unclaim) // the claim ends with the connection in any case
	}
	return err
}

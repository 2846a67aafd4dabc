package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// token is what an issuer handed out, as the token file keeps it.
type token struct {
	Auth     string    `json:"auth"`
	Settings string    `json:"settings"`
	Access   string    `json:"access_token,omitempty"`
	RenewAt  time.Time `json:"renew_at,omitzero"` // zero: at a 401
	Refresh  string    `json:"refresh_token,omitempty"`
}

func (t *token) fresh() bool {
	return t != nil && t.Access != "" && (t.RenewAt.IsZero() || time.Now().Before(t.RenewAt))
}

// tokenKeeper gets the token of an auth block for all its workers, one at a time.
type tokenKeeper struct {
	label           string
	issuer          auth.Issuer
	rotates         bool
	grant, settings string
	file            tokenFile
	secrets         *secret.Set

	current atomic.Pointer[token]
	turn    chan struct{} // a lock that a cancelled run stops waiting for; it guards the rest
	// failed answers those who were waiting at failedAt and, if final, all who
	// follow: repeating a wrong password can lock an account.
	failed   error
	failedAt time.Time
	final    bool
}

func newTokenKeeper(spec *providers.Auth, from auth.Issuer, secrets *secret.Set) *tokenKeeper {
	k := &tokenKeeper{
		label:   spec.Label,
		issuer:  from,
		rotates: auth.TraitsOf(spec).Rotates,
		file:    tokenFile{cmp.Or(spec.TokenFile, auth.DefaultTokenFile)},
		secrets: secrets,
		turn:    make(chan struct{}, 1),
	}
	k.grant, k.settings = from.Identity()
	return k
}

// get returns nil for a nil keeper, whose auth block needs no token.
func (k *tokenKeeper) get(ctx context.Context, s *sender) (*token, error) {
	if k == nil {
		return nil, nil
	}
	t := k.current.Load()
	if t.fresh() {
		return t, nil
	}
	t, _, err := k.replace(ctx, s, t)
	return t, err
}

// replace returns the successor of stale, and whether it was issued for this caller.
func (k *tokenKeeper) replace(ctx context.Context, s *sender, stale *token) (t *token, issued bool, err error) {
	asked := time.Now()
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	if t := k.current.Load(); t != stale {
		return t, false, nil
	}
	if k.failed != nil && (k.final || asked.Before(k.failedAt)) {
		return nil, false, k.failed
	}
	t, issued, err = k.obtain(ctx, s, stale)
	if err != nil {
		err = &authError{k.label, err}
		if ctx.Err() == nil {
			k.failed, k.failedAt, k.final = err, time.Now(), isFinal(err)
		}
		return nil, false, err
	}
	k.current.Store(t)
	return t, issued, nil
}

// isFinal reports whether the issuer has answered, and would answer the same again.
func isFinal(err error) bool {
	f := failureOf(err)
	return f.status != 0 && f.remedy == hopeless || errors.Is(err, errTokenLost)
}

// obtain prefers a token that another run has saved to a new one.
func (k *tokenKeeper) obtain(ctx context.Context, s *sender, stale *token) (t *token, issued bool, err error) {
	unlock, unwritable := k.file.lock(ctx)
	if unwritable == nil {
		defer unlock()
	} else if !errors.Is(unwritable, errUnwritable) {
		return nil, false, unwritable
	}
	saved, err := k.file.read()
	if err != nil {
		return nil, false, err
	}
	if t := k.usable(saved, stale); t != nil {
		return t, false, nil
	}
	if k.rotates {
		// A single-use token is spent only when its successor can be saved.
		if unwritable == nil {
			unwritable = k.file.write(saved)
		}
		if unwritable != nil {
			return nil, false, unwritable
		}
	}

	received, err := k.issuer.Issue(ctx, s, saved[k.grant].Refresh)
	if err != nil && received.Refresh == "" {
		return nil, false, err
	}
	if unwritable == nil {
		unwritable = k.save(saved, received)
	}
	if errors.Is(unwritable, errTokenLost) {
		return nil, false, unwritable
	}
	if unwritable != nil {
		s.Warn("%v. The token will serve this run only", &authError{k.label, unwritable})
	}
	return k.stored(received), true, err
}

func (k *tokenKeeper) usable(saved map[string]token, stale *token) *token {
	t := saved[k.grant]
	k.secrets.AddCredential(t.Access)
	k.secrets.AddCredential(t.Refresh)
	if t.Settings != k.settings || !t.fresh() || stale != nil && t.Access == stale.Access {
		return nil
	}
	return &t
}

var errTokenLost = errors.New("a new refresh token could not be saved; if the old one no longer works, authorize again")

// save keeps the refresh tokens of other settings, which may be another environment's only copy.
func (k *tokenKeeper) save(saved map[string]token, t auth.Token) error {
	for grant, old := range saved {
		if old.Refresh == "" && (old.Auth == k.label || !old.fresh()) {
			delete(saved, grant)
		}
	}
	saved[k.grant] = *k.stored(t)
	err := k.file.write(saved)
	if err != nil && t.Refresh != "" {
		return fmt.Errorf("%w: %w", errTokenLost, err)
	}
	return err
}

func (k *tokenKeeper) stored(t auth.Token) *token {
	return &token{Auth: k.label, Settings: k.settings, Access: t.Access, RenewAt: t.RenewAt, Refresh: t.Refresh}
}

// login saves the token that the user's consent brings.
func (k *tokenKeeper) login(ctx context.Context, s *sender, visit func(string)) error {
	// Better to learn of a bad token file before the user has done their part.
	if err := k.file.update(ctx, func(map[string]token) error { return nil }); err != nil {
		return err
	}
	redeem, err := k.issuer.(auth.Authorizer).Authorize(ctx, s, visit)
	if err != nil {
		return err
	}
	return k.file.update(ctx, func(saved map[string]token) error {
		t, err := redeem()
		if err == nil {
			err = k.save(saved, t)
		}
		if err == nil && t.Refresh == "" && !t.RenewAt.IsZero() {
			err = fmt.Errorf(`the service gave no refresh token, so this login lasts only until %s. Most give one for the scope "offline_access" or for params = { access_type = "offline" }`,
				t.RenewAt.Format(time.RFC3339))
		}
		return err
	})
}

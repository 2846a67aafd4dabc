package rest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
)

// longestMargin is how long before it expires a token is renewed at most. Some
// services refuse to renew one early.
const longestMargin = 20 * time.Second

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

func renewalTime(issued time.Time, lifetime time.Duration) time.Time {
	if lifetime <= 0 {
		return time.Time{}
	}
	return issued.Add(lifetime - min(lifetime/10, longestMargin)).UTC()
}

// issuer obtains tokens.
type issuer interface {
	// identity digests the settings that a refresh token, and an access token, belong to.
	identity() (grant, settings string)
	// rotates reports whether issue may use up a refresh token.
	rotates() bool
	// issue is given the last refresh token received, if any. Beside an error it
	// may return a token whose Refresh must be kept.
	issue(ctx context.Context, s *sender, refresh string) (token, error)
}

func digest(settings ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", settings)))
}

// tokenKeeper gets the token of an auth block for all its workers, one at a time.
type tokenKeeper struct {
	label           string
	issuer          issuer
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

func newTokenKeeper(spec *providers.Auth, from issuer, secrets *secret.Set) *tokenKeeper {
	k := &tokenKeeper{
		label:   spec.Label,
		issuer:  from,
		file:    tokenFile{cmp.Or(spec.TokenFile, defaultTokenFile)},
		secrets: secrets,
		turn:    make(chan struct{}, 1),
	}
	k.grant, k.settings = from.identity()
	return k
}

func (k *tokenKeeper) get(ctx context.Context, s *sender) (*token, error) {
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
	if t, issued, err = k.obtain(ctx, s, stale); err != nil {
		err = &tokenError{k.label, err}
		if ctx.Err() == nil {
			k.failed, k.failedAt, k.final = err, time.Now(), isFinal(err)
		}
		return nil, false, err
	}
	k.current.Store(t)
	return t, issued, nil
}

// tokenError is why an auth block has no token.
type tokenError struct {
	label string
	cause error
}

func (e *tokenError) Error() string { return fmt.Sprintf("auth.%s: %v", e.label, e.cause) }
func (e *tokenError) Unwrap() error { return e.cause }

// isFinal reports whether the issuer has answered, and would answer the same again.
func isFinal(err error) bool {
	f := failureOf(err)
	return f.status != 0 && f.remedy == hopeless || errors.Is(err, errTokenLost)
}

func isRefusal(err error) bool {
	status := failureOf(err).status
	return status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden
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
	if k.issuer.rotates() {
		// A single-use token is spent only when its successor can be saved.
		if unwritable == nil {
			unwritable = k.file.write(saved)
		}
		if unwritable != nil {
			return nil, false, unwritable
		}
	}

	received, err := k.issuer.issue(ctx, s, saved[k.grant].Refresh)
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
		s.warn("auth.%s: %v. The token will serve this run only", k.label, unwritable)
	}
	return &received, true, err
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
func (k *tokenKeeper) save(saved map[string]token, t token) error {
	for grant, old := range saved {
		if old.Refresh == "" && (old.Auth == k.label || !old.fresh()) {
			delete(saved, grant)
		}
	}
	t.Auth, t.Settings = k.label, k.settings
	saved[k.grant] = t
	err := k.file.write(saved)
	if err != nil && t.Refresh != "" {
		return fmt.Errorf("%w: %w", errTokenLost, err)
	}
	return err
}

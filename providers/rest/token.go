package rest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/auth"
	"github.com/decant/decant/internal/clock"
)

// token is what an issuer handed out, as the token file keeps it.
type token struct {
	Auth     string `json:"auth"`
	Settings string `json:"settings"`
	// For is set in a tenant's login.
	For auth.Audience `json:"for,omitempty"`
	auth.Token
}

func (t *token) fresh() bool {
	return t != nil && t.Access != "" && (t.RenewAt.IsZero() || clock.Now().Before(t.RenewAt))
}

// currentToken is nil for an auth block that needs none.
func (a *authenticator) currentToken(ctx context.Context, s *sender) (*token, error) {
	if a.Issuer == nil {
		return nil, nil
	}
	t := a.current.Load()
	if t.fresh() {
		return t, nil
	}
	t, _, err := a.replaceToken(ctx, s, t)
	return t, err
}

// replaceToken returns the successor of stale, and whether it was issued for this caller.
func (a *authenticator) replaceToken(ctx context.Context, s *sender, stale *token) (t *token, issued bool, err error) {
	asked := time.Now()
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	if t := a.current.Load(); t != stale {
		return t, false, nil
	}
	if a.failed != nil && (a.final || asked.Before(a.failedAt)) {
		return nil, false, a.failed
	}
	t, issued, err = a.obtain(ctx, s, stale)
	if err != nil {
		err = &authError{a.spec.Address(), err}
		if ctx.Err() == nil {
			f := failureOf(err)
			wouldRefuseAgain := f.status != 0 && f.remedy == hopeless
			a.failed, a.failedAt, a.final = err, time.Now(), wouldRefuseAgain || errors.Is(err, errTokenLost)
		}
		return nil, false, err
	}
	a.current.Store(t)
	return t, issued, nil
}

// obtain prefers a token that another run has saved to a new one.
func (a *authenticator) obtain(ctx context.Context, s *sender, stale *token) (t *token, issued bool, err error) {
	file, err := a.homeOf(ctx)
	if err != nil {
		return nil, false, err
	}
	if err := a.takeOverLogin(ctx, file); err != nil {
		return nil, false, err
	}
	unlock, unwritable := file.lock(ctx)
	if unwritable == nil {
		defer unlock()
	} else if !errors.Is(unwritable, errUnwritable) {
		return nil, false, unwritable
	}
	saved, err := file.read()
	if err != nil {
		return nil, false, err
	}
	last := saved[a.Issuer.Grant]
	last.Conceal(s.secrets)
	if last.Settings == a.Issuer.Settings && last.fresh() && (stale == nil || last.Access != stale.Access) {
		return &last, false, nil
	}
	if a.rotates() {
		// A single-use token is spent only when its successor can be saved.
		if unwritable == nil {
			unwritable = file.write(saved)
		}
		if unwritable != nil {
			return nil, false, unwritable
		}
	}

	received, err := a.Issuer.Issue(ctx, s, last.Refresh)
	if err != nil && received.Refresh == "" {
		return nil, false, err
	}
	if received.Fleeting {
		return &token{Token: received}, true, nil
	}
	if unwritable == nil {
		unwritable = a.save(file, saved, received, last.For)
	}
	if errors.Is(unwritable, errTokenLost) {
		return nil, false, unwritable
	}
	if unwritable != nil {
		s.Warn("%v. The token will serve this run only", &authError{a.spec.Address(), unwritable})
	}
	return &token{For: last.For, Token: received}, true, err
}

var errTokenLost = errors.New("a new refresh token could not be saved; if the old one no longer works, authorize again")

// owner is how the token file names the auth block.
func (a *authenticator) owner() string { return address.KeyOf(a.spec.Address()) }

// save keeps the refresh tokens of other settings, which may be another environment's only copy.
func (a *authenticator) save(file tokenFile, saved map[string]token, t auth.Token, audience auth.Audience) error {
	for grant, old := range saved {
		isReplaced := old.Auth == a.owner() && a.spec.Tenant == "" // tenants share their label
		if old.Refresh == "" && (isReplaced || !old.fresh()) {
			delete(saved, grant)
		}
	}
	saved[a.Issuer.Grant] = token{Auth: a.owner(), Settings: a.Issuer.Settings, For: audience, Token: t}
	err := file.write(saved)
	if err != nil && t.Refresh != "" {
		return fmt.Errorf("%w: %w", errTokenLost, err)
	}
	return err
}

// login saves the token that the user's consent brings.
func (a *authenticator) login(ctx context.Context, s *sender, audience auth.Audience, visit func(url, code string)) error {
	file, err := a.homeOf(ctx)
	if err != nil {
		return err
	}
	// Better to learn of a bad token file before the user has done their part.
	if err := file.update(ctx, func(map[string]token) error { return nil }); err != nil {
		return err
	}
	redeem, err := a.Issuer.Authorize(ctx, s, visit)
	if err != nil {
		return err
	}
	return file.update(ctx, func(saved map[string]token) error {
		t, err := redeem()
		if err == nil {
			err = a.save(file, saved, t, audience)
		}
		if err == nil && t.Refresh == "" && !t.RenewAt.IsZero() {
			err = fmt.Errorf(`the service gave no refresh token, so this login lasts only until %s. Most give one for the scope "offline_access" or for params = { access_type = "offline" }`,
				t.RenewAt.Format(time.RFC3339))
		}
		return err
	})
}

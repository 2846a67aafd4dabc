package auth

import (
	"errors"
	"net/http"
	"sync/atomic"
)

// passwordGuard lets one request at a time try a password until the server has
// accepted it, and none once it has refused: a few wrong tries lock an account.
type passwordGuard struct {
	accepted atomic.Bool
	turn     chan struct{} // a lock that a cancelled run stops waiting for
	refused  bool
}

var errRefused = errors.New("the server has refused the user name and password, so they were not tried again, which could lock the account. Check the auth block's credentials")

func newPasswordGuard() *passwordGuard { return &passwordGuard{turn: make(chan struct{}, 1)} }

// try sends req, which proves the password.
func (g *passwordGuard) try(req *http.Request, w http.RoundTripper) (*http.Response, error) {
	if !g.accepted.Load() {
		select {
		case g.turn <- struct{}{}:
		case <-req.Context().Done():
			return nil, req.Context().Err()
		}
		if !g.accepted.Load() {
			defer func() { <-g.turn }()
			return g.tryAlone(req, w)
		}
		<-g.turn
	}
	return w.RoundTrip(req)
}

func (g *passwordGuard) tryAlone(req *http.Request, w http.RoundTripper) (*http.Response, error) {
	if g.refused {
		return nil, errRefused
	}
	response, err := w.RoundTrip(req)
	if err == nil {
		g.refused = response.StatusCode == http.StatusUnauthorized && !isStale(response)
		g.accepted.Store(accepts(response))
	}
	return response, err
}

// accepts is false too for a response that may come before the password is looked at.
func accepts(response *http.Response) bool {
	status := response.StatusCode
	return status != http.StatusUnauthorized && status != http.StatusTooManyRequests && status < http.StatusInternalServerError
}

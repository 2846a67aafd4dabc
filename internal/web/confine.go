package web

import (
	"context"
	"fmt"
	"net/http"
	"sync"
)

type confinedKey struct{}

type confinement struct {
	followsRedirects bool
	reached          sync.Map // the origins that redirects have led to
}

// Confine returns a context in which links and redirects lead only to the hosts that would get the credentials.
func Confine(ctx context.Context) context.Context {
	return context.WithValue(ctx, confinedKey{}, &confinement{})
}

// ConfineLinks is Confine, but redirects are followed, and links may then lead where those did.
func ConfineLinks(ctx context.Context) context.Context {
	return context.WithValue(ctx, confinedKey{}, &confinement{followsRedirects: true})
}

// MayLeave reports whether its context lets req go to a host that is not trusted.
func MayLeave(req *http.Request) bool {
	c, isConfined := req.Context().Value(confinedKey{}).(*confinement)
	if !isConfined {
		return true
	}
	if isRedirect := req.Response != nil; isRedirect && c.followsRedirects {
		c.reached.Store(OriginOf(req.URL), true)
	}
	_, isReached := c.reached.Load(OriginOf(req.URL))
	return isReached
}

// ElsewhereError is a link or redirect that a confined request did not follow.
type ElsewhereError struct{ Host string } // as trusted_hosts would have it

func (e *ElsewhereError) Error() string {
	return fmt.Sprintf("it leads on to %s, which is not the server that you named, and was not called", e.Host)
}

package web

import (
	"context"
	"fmt"
)

type confinedKey struct{}

// Confine returns a context in which links and redirects lead only to the hosts that would get the credentials.
func Confine(ctx context.Context) context.Context { return context.WithValue(ctx, confinedKey{}, true) }

// IsConfined reports whether ctx came from Confine.
func IsConfined(ctx context.Context) bool { return ctx.Value(confinedKey{}) != nil }

// ElsewhereError is a link or redirect that a confined request did not follow.
type ElsewhereError struct{ Host string } // as trusted_hosts would have it

func (e *ElsewhereError) Error() string {
	return fmt.Sprintf("it leads on to %s, which is not the server that you named, and was not called", e.Host)
}

package web

import "context"

type confinedKey struct{}

// Confine returns a context in which links and redirects lead only to the hosts that would get the credentials.
func Confine(ctx context.Context) context.Context { return context.WithValue(ctx, confinedKey{}, true) }

// IsConfined reports whether ctx came from Confine.
func IsConfined(ctx context.Context) bool { return ctx.Value(confinedKey{}) != nil }

// StatusError is the failure of a request. Its status is 0 if no response came.
type StatusError interface {
	error
	Status() int
}

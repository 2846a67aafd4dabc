// Package own holds the arguments of a kind for which providers.Pagination,
// providers.Auth and format.Options have no field.
package own

import (
	"net/http"
	"time"
)

// Arguments are held by pointer, which keeps those structs comparable.
type Arguments struct {
	Text     map[string]string
	Flag     map[string]bool
	Integer  map[string]int
	Duration map[string]time.Duration
	// Headers evaluates the kind's Object, if it has one.
	Headers func(Attempt) (http.Header, error)
}

// Declaration is the language.Argument of a format, which cannot import that package.
type Declaration struct {
	Name, Doc, Default string
	Type               string // Flag, Integer, or empty for a text
}

// These are the language's types of the same names.
const (
	Flag    = "true or false"
	Integer = "whole number"
)

// Attempt is a request that is about to be sent, as request.NAME gives it.
type Attempt struct {
	Method, Host, Path, Query, Body, Nonce string
	Time                                   time.Time
}

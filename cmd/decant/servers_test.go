package main

import (
	"net/url"
	"os"
	"testing"
)

// realServer is one that a script in .ci has started.
type realServer struct {
	url                  string // as its variable gives it
	root                 string // without the user and password
	host, user, password string
}

// serverIn reads a server's URL from a variable, and skips the test if that is not set.
func serverIn(t *testing.T, variable, name string) realServer {
	t.Helper()
	text := os.Getenv(variable)
	if text == "" {
		t.Skipf("NOT TESTED against %s: %s is not set", name, variable)
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		t.Fatalf("%s is no URL", variable)
	}
	s := realServer{url: text, host: u.Host, user: u.User.Username()}
	s.password, _ = u.User.Password()
	u.User = nil
	s.root = u.String()
	return s
}

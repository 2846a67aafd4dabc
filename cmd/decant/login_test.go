package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A realLogin is a project that signs in to a real server, and fills the table items.
type realLogin struct {
	configuration, password string
	refusal                 string // what decant says of a wrong password
	query, want             string
	revoke                  func()
}

// run signs in wrongly and rightly, keeps the token for a second load, and replaces it once the server has revoked it.
func (l realLogin) run(t *testing.T) {
	t.Setenv("DECANT_VAR_password", l.password)
	dir := projectWith(t, `variable "password" { sensitive = true }`+l.configuration)
	output := startDecant(t, dir, "apply", "-auto-approve", "-var=password=Not-the-0ne").ends(1, l.refusal)
	load := func() (token string) {
		output += startDecant(t, dir, "apply", "-auto-approve", "-fail-on-warning", "-debug").ends(0)
		startDecant(t, dir, "query", l.query).ends(0, l.want)
		return storedToken(t, dir)
	}

	first := load()
	if load() != first {
		t.Error("the second load did not keep the token")
	}
	l.revoke()
	renewed := load()
	if renewed == first {
		t.Error("the revoked token was kept")
	}

	check(t, os.Remove(filepath.Join(dir, tokensFile)))
	output += filesIn(t, dir)
	for _, leak := range []string{l.password, "Not-the-0ne", first, renewed} {
		if strings.Contains(output, leak) {
			t.Errorf("the output or a file holds %q", leak)
		}
	}
}

const tokensFile = ".decant/tokens.json"

func storedToken(t *testing.T, dir string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, tokensFile))
	check(t, err)
	var file struct {
		Tokens map[string]struct {
			Access string `json:"access_token"`
		}
	}
	check(t, json.Unmarshal(text, &file))
	for _, token := range file.Tokens {
		if token.Access != "" && len(file.Tokens) == 1 {
			return token.Access
		}
	}
	t.Fatalf("%s does not hold one token", tokensFile)
	return ""
}

// TestSwift takes the token from a header of the real server that .ci/start-swift starts.
func TestSwift(t *testing.T) {
	server := serverIn(t, "DECANT_TEST_SWIFT_URL", "OpenStack Swift")
	send := func(method, path string, header http.Header) http.Header {
		req, err := http.NewRequestWithContext(t.Context(), method, server.root+path, nil)
		check(t, err)
		req.Header = header
		response, err := http.DefaultClient.Do(req)
		check(t, err)
		defer response.Body.Close()
		if response.StatusCode >= http.StatusMultipleChoices {
			t.Fatalf("%s %s: %s", method, path, response.Status)
		}
		return response.Header
	}
	credentials := http.Header{"X-Auth-User": {"shop:" + server.user}, "X-Auth-Key": {server.password}}
	prefix, token := rand.Text(), send(http.MethodGet, "/auth/v1.0", credentials).Get("X-Auth-Token")
	for i := range 7 {
		send(http.MethodPut, fmt.Sprintf("/v1/AUTH_shop/%s-%d", prefix, i), http.Header{"X-Auth-Token": {token}})
	}

	realLogin{
		configuration: fmt.Sprintf(`
auth "login" "swift" {
  url          = "%[1]s/auth/v1.0"
  method       = "GET"
  headers      = { X-Auth-User = "shop:%[2]s", X-Auth-Key = var.password }
  token_header = "X-Auth-Token"
  header       = "X-Auth-Token"
  prefix       = ""
}
source "http" "containers" {
  url   = "%[1]s/v1/AUTH_shop"
  query = { format = "json", limit = 3, prefix = %[3]q }
  auth  = auth.swift
  pagination "token" {
    path  = "$[-1].name"
    param = "marker"
  }
}
table "items" {
  source = source.containers
  mode   = "replace"
  column "name" { type = "NVARCHAR(50)" }
}`, server.root, server.user, prefix),
		password: server.password,
		refusal:  "Check the address and the credentials",
		query:    "SELECT COUNT(*) || ' up to ' || MAX(name) AS n FROM items",
		want:     "7 up to " + prefix + "-6",
		revoke:   func() { emptyMemcached(t, os.Getenv("DECANT_TEST_SWIFT_MEMCACHED")) },
	}.run(t)
}

// emptyMemcached makes Swift forget its tokens, as it does when they expire.
func emptyMemcached(t *testing.T, address string) {
	conn, err := net.Dial("tcp", address)
	check(t, err)
	defer conn.Close()
	_, err = fmt.Fprint(conn, "flush_all\r\n")
	check(t, err)
	_, err = fmt.Fscanf(conn, "OK")
	check(t, err)
}

// TestPcsd takes the token from the plain text with which the real server of .ci/start-pcsd answers.
// That answers a wrong password with status 200 and nothing else.
func TestPcsd(t *testing.T) {
	server, folder := serverIn(t, "DECANT_TEST_PCSD_URL", "pcsd"), os.Getenv("DECANT_TEST_PCSD_FOLDER")
	realLogin{
		configuration: fmt.Sprintf(`
auth "login" "pcsd" {
  url    = "%[1]s/remote/auth"
  header = "Cookie"
  prefix = "token="
  body { form = { username = %[2]q, password = var.password } }
}
source "http" "checks" {
  url         = "%[1]s/remote/check_auth"
  query       = { n = each.value }
  auth        = auth.pcsd
  for_each    = range(12)
  parallelism = 4
  tls { ca_file = %[3]q }
}
table "items" {
  source = source.checks
  mode   = "replace"
  column "success" { type = "BIT" }
}`, server.root, server.user, filepath.Join(folder, "pcsd.crt")),
		password: server.password,
		refusal:  "the body is no token: it is empty",
		query:    "SELECT SUM(success) || ' of ' || COUNT(*) AS n FROM items",
		want:     "12 of 12",
		// As pcs pcsd deauth does.
		revoke: func() { check(t, os.WriteFile(filepath.Join(folder, "pcs_users.conf"), []byte("[]"), 0o600)) },
	}.run(t)
}

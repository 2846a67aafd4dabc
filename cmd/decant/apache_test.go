package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestApache signs in to the real server that .ci/start-apache starts, from several workers at once.
func TestApache(t *testing.T) {
	server := serverIn(t, "DECANT_TEST_APACHE_URL", "Apache")
	password := server.password
	fill := strings.NewReplacer("API", server.root, "USER", server.user)
	const (
		windows = `auth "ntlm" "shop" {
  username = "CORP\\USER"
  password = var.password
}`
		refused = "could lock the account"
	)
	for name, c := range map[string]struct{ folder, auth, request, refusal, advice string }{
		"ntlm":      {"ntlm", windows, "method = \"POST\"\nbody { json = { n = each.value } }", refused, `auth "ntlm"`},
		"negotiate": {"ntlm", windows, `headers = { Host = "negotiate.example" }`, refused, `Negotiate authentication, which takes an auth "ntlm"`},
		"digest": {"digest", `auth "digest" "shop" {
  username = "USER"
  password = var.password
}`, `query = { q = "a b,\"ü\"" }`, refused, `auth "digest"`},
		"form": {"form", `auth "login" "shop" {
  url          = "API/form/login"
  token_cookie = "session"
  body { form = { httpd_username = "USER", httpd_password = var.password } }
}`, "", "Check the address and the credentials", "The source has no auth"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("DECANT_VAR_password", password)
			dir := projectWith(t, fill.Replace(fmt.Sprintf(`
variable "password" { sensitive = true }
variable "signs_in" { default = true }
%s
source "http" "orders" {
  url         = "API/%s/${each.value}.json"
  auth        = var.signs_in ? auth.shop : null
  for_each    = range(1, 41)
  parallelism = 8
  retries     = 0
  on_error    = "continue"
  %s
}
table "orders" {
  source = source.orders
  column "id" { type = "INT" }
}`, c.auth, c.folder, c.request)))

			startDecant(t, dir, "apply", "-auto-approve", "-var=signs_in=false").ends(1, c.advice)
			startDecant(t, dir, "apply", "-auto-approve", "-var=password=Not-the-0ne").ends(1, c.refusal)
			output := startDecant(t, dir, "apply", "-auto-approve", "-fail-on-warning", "-debug").ends(0)
			startDecant(t, dir, "query", "SELECT COUNT(DISTINCT id) || ' of ' || SUM(id) AS n FROM orders").ends(0, "40 of 820")
			output += startDecant(t, dir, "test", "-record=first", "-allow-send").ends(0)
			startDecant(t, dir, "test").ends(0)

			output += filesIn(t, dir)
			for _, leak := range []string{password, "TlRMTVNT", "response=", "status = 401"} {
				if strings.Contains(output, leak) {
					t.Errorf("the output or a file holds %q", leak)
				}
			}
		})
	}
}

// filesIn is the content of all the files under dir.
func filesIn(t *testing.T, dir string) string {
	var all strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		all.Write(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

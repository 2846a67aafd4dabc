package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestEachTenantHasItsOwnLogin(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=of-"+r.FormValue("login_hint")+"&state="+r.FormValue("state"), http.StatusFound)
	})
	routes.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"access_token": "access-%s", "refresh_token": "refresh-%[1]s", "expires_in": 3600}`, r.FormValue("code"))
	})
	routes.HandleFunc("/{tenant}/orders", func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer access-of-"+r.PathValue("tenant") {
			t.Errorf("%s was sent %q", r.URL, got)
		}
		fmt.Fprint(w, `[{"id": 1}]`)
	})
	server := httptest.NewServer(routes)
	defer server.Close()
	dir := projectWith(t, strings.ReplaceAll(`
auth "oauth2" "shop" {
  grant     = "authorization_code"
  auth_url  = "API/authorize"
  token_url = "API/token"
  client_id = "loader"
  params    = { login_hint = each.key }
}
source "http" "orders" {
  url      = "API/${each.key}/orders"
  auth     = auth.shop
  for_each = toset(["acme", "globex"])
  on_error = "continue"
}
table "orders" {
  source = source.orders
  column "id" {}
}`, "API", server.URL))

	startDecant(t, dir, "login").ends(1, "has 2 tenants that each need their own login")
	startDecant(t, dir, "login", "-each", "key=initech").ends(1, "no such control row")
	signInFor(t, dir, "key=acme")
	startDecant(t, dir, "apply", "-auto-approve").ends(1, `decant login -each "key=globex" auth.shop`)
	signInFor(t, dir, "key=globex")
	startDecant(t, dir, "apply", "-auto-approve").ends(0)
}

func TestALoginServesOnlyTheTenantsItWasMadeFor(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("/authorize", consent)
	routes.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"access_token": "access-1", "refresh_token": "refresh-1", "expires_in": 3600}`)
	})
	routes.HandleFunc("/orders", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `[{"id": 1}]`) })
	server := httptest.NewServer(routes)
	defer server.Close()
	dir := projectWith(t, strings.ReplaceAll(`
variable "tenants" {
  type    = map(string)
  default = { acme = "loader" }
}
variable "secret" { default = "first-secret" }
auth "oauth2" "shop" {
  grant         = "authorization_code"
  auth_url      = "API/authorize"
  token_url     = "API/token"
  client_id     = var.tenants[each.key]
  client_secret = var.secret
}
source "http" "orders" {
  url      = "API/orders"
  auth     = auth.shop
  for_each = toset(keys(var.tenants))
}
table "orders" {
  source = source.orders
  column "id" {}
}`, "API", server.URL))
	const (
		both    = `-var=tenants={acme="loader", globex="loader"}`
		refusal = "key=globex would use the login of key=acme"
	)

	signInFor(t, dir, "key=acme")
	// Another secret renews the token, which must still say whom it is for.
	startDecant(t, dir, "apply", "-auto-approve", "-var=secret=second-secret").ends(0)
	startDecant(t, dir, "apply", "-auto-approve", both).ends(1, refusal)
	startDecant(t, dir, "login", both, "-each", "key=acme").ends(1, refusal)
	startDecant(t, dir, "login", both).ends(1, refusal)
	signInFor(t, dir, "key=acme", "-each", "key=globex", both)
	startDecant(t, dir, "apply", "-auto-approve", both).ends(0)
}

func signInFor(t *testing.T, dir, row string, more ...string) {
	t.Helper()
	login := startDecant(t, dir, append([]string{"login", "-no-browser", "-each", row}, more...)...)
	browse(t, login.await("http://127.0.0.1:"))
	login.ends(0, "Signed in for "+row)
}

func TestLoginTakesTheAddressOfAnInstance(t *testing.T) {
	dir := projectWith(t, `
module "shop" {
  source   = "./shop"
  for_each = toset(["acme", "globex"])
  client   = each.key
}`)
	if err := os.CopyFS(filepath.Join(dir, "shop"), fstest.MapFS{"main.hcl": {Data: []byte(`
variable "client" {}
auth "oauth2" "shop" {
  grant     = "authorization_code"
  auth_url  = "https://shop.example/authorize"
  token_url = "https://shop.example/token"
  client_id = var.client
}`)}}); err != nil {
		t.Fatal(err)
	}
	address := startDecant(t, dir, "login", "-no-browser", `module.shop["globex"]`).await("https://shop.example/authorize")
	if !strings.Contains(address, "client_id=globex") {
		t.Errorf("the login for globex begins at %s", address)
	}
}

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestLoginMovesIntoOneInstance(t *testing.T) {
	var issued atomic.Int64
	routes := http.NewServeMux()
	routes.HandleFunc("/authorize", consent)
	routes.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("code") == "" && r.FormValue("refresh_token") != fmt.Sprint("refresh-", issued.Load()) {
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest) // each works once
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "access-%d", "refresh_token": "refresh-%[1]d", "expires_in": 3600}`, issued.Add(1))
	})
	routes.HandleFunc("/orders", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer access-1" { // so that the login must be renewed
			w.WriteHeader(http.StatusUnauthorized)
			return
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
  client_id = "decant"
}
source "http" "orders" {
  url  = "API/orders"
  auth = auth.shop
}
table "orders" {
  source = source.orders
  column "id" {}
}`, "API", server.URL))
	login := startDecant(t, dir, "login", "-no-browser")
	browse(t, login.await("http://127.0.0.1:"))
	login.ends(0, "Signed in.")

	root := filepath.Join(dir, "main.hcl")
	check(t, os.Mkdir(filepath.Join(dir, "shop"), 0o700))
	check(t, os.Rename(root, filepath.Join(dir, "shop", "main.hcl")))
	check(t, os.WriteFile(root, []byte(`
module "shop" {
  source       = "./shop"
  for_each     = toset(["acme", "bolt"])
  table_prefix = "${each.key}_"
}
moved {
  from = source.orders
  to   = module.shop["acme"].source.orders
}`), 0o600))
	for range 2 {
		startDecant(t, dir, "apply", "-auto-approve", "-target=module.shop[bolt]").ends(1, `decant login 'module.shop["bolt"].auth.shop'`)
		startDecant(t, dir, "apply", "-auto-approve", "-target=module.shop[acme]").ends(0)
	}
	if issued.Load() != 2 {
		t.Errorf("%d tokens were issued, want the login's and one renewal", issued.Load())
	}
}

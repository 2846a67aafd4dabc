package main

import (
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestDeviceLogin signs in to the real authorization server that .ci/start-oidc starts.
func TestDeviceLogin(t *testing.T) {
	server := serverIn(t, "DECANT_TEST_OIDC_URL", "an authorization server").url
	project := func(t *testing.T, client string) string {
		t.Parallel() // each waits five seconds for its first answer
		return projectWith(t, strings.NewReplacer("API", server, "CLIENT", client).Replace(`
auth "oauth2" "id" {
  grant      = "device_code"
  device_url = "API/device/auth"
  token_url  = "API/token"
  scopes     = ["openid", "offline_access"]
  CLIENT
}
source "http" "me" {
  url  = "API/me"
  auth = auth.id
}
table "me" {
  source = source.me
  column "sub" {}
}`))
	}
	for name, client := range map[string]string{
		"public":       `client_id = "public"`,
		"confidential": "client_id = \"confidential\"\nclient_secret = \"Loopback-0nly\"",
	} {
		t.Run(name, func(t *testing.T) {
			dir := project(t, client)
			startDecant(t, dir, "apply", "-auto-approve").ends(1, "run `decant login auth.id`")
			login := startDecant(t, dir, "login", "-debug")
			prompt, address := login.await("enter or confirm the code"), login.await("user_code=")
			if _, code, _ := strings.Cut(address, "user_code="); !strings.Contains(prompt, code) {
				t.Errorf("%q lacks the code of %s", prompt, address)
			}
			login.await("-> 400") // the server has said that it is pending
			fillInForms(t, address, url.Values{"login": {"the-person"}, "password": {"any"}})
			login.ends(0, "Signed in.")

			// The server refuses a spoiled access token, and takes each refresh token once.
			for range 2 {
				file := filepath.Join(dir, ".decant", "tokens.json")
				saved, err := os.ReadFile(file)
				if err == nil {
					err = os.WriteFile(file, []byte(strings.Replace(string(saved), `"access_token": "`, `"access_token": "x`, 1)), 0o600)
				}
				if err != nil {
					t.Fatal(err)
				}
				startDecant(t, dir, "apply", "-auto-approve", "-debug").ends(0, "POST "+server+"/token")
			}
			startDecant(t, dir, "query", "SELECT sub FROM me").ends(0, "the-person")
		})
	}
	t.Run("declined", func(t *testing.T) {
		login := startDecant(t, project(t, `client_id = "public"`), "login")
		fillInForms(t, login.await("user_code="), url.Values{"abort": {"yes"}})
		login.ends(1, "did not authorize decant")
	})
	t.Run("unknown client", func(t *testing.T) {
		startDecant(t, project(t, `client_id = "nobody"`), "login").ends(1, "device_url", "invalid_client")
	})
}

var (
	formAction  = regexp.MustCompile(`<form[^>]* action="([^"]+)"`)
	hiddenField = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)"`)
)

// fillInForms plays a person who opens address, and submits each form that comes with what they type.
func fillInForms(t *testing.T, address string, typed url.Values) {
	jar, _ := cookiejar.New(nil) // it cannot fail
	browser := http.Client{Jar: jar}
	response, err := browser.Get(address)
	for range 5 {
		if err != nil {
			t.Fatal(err)
		}
		page, _ := io.ReadAll(response.Body) // the login does not end if a page was cut short
		response.Body.Close()
		action := formAction.FindSubmatch(page)
		if action == nil {
			return
		}
		form := url.Values{}
		for _, field := range hiddenField.FindAllSubmatch(page, -1) {
			form.Set(string(field[1]), string(field[2]))
		}
		if form.Has("confirm") || form.Has("prompt") {
			maps.Copy(form, typed)
		}
		response, err = browser.PostForm(string(action[1]), form) //nolint:bodyclose // the next round closes it
	}
}

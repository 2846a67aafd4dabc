package rest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/providers"
)

func writeTokenFile(t *testing.T, s *service, content string) {
	equal(t, os.MkdirAll(filepath.Dir(s.auth.TokenFile), 0o700), nil)
	equal(t, os.WriteFile(s.auth.TokenFile, []byte(content), 0o644), nil)
}

func readTokenFile(t *testing.T, s *service) string {
	content, err := os.ReadFile(s.auth.TokenFile)
	equal(t, err, nil)
	return string(content)
}

func TestTokensAreReusedUntilTheirSettingsChange(t *testing.T) {
	s := newService(t, "client_credentials")
	writeTokenFile(t, s, "\n")
	s.load("").run(t).loaded(t, 1)
	s.load("").run(t).loaded(t, 1)
	s.auth.OAuth2.Scopes = []string{"more"}
	s.load("").run(t).loaded(t, 1)
	same(t, s.api.header("Authorization"), "Bearer access-1", "Bearer access-1", "Bearer access-2")

	content := readTokenFile(t, s)
	contains(t, content, `"version": 1`, `"auth": "shop"`, `"access_token": "access-2"`)
	equal(t, strings.Contains(content, "access-1") || strings.Contains(content, "client-secret"), false)
	if info, _ := os.Stat(s.auth.TokenFile); runtime.GOOS != "windows" {
		equal(t, info.Mode().Perm(), 0o600)
	}
}

// If these digests change, every user's saved refresh token is orphaned.
func TestVersion1KeysAreStable(t *testing.T) {
	s := newService(t, "refresh_token")
	s.auth.OAuth2.TokenURL = "https://id.example/token"
	for grant, want := range map[string]string{
		"refresh_token":      "2f8becdb2aa6777fd2f95d8fdae3306458c82bd6390062a9d4f991a23efe7502",
		"authorization_code": "0761b107af179618dd5dfa025e9e2c955b57ea25001d646c57a405dd1cdb1c73",
	} {
		s.auth.OAuth2.Grant = grant
		sender, err := NewClient(Options{}).newSender(&providers.HTTP{Auth: s.auth})
		equal(t, err, nil)
		equal(t, sender.auth.Issuer.Grant, want)
	}
}

func TestBadTokenFileIsRefusedAndKept(t *testing.T) {
	for content, want := range map[string]string{
		`{"version":1,"tokens":{"a":{"refresh_token":"planted`: "is damaged",
		`{"version":1,"tokens":["planted"]}`:                   "is damaged",
		`{"name":"another program's file"}`:                    "is damaged",
		`{"version":2,"tokens":["planted"]}`:                   "Upgrade decant",
	} {
		s := newService(t, "client_credentials")
		writeTokenFile(t, s, content)
		equal(t, holdsPlanted(s.load("").run(t).failed(t, s.auth.TokenFile, want).err.Error()), false)
		equal(t, readTokenFile(t, s), content)
		equal(t, s.tokens.count(), 0)
	}
}

func TestUnwritableTokenFile(t *testing.T) {
	unwritable := func(grant string) *service {
		s := newService(t, grant)
		equal(t, os.WriteFile(filepath.Dir(s.auth.TokenFile), nil, 0o600), nil) // a file for its directory
		return s
	}
	s := unwritable("refresh_token")
	s.load("").run(t).failed(t, "the token file cannot be written", "token_file")
	equal(t, s.tokens.count(), 0)

	o := unwritable("client_credentials").load("").run(t).loaded(t, 1)
	contains(t, fmt.Sprint(o.warnings), "this run only")
}

func TestRefreshTokenThatCannotBeSavedIsNotUsed(t *testing.T) {
	s := newService(t, "refresh_token")
	s.onIssue = func() {
		equal(t, os.Remove(s.auth.TokenFile), nil)
		equal(t, os.Mkdir(s.auth.TokenFile, 0o700), nil)
	}
	l := s.load("")
	l.client = newTestClient(Options{})
	l.run(t).failed(t, "a new refresh token could not be saved")
	l.run(t).failed(t, "a new refresh token could not be saved")
	same(t, []int{s.tokens.count(), s.api.count()}, 1, 0)
}

func TestTokenFileLockIsAwaited(t *testing.T) {
	s := newService(t, "refresh_token")
	unlock, err := tokenFile{s.auth.TokenFile}.lock(t.Context())
	equal(t, err, nil)
	done := make(chan *outcome)
	go func() { done <- s.load("").run(t) }()
	time.Sleep(3 * tokenLockRetry)
	equal(t, s.tokens.count(), 0)
	unlock()
	(<-done).loaded(t, 1)
}

func TestLinkedTokenFileStaysALink(t *testing.T) {
	s := newService(t, "refresh_token")
	writeTokenFile(t, s, "")
	target, link := s.auth.TokenFile, filepath.Join(t.TempDir(), "link.json")
	if err := os.Symlink(target, link); err != nil {
		t.Skip("NOT TESTED: no link can be made here:", err)
	}
	s.auth.TokenFile = link
	s.load("").run(t).loaded(t, 1)
	s.auth.TokenFile = target
	contains(t, readTokenFile(t, s), "refresh-1")
}

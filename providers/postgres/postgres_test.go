package postgres

import (
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/databasetest"
	"github.com/decant/decant/providers/secret"
)

func refusal(t *testing.T, url, want string) {
	t.Helper()
	_, err := Open(t.Context(), providers.Connection{URL: url})
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func TestThePasswordIsASecret(t *testing.T) {
	var secrets secret.Set
	if _, err := configure(providers.Connection{URL: "postgres://me:s3%40cret@localhost/dw", Secrets: &secrets}); err != nil {
		t.Fatal(err)
	}
	if got := secrets.Scrub("s3@cret s3%40cret"); strings.Contains(got, "cret") {
		t.Errorf("got %q", got)
	}
	for _, password := range []string{"hunter2/hunter3", "hunter2%zz", "hunter2#hunter3", "hunter2?hunter3", "hunter2 hunter3/"} {
		_, err := configure(providers.Connection{URL: "postgres://me:" + password + "@localhost:port/dw"})
		if err == nil || strings.Contains(err.Error(), "hunter") || !strings.Contains(err.Error(), "percent-encode") {
			t.Errorf("%s: got %v", password, err)
		}
	}
}

func TestAnAbsentServerIsExplained(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
	refusal(t, "postgres://me@"+listener.Addr().String()+"/dw", "Check the host and port")
}

func TestARefusedConnectionIsExplained(t *testing.T) {
	address, err := url.Parse(databasetest.New(t, "postgres").URL)
	if err != nil {
		t.Fatal(err)
	}
	wrongName, wrongUser := *address, *address
	wrongName.Path += "_mistyped"
	refusal(t, wrongName.String(), "Check the database's name")
	wrongUser.User = url.UserPassword("decant_nobody", "mistyped")
	refusal(t, wrongUser.String(), "Check the user")
}

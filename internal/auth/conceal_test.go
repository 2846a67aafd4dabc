package auth

import (
	"testing"

	"github.com/decant/decant/providers/secret"
)

func TestCookiesThatAreCredentials(t *testing.T) {
	const id = "7f3a9c2e-41b8-4d6a-9e05-c1d2e3f4a5b6"
	for _, c := range []struct {
		cookie, data string
		isMasked     bool
	}{
		{"org_key=" + id, id, false},
		{"app_id=" + id, id, false},
		{"lang=en", "lang=en", false},
		{"session=" + id, id, true},
		{"JSESSIONID=" + id, "JSESSIONID=" + id, true},
		{"sessionid=k3j2h4g5f6", "sessionid=k3j2h4g5f6", true},
	} {
		var secrets secret.Set
		Token{Cookies: []string{c.cookie}}.Conceal(&secrets)
		if got := secrets.HoldsCredential(c.data); got != c.isMasked {
			t.Errorf("after the cookie %s, masking %q is %v", c.cookie, c.data, got)
		}
	}
}

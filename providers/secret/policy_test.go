package secret_test

import (
	"strings"
	"testing"

	"github.com/decant/decant/providers/secret"
)

func TestJudge(t *testing.T) {
	for want, names := range map[secret.Suspicion]string{
		secret.Certain:  "Authorization Proxy-Authorization X-API-Key apiKey hapikey Ocp-Apim-Subscription-Key client_secret clientSecret PRIVATE-TOKEN access_token Password pwd",
		secret.Strong:   "sig X-Amz-Signature X-Amz-Credential X-Amz-Security-Token Set-Cookie secret",
		secret.Likely:   "token X-Vault-Token auth X-Auth-User jwt X-Pass ConnectionString",
		secret.Faint:    "key project_key appid code",
		secret.Harmless: "pageToken next_token $skiptoken sort_key Idempotency-Key author design bypass country_code",
	} {
		for _, name := range strings.Fields(names) {
			if got := secret.Judge(name); got != want {
				t.Errorf("Judge(%q) = %d, want %d", name, got, want)
			}
		}
	}
}

func TestAGuessNeverAltersData(t *testing.T) {
	for name, value := range map[string]string{"token": "usd-coin", "key": "0xa0b86991c6218b36c1d19d4a2e9eb0ce", "signature": "transfer(address)"} {
		var secrets secret.Set
		secrets.AddSent(name, value, false)
		if secrets.Scrub(value) != secret.Mask || secrets.ScrubKnown(value) != value || secrets.HoldsCredential(value) {
			t.Errorf("a literal %s must be hidden in messages, and only there", name)
		}
		secrets.AddSent(name, value, true)
		secrets.ForgetGuesses()
		if secrets.Scrub(value) != secret.Mask || !secrets.HoldsCredential(value) {
			t.Errorf("a sensitive %s must be a credential", name)
		}
	}
}

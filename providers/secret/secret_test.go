package secret_test

import (
	"testing"

	"github.com/decant/decant/providers/secret"
)

func TestScrubMasksEverySpelling(t *testing.T) {
	var secrets secret.Set
	secrets.Add(`s3+c/r "e"&t`)
	for _, spelling := range []string{
		`s3+c/r "e"&t`, `s3%2Bc%2Fr+%22e%22%26t`, `s3%2Bc%2Fr%20%22e%22%26t`, `s3%252Bc%252Fr%2B%2522e%2522%2526t`,
		`s3+c/r \"e\"&t`, `s3+c/r \"e\"\u0026t`, `s3+c/r &#34;e&#34;&amp;t`, `czMrYy9yICJlIiZ0`,
		`s3%2bc%2fr+%22e%22%26t`, `s3+c/r &quot;e&quot;&amp;t`, `s3\u002Bc/r \u0022e\u0022\u0026t`,
	} {
		if got := secrets.Scrub("<" + spelling + ">"); got != "<(sensitive)>" {
			t.Errorf("%s came out as %s", spelling, got)
		}
	}
}

func TestASecretInsideAnotherLeavesNoRest(t *testing.T) {
	var secrets secret.Set
	secrets.Add("abcd")
	secrets.Add("abcd-efgh")
	secrets.Add("efgh-ijkl")
	if got := secrets.Scrub("abcd-efgh abcd abcd-efgh-ijkl abc"); got != "(sensitive) (sensitive) (sensitive) abc" {
		t.Error(got)
	}
}

func TestOnlyCredentialsAreMaskedInData(t *testing.T) {
	var secrets secret.Set
	secrets.Add("database-password")
	secrets.AddCredential("secret")
	secrets.AddCredential("123456")
	if secrets.DataScrubber() != nil {
		t.Error("data is searched though no credential can be told from ordinary data")
	}
	secrets.AddCredential("api-token")
	if got := secrets.DataScrubber()("?key=api-token database-password"); got != "?key=*** database-password" {
		t.Error(got)
	}
}

func TestHoldsCredential(t *testing.T) {
	var secrets secret.Set
	secrets.Add("usd-coin")
	secrets.AddCredential("k3y/of+api")
	for text, want := range map[string]bool{"usd-coin": false, "k3y/of": false, "k3y/of+api": true, "next?k=k3y%2Fof%2Bapi&p=2": true} {
		if got := secrets.HoldsCredential(text); got != want {
			t.Errorf("HoldsCredential(%q) = %v", text, got)
		}
	}
}

package config

import (
	"strings"
	"testing"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

func TestDiagnosticsHoldNoSecrets(t *testing.T) {
	const planted = "s3cret"
	for _, text := range []string{
		`auth "bearer" "a" { tokn = "s3cret" }`,
		`auth "bearer" "a" { whatever = "s3cret" }`,
		`auth "baerer" "a" { token = "s3cret" }`,
		`auht "api_key" "a" { value = "s3cret" }`,
		`auth "a" { value = "s3cret" }`,
		`auth "bearer" "a" { token = s3cret }`,
		`auth "bearer" "a" { token = s3cret.part2 }`,
		`auth "bearer" "a" { token "s3cret" }`,
		`auth "bearer" "a" { token = 's3cret' }`,
		`auth "bearer" "a" { token = "s3cret`,
		`auth "bearer" "a" { token = "a\s3cret" }`,
		`auth "bearer" "a" { token = "a${s3cret}" }`,
		`auth "bearer" "a" { token = env("T", "s3cret", 1) }`,
		`auth "bearer" "a" { tokn = var.t } # was s3cret`,
		"auth \"basic\" \"a\" {\n  username = \"u\", password = \"s3cret\"\n}",
		"auth \"login\" \"a\" {\n  body {\n    jsno = { user = \"u\", pin = \"s3cret\" }\n  }\n}",
		"auth \"oauth2\" \"a\" {\n  private_key = <<EOT\ns3cret=${x}\nEOT\n}",
		`database "d" { ulr = "Server=h;Password=s3cret" }`,
		`database "d" { url = "mysql://u:s3cret@h/db" }`,
		`source "http" "s" { ulr = "https://h/o?api_key=s3cret&a=b" }`,
		`source "http" "s" { ulr = "https://u:s3cret@h/o" }`,
		`source "http" "s" { url = "htps://h/${var.x}?key=s3cret" }`,
		`source "http" "s" { ulr = "https://h/hooks/T0a1b2c3d4e5f6g7h8s3cret" }`,
		`source "http" "s" { haeders = { "Authorization" : "Bearer s3cret" } }`,
		`source "http" "s" { qeury = { a = 1, api_key = "s3cret" } }`,
		`source "azure_blob" "s" { container = "https://h/c?sv=1&sig=s3cret" }`,
		"variable \"a\" {\n  dfault = \"s3cret\"\n  sensitve = true\n}",
		"variable \"a\" {\n  sensitive = true\n  type = number\n  default = \"s3cret\"\n}",
		"variable \"a\" { type = number }\n-- a.auto.vars.hcl --\na = \"s3cret\"\ntype = s3cret\n",
		`locals { a = parseint(upper(env("PLANTED")), 10) }`,
		`locals { a = tonumber(env("PLANTED")) }`,
		`locals { a = { for v in [1, 2] : env("PLANTED") => v } }`,
		`locals { a = { b = 1 }[env("PLANTED")] }`,
		`locals { a = file(env("PLANTED")) }`,
		`source "http" "s" { timeout = env("PLANTED") }`,
		`source "http" "s" { url = env("PLANTED") }`,
		`source "http" "s" { encoding = env("PLANTED") }`,
		`source "http" "s" { headers = { (env("PLANTED")) = "\n." } }`,
		"table \"t\" {\n  key = [env(\"PLANTED\")]\n  column \"c\" { type = env(\"PLANTED\") }\n}",
	} {
		_, diags := loadText(t, text, Options{Environ: []string{"PLANTED=" + planted}})
		if got := spell(diags...); got == "" || strings.Contains(strings.ToLower(got), planted) {
			t.Errorf("%s\ngives:\n%s", text, got)
		}
	}
}

func TestSnippetKeepsWhatIsNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		`auth "bearer" "a" { tokn = env("SHOP_TOKEN") }`:           "",
		`auth "bearer" "a" { token = var.tokn }`:                   "",
		`auth "bearer" "a" { rate_limit = "fast" }`:                "",
		`table "t" { kye = ["id"] }`:                               "",
		`table "t" { key = ["id"] }`:                               "",
		`source "http" "s" { ulr = "https://h?token=${var.t}" }`:   "",
		`source "http" "s" { ulr = "https://h?api_key=abc&b=cd" }`: `source "http" "s" { ulr = "https://h?api_key=(sensitive)&b=cd" }`,
		`auth "basic" "a" { pasword = "abc" }`:                     `auth "basic" "a" { pasword = "(sensitive)" }`,
	} {
		if want == "" {
			want = text
		}
		if _, diags := loadText(t, text, Options{ValidateOnly: true}); diags[0].Snippet != want {
			t.Errorf("got  %s\nwant %s", diags[0].Snippet, want)
		}
	}
}

func TestSecretsAreRegisteredByUse(t *testing.T) {
	secrets := new(secret.Set)
	config := mustLoad(t, `
variable "note" { sensitive = true }
variable "keys" {
  sensitive = true
  default   = { eu = "tenant-key" }
}
database "dw" { url = env("DW") }
database "ado" { url = "Server=tcp:db.example;User ID=loader;Password={ado;pass}" }
database "local" { url = env("LOCAL") }
auth "bearer" "a" { token = "literal-token" }
auth "basic" "b" { username = "sk_user_key" }
auth "basic" "c" {
  username = "ordinary"
  password = "basic-pass"
}
source "http" "s" {
  database = database.dw
  method   = "POST"
  for_each = ["eu"]
  url      = "${env("BASE")}/${env("IN_PATH")}/${each.value}?api_key=in%2Bquery"
  query    = { since = env("SINCE"), shop = nonsensitive(env("SHOP")), k = var.keys[each.value] }
  headers = {
    X-Derived = each.value == "us" ? "Basic ${base64encode("u:${env("INNER")}")}" : "neither"
    X-Api-Key = "named-key"
  }
}
source "http" "hook" {
  database = database.dw
  method   = "POST"
  url      = env("WEBHOOK")
}
source "azure_blob" "blobs" {
  database      = database.dw
  container_url = "https://store.example/inbox?sv=2024&sig=sas%2Btoken&sp=r"
  pattern       = "${env("FOLDER")}/*.json"
}`, Options{Secrets: secrets, AllowNoTables: true, Environ: strings.Fields(`DECANT_VAR_note=private-note DW=postgres://u:db%40pass@h/dw LOCAL=sqlite:x.db
		BASE=https://api.example/v1 IN_PATH=path-key SINCE=2024-01-01 SHOP=acme-shop INNER=inner-pass FOLDER=exports
		WEBHOOK=https://hooks.example/T0a1b2c3d4e5f6g7h8i9j0`)})

	inData := secrets.DataScrubber()
	check := func(values string, inOutput, inTables bool) {
		for _, value := range strings.Fields(values) {
			if (secrets.Scrub(value) == value) != inOutput || (inData(value) == value) != inTables {
				t.Errorf("%s is %q in output and %q in a table", value, secrets.Scrub(value), inData(value))
			}
		}
	}
	check("literal-token sk_user_key basic-pass in+query tenant-key named-key", false, false)
	check("path-key inner-pass dTppbm5lci1wYXNz private-note db@pass ado;pass sas+token T0a1b2c3d4e5f6g7h8i9j0", false, true)
	check("https://api.example/v1 sqlite:x.db 2024-01-01 acme-shop ordinary neither exports https://hooks.example/", true, true)

	for i, want := range []string{
		"POST https://api.example/v1/(sensitive)/${each.value}?api_key=(sensitive)",
		"POST https://hooks.example/(sensitive)",
		"https://store.example/inbox/exports/*.json",
	} {
		if got := config.Sources[i].Summary; got != want {
			t.Errorf("summary is %s, want %s", got, want)
		}
	}
}

func TestDataIsMaskedForCredentialsAlone(t *testing.T) {
	secrets := new(secret.Set)
	mustLoad(t, `
variable "pass" { sensitive = true }
source "http" "s" {
  method  = "POST"
  url     = "https://h/issues?key=PROJ-123"
  query   = { has_password = true, sheet = env("SHEET"), project_key = env("PROJECT"), key = "a1b2c3d4e5f6g7h8i9j0k1" }
  headers = { X-Login = base64encode("u:${var.pass}"), X-Vault-Token = env("VAULT") }
  body { json = { password = "correct horse battery" } }
}`, Options{Secrets: secrets, Environ: strings.Fields("DECANT_VAR_pass=pass-word SHEET=s1h2e3e4t5s1h2e3e4t5x PROJECT=PROJ-77 VAULT=v1a2u3l4t5v1a2u3l4t5x")})
	inData := secrets.DataScrubber()
	for _, credential := range []string{"dTpwYXNzLXdvcmQ=", "v1a2u3l4t5v1a2u3l4t5x", "correct horse battery"} {
		wantEqual(t, credential, inData(credential), "***")
	}
	const ordinary = "PROJ-1234 PROJ-77 s1h2e3e4t5s1h2e3e4t5x battery a1b2c3d4e5f6g7h8i9j0k1"
	wantEqual(t, "data", inData(ordinary), ordinary)
	wantEqual(t, "output", secrets.Scrub("true a1b2c3d4e5f6g7h8i9j0k1"), "true (sensitive)")
}

func TestControlColumnsAreJudgedByHowTheyAreSent(t *testing.T) {
	const value = "some-value-1"
	const shown, inMessages, everywhere = "shown", "hidden in messages", "hidden everywhere"
	for request, want := range map[string]string{
		`headers = { Authorization = "Bearer ${each.c}" }`:                                 everywhere,
		`headers = { authorization = format("Token %s", upper(each.C)) }`:                  everywhere,
		`headers = { X-Api-Key = each.c }`:                                                 everywhere,
		`headers = { X-Vault-Token = each.c }`:                                             everywhere,
		`headers = { Cookie = "sid=${each.c}" }`:                                           everywhere,
		`headers = each.d == "a" ? { X-Auth = each.c } : {}`:                               everywhere,
		`query = { api_key = each.c }`:                                                     everywhere,
		`body { json = { login = { user = each.d, password = each.c } } }`:                 everywhere,
		`url = "https://h/?a=${each.d}&access_token=${each.c}"`:                            everywhere,
		`url = "https://${each.d}:${each.c}@h/"`:                                           everywhere,
		`url = "https://${each.c}:x@h/"`:                                                   everywhere,
		`headers = { Authorization = "Basic ${base64encode("${each.d}:${each.c}")}" }`:     inMessages,
		`query = { token = each.c }`:                                                       inMessages,
		`url = "https://${each.c}:${each.d}@h/"`:                                           shown,
		`headers = { Authorization = { a = "Bearer key-of-a" }[each.c] }`:                  shown,
		`headers = { X-Tenant = each.c, Idempotency-Key = each.c, X-Next-Token = each.c }`: shown,
		`body { json = jsonencode({ user = each.d, password = each.c }) }`:                 everywhere,
		`body { json = jsonencode({ user = each.c, password = each.d }) }`:                 shown,
		`body { json = "{\"a\": {\"api_key\": \"${each.c}\", \"b\": ${each.d}}}" }`:        everywhere,
		`body { json = "{\"api_key\": \"${each.d}\", \"b\": \"${each.c}\"}" }`:             shown,
		`body { xml = "<r><w:Password Type='t'><![CDATA[${each.c}]]></w:Password></r>" }`:  everywhere,
		`body { xml = "<r user='${each.d}' password='${each.c}'/>" }`:                      everywhere,
		`body { xml = "<password>${each.d}</password><user>${each.c}</user>" }`:            shown,
		`body { text = "id=${each.d}&client_secret=${urlencode(each.c)}" }`:                everywhere,
		`body { text = "client_secret=${each.d}&id=${each.c}" }`:                           shown,
		`headers = { X-Key = each.c }`:                                                     inMessages,
		`query = { key = each.c }`:                                                         inMessages,
		`url = "https://h/?key=${each.c}"`:                                                 inMessages,
		`query = { project_key = each.c, code = each.c }`:                                  shown,
	} {
		if !strings.HasPrefix(request, "url") {
			request += "\n" + `url = "https://h/"`
		}
		secrets := new(secret.Set)
		config := mustLoad(t, `source "http" "s" {
  method = "POST"
  control { query = "SELECT * FROM tenants" }
  `+request+"\n}", Options{Secrets: secrets})
		row := []providers.Field{{Name: "C", Value: schema.Raw{Kind: schema.Text, Text: value}}}
		config.Sources[0].Control.Conceal([][]providers.Field{row}, secrets)
		got := shown
		if secrets.HoldsCredential(value) {
			got = everywhere
		} else if secrets.Scrub(value) != value {
			got = inMessages
		}
		wantEqual(t, request, got, want)
	}
}

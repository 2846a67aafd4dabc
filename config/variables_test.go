package config

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decant/decant/providers"
)

func TestVariablePrecedence(t *testing.T) {
	text := valueColumn(`join(" ", [var.a, var.b, var.c, var.d, var.e, var.f])`)
	for _, name := range strings.Fields("a b c d e f") {
		text += `variable "` + name + `" { default = "default" }` + "\n"
	}
	dir := writeFiles(t, text+`-- x.auto.vars.hcl --
c = "auto"
d = "auto"
-- prod.vars.hcl --
e = "file"
f = "file"
-- unused.vars.hcl --
a = "unused"
`)
	config, diags := Load(Options{
		Dir:       dir,
		Environ:   []string{"DECANT_VAR_b=env", "DECANT_VAR_c=env"},
		Saved:     map[string]string{"d": `"saved"`, "e": `"saved"`},
		Variables: []Variable{{Assignment: "e=flag"}, {File: filepath.Join(dir, "prod.vars.hcl")}, {Assignment: "f=flag=1"}},
	})
	if config == nil {
		t.Fatal(spell(diags...))
	}
	if got, want := evaluate(t, config, providers.Scope{}).Text, "default env auto saved file flag=1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInputsSurviveASavedPlan(t *testing.T) {
	text := valueColumn(`[var.text, var.price, var.list, var.object]`) + `
variable "text" {}
variable "price" { type = number }
variable "list" { type = list(string) }
variable "object" { type = object({ a = number, b = optional(string, "b") }) }
variable "token" { sensitive = true }
variable "unmarked" {}
auth "bearer" "a" { token = var.unmarked }`
	secrets := []Variable{{Assignment: "token=first-token"}, {Assignment: "unmarked=first-key"}}
	first := mustLoad(t, text, Options{Variables: append(secrets,
		Variable{Assignment: `text=${a} $${b} %{c} "\ 😀`}, Variable{Assignment: "price=1.10"},
		Variable{Assignment: `list=["a", 2.0]`}, Variable{Assignment: "object={a = 1}"})})
	const want = `["${a} $${b} %{c} \"\\ 😀",1.10,["a","2.0"],{"a":1,"b":"b"}]`
	if got := evaluate(t, first, providers.Scope{}).Text; got != want {
		t.Errorf("got %s", got)
	}
	if len(first.Inputs) != 4 {
		t.Errorf("inputs are %v", first.Inputs)
	}

	rotated := []string{"DECANT_VAR_token=second-token", "DECANT_VAR_unmarked=second-key"}
	second := mustLoad(t, text, Options{Saved: first.Inputs, Environ: rotated})
	if got := evaluate(t, second, providers.Scope{}).Text; got != want || second.Fingerprint != first.Fingerprint || !maps.Equal(first.Inputs, second.Inputs) {
		t.Errorf("got %s from %v", got, first.Inputs)
	}
	if mustLoad(t, text, Options{Saved: first.Inputs, Environ: rotated, Variables: []Variable{{Assignment: "price=2"}}}).Fingerprint == first.Fingerprint {
		t.Error("the fingerprint ignores a variable")
	}
}

func TestASavedPlanKeepsTextThatHCLWouldAlter(t *testing.T) {
	for _, declaration := range []string{`variable "text" {}`, `variable "text" { type = string }`} {
		for _, given := range []string{"Ande\u0301re", "form\ffeed"} {
			text := valueColumn("var.text") + declaration
			first := mustLoad(t, text, Options{Variables: []Variable{{Assignment: "text=" + given}}})
			second := mustLoad(t, text, Options{Saved: first.Inputs})
			wantEqual(t, "value", evaluate(t, second, providers.Scope{}).Text, given)
			wantEqual(t, "fingerprint", second.Fingerprint, first.Fingerprint)
		}
	}
}

func TestFingerprintFollowsMeaning(t *testing.T) {
	const hook = "-- hook.sql --\nSELECT 1\n"
	fingerprint := func(text string) string { return mustLoad(t, text, Options{}).Fingerprint }
	base := fingerprint("locals { a = file(\"hook.sql\") }\nvariable \"b\" { default = [1, 2] }\n" + hook)
	if fingerprint("# A note.\nvariable \"b\" {\r\n default=[1,2,]\r\n}\r\n-- other.hcl --\nlocals { a = file(\"hook.sql\") }\n"+hook) != base {
		t.Error("layout changed the fingerprint")
	}
	if fingerprint("locals { c = file(\"hook.sql\") }\nvariable \"b\" { default = [1, 2] }\n"+hook) == base {
		t.Error("a block did not change the fingerprint")
	}
	if fingerprint("locals { a = file(\"hook.sql\") }\nvariable \"b\" { default = [1, 2] }\n"+hook+"GO\n") == base {
		t.Error("a file did not change the fingerprint")
	}
}

func TestBadVariableValues(t *testing.T) {
	_, diags := loadText(t, `variable "region" {}
variable "n" { type = number }
variable "list" { type = list(string) }
locals { a = "${var.region}/${var.n}/${env("UNSET")}" }
-- a.auto.vars.hcl --
regoin = "eu"
`, Options{Variables: []Variable{{Assignment: "n=ten"}, {Assignment: "list=[a,b]"}, {Assignment: "lst=1"}, {Assignment: "bare"}, {File: "absent.vars.hcl"}}})
	wantContains(t, spell(diags...), "does not suit var.n", "var.list must be written as in HCL", `-var sets "lst"`, "Write -var NAME=VALUE",
		"Cannot read file: absent.vars.hcl", `Set "UNSET"`, `warning: Unknown variable: No variable block declares "regoin"`)

	_, diags = loadText(t, `variable "region" {}`, Options{})
	wantContains(t, spell(diags...), "-var region=VALUE", "DECANT_VAR_region")
}

func TestWithheldSecretsAreEmpty(t *testing.T) {
	const text = `variable "key" {}
auth "bearer" "a" { token = env("TOKEN") }
auth "bearer" "b" { token = var.key }`
	environ := []string{"TOKEN=", "DECANT_VAR_key="}
	mustLoad(t, text, Options{Environ: environ, ValidateOnly: true})
	_, diags := loadText(t, text, Options{Environ: environ})
	wantContains(t, spell(diags...), "main.hcl:2: error: Invalid token: This cannot be empty. Check the variable")
}

func TestNullGivesWayToTheDefaultUnlessNullable(t *testing.T) {
	config := mustLoad(t, valueColumn("[var.a, var.b]")+`variable "a" {
  type     = list
  default  = [1]
  nullable = false
}
variable "b" { default = 2 }
-- x.auto.vars.hcl --
a = null
b = null
`, Options{})
	wantEqual(t, "value", evaluate(t, config, providers.Scope{}).Text, "[[1],null]")
}

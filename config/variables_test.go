package config

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// valueColumn is a configuration whose one column has this value.
func valueColumn(expression string) string {
	return `source "http" "s" {
  url = "https://h"
  control { query = "SELECT 1" }
}
table "t" {
  source = source.s
  column "c" {
    value = ` + expression + "\n  }\n}\n"
}

func evaluate(t *testing.T, config *Config, scope providers.Scope) schema.Raw {
	t.Helper()
	raw, err := config.Sources[0].Tables[0].Columns[0].Value.Eval(&scope)
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestExpressions(t *testing.T) {
	scope := withX(textRaw("e\u0301"))
	scope.Each = append(scope.Each, providers.Field{Name: "doc", Value: schema.Raw{Kind: schema.Nested, Text: `{"b": [1.0], "a": "x"}`}})
	scope.Run = providers.Run{ID: "r1", StartedAt: time.Date(2026, 12, 24, 11, 0, 0, 0, time.FixedZone("", 3600))}
	scope.Response = providers.Response{Name: "a.json", Number: 2, Headers: map[string]string{"etag": "v7"}}
	scope.Row = providers.RowPosition{Index: 3}
	for expression, want := range map[string]string{
		`timeadd(run.started_at, "-1d12h")`:                     "2026-12-22T22:00:00Z",
		`[index(["a", "b"], "b"), one([]), one(toset([3, 3]))]`: "[1,null,3]",
		`[can(index([], 1)), can(one([1, 2]))]`:                 "[false,false]",
		`[basename("in\\eu\\a.json"), dirname("in/eu/a.json")]`: `["a.json","in/eu"]`,
		`yamldecode("- id: 9007199254740993")[0].id`:            "9007199254740993",
		`each.x`:                                 "e\u0301",
		`"${each.x}:${each.n}"`:                  "e\u0301:1.10",
		`each.doc`:                               `{"b": [1.0], "a": "x"}`,
		`each.doc.b[0]`:                          "1.0",
		`lookup(each, "n", 0)`:                   "1.10",
		`9007199254740993 + 2`:                   "9007199254740995",
		`0.1 + 0.2`:                              "0.3",
		`1e3`:                                    "1000",
		`-(-1)`:                                  "1",
		`row.index + 1`:                          "4",
		`row.key == null && !false`:              "true",
		`true || [][0]`:                          "true",
		`response.headers["ETag"]`:               "v7",
		`coalesce(response.headers.absent, "-")`: "-",
		`"${run.id} ${run.started_at}"`:          "r1 2026-12-24T10:00:00Z",
		`formatdate("YYYY-MM-DD", run.started_at)`:               "2026-12-24",
		`timecmp(timeadd(run.started_at, "1h"), run.started_at)`: "1",
		`[for i, v in ["a", "b"] : "${i}${v}" if v != "a"]`:      `["1b"]`,
		`{ for v in ["a", "b", "a"] : v => 1... }`:               `{"a":[1,1],"b":[1]}`,
		`[for k, v in { b = 1, a = 2 } : k]`:                     `["a","b"]`,
		`[{ a = [1] }, { a = [2] }][*].a[0]`:                     "[1,2]",
		`[for row in [{ index = 9 }] : row.index]`:               "[9]",
		`max([1, 5, 2]...)`:                                      "5",
		`[length("größe"), length({ a = 1 }), length([])]`:       "[5,1,0]",
		`replace("a1b22", "/[0-9]+/", "#")`:                      "a#b#",
		`replace("a/b", "/", "-")`:                               "a-b",
		`[sum([1, 2]), alltrue([true, false]), anytrue([true])]`: "[3,false,true]",
		`[can([][0]), can(each.n), try({}.a, "b")]`:              `[false,true,"b"]`,
		`jsondecode(" {\"b\": 1.10, \"a\": null}").b`:            "1.10",
		`base64decode(base64encode("é"))`:                        "é",
		`substr(sha256("abc"), 0, 8)`:                            "ba7816bf",
		`chomp(file("note.txt"))`:                                "${name}",
		`templatefile("note.txt", { name = response.name })`:     "a.json\n",
		`join(",", sort(toset(["b", "a", "b"])))`:                "a,b",
		`format("%03d%%%s", response.number, join("", []))`:      "002%",
		`tostring(each.n)`:                                       "1.10",
		`nonsensitive(env("NAME"))`:                              "e\u0301",
		`nonsensitive(env("UNSET", "fallback"))`:                 "fallback",
	} {
		t.Run(expression, func(t *testing.T) {
			config := mustLoad(t, valueColumn(expression)+"-- note.txt --\n${name}\n", Options{Environ: []string{"NAME=e\u0301"}})
			if got := evaluate(t, config, scope).Text; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestPlainReferencesDoNotAllocate(t *testing.T) {
	scope := withX(textRaw("a"))
	for _, expression := range []string{"row.index", "each.x", "response.name", `"fixed"`} {
		value := mustLoad(t, valueColumn(expression), Options{}).Sources[0].Tables[0].Columns[0].Value
		if allocations := testing.AllocsPerRun(10, func() { _, _ = value.Eval(&scope) }); allocations > 0 {
			t.Errorf("%s makes %v allocations", expression, allocations)
		}
	}
}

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

func TestFilesSavedOnWindows(t *testing.T) {
	main := strings.ReplaceAll(valueColumn("local.note")+"variable \"city\" {}\nlocals {\n  note = <<-EOT \n    in\n    ${var.city}\n  EOT\n}", "\n", "\r\n")
	for name, encode := range map[string]func(string) (string, error){
		"UTF-8":          unicode.UTF8.NewEncoder().String,
		"UTF-8 with BOM": unicode.UTF8BOM.NewEncoder().String,
		"UTF-16LE":       unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
		"UTF-16BE":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String,
	} {
		dir := t.TempDir()
		for file, text := range map[string]string{"MAIN.HCL": main, "a.auto.vars.hcl": "city = \"Köln\"\r\n"} {
			encoded, err := encode(text)
			if err != nil || os.WriteFile(filepath.Join(dir, file), []byte(encoded), 0o600) != nil {
				t.Fatal("cannot write", file, err)
			}
		}
		config, diags := Load(Options{Dir: dir})
		if config == nil {
			t.Fatalf("%s: %s", name, spell(diags...))
		}
		if got := evaluate(t, config, providers.Scope{}).Text; got != "in\nKöln\n" {
			t.Errorf("%s: got %q", name, got)
		}
	}
	_, diags := loadText(t, "locals { city = \"K\xf6ln\" }", Options{})
	wantContains(t, spell(diags...), "main.hcl: its encoding", "save it as UTF-8")
}

func TestFormat(t *testing.T) {
	got, diags := Format("main.hcl", []byte("table \"t\" {\nsource=source.s # why\n    key =[\"a\",\"b\"]\n}\n"))
	if diff := cmp.Diff("table \"t\" {\n  source = source.s # why\n  key    = [\"a\", \"b\"]\n}\n", string(got)); diff != "" || diags != nil {
		t.Errorf("%s%s", diff, spell(diags...))
	}
	if got, diags = Format("main.hcl", []byte("table \"t\" {\n  key = [\n}\n")); got != nil || len(diags) != 1 || diags[0].Line != 3 {
		t.Errorf("got %q and %s", got, spell(diags...))
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "1.5": 1500 * time.Millisecond, "7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "0": 0} {
		if got, ok := expr.ParseDuration(text); !ok || got != want {
			t.Errorf("%s is %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "-1s", "1 day", "d", "1d-1h", "999999d"} {
		if got, ok := expr.ParseDuration(text); ok {
			t.Errorf("%q is taken as %v", text, got)
		}
	}
}

func TestLocalsReadTheRun(t *testing.T) {
	config := mustLoad(t, valueColumn("local.days[0]")+`locals {
  days  = [formatdate("YYYY-MM-DD", local.since)]
  since = timeadd(run.started_at, "-7d")
}`, Options{})
	scope := providers.Scope{Run: providers.Run{StartedAt: time.Date(2026, 12, 24, 11, 0, 0, 0, time.UTC)}}
	wantEqual(t, "value", evaluate(t, config, scope).Text, "2026-12-17")
	wantEqual(t, "UsesRun", config.Sources[0].Tables[0].Columns[0].Value.UsesRun, true)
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

package config

import (
	"testing"
	"time"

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

func TestALocalThatHoldsTheTimeDescribesTheRun(t *testing.T) {
	for value, want := range map[string]bool{
		"local.now": true, "local.day": true, "local.all.at": true, `local.all["at"]`: true, "jsonencode(local.all)": true,
		"local.filled": true, `templatefile("outer.tpl", { f = "now.tpl" })`: true, `templatefile("outer.tpl", { f = "plain.tpl" })`: false,
		"local.all.region": false, "local.region": false,
	} {
		config := mustLoad(t, `
locals {
  now    = timestamp()
  day    = substr(local.now, 0, 10)
  all    = { at = local.day, region = "eu" }
  region = local.all.region
  filled = templatefile("now.tpl", {})
}
source "file" "s" { path = "a.json" }
table "t" {
  source = source.s
  column "c" { value = `+value+` }
}
-- outer.tpl --
${templatefile(f, {})}
-- now.tpl --
at ${upper(timestamp())}
-- plain.tpl --
timestamp()
`, Options{})
		wantEqual(t, value, config.Sources[0].Tables[0].Columns[0].Value.UsesRun, want)
	}
}

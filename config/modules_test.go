package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/glob"
	"github.com/decant/decant/providers"
)

const plainModule = "-- m/main.hcl --\n" + plainSource + "table \"t\" {\n source = source.s\n column \"id\" {}\n}\n"

func TestAMistakeInManyInstancesIsToldOnce(t *testing.T) {
	_, diags := loadText(t, `
module "crm" {
  source   = "./m"
  for_each = toset(formatlist("t%03d", range(200)))
  schema   = each.key
}
`+strings.Replace(plainModule, "column", "mode = \"marge\"\n column", 1), Options{})
	if len(diags) != 1 {
		t.Fatalf("got:\n%s", spell(diags...))
	}
	d := diags[0]
	got := fmt.Sprintf("%s:%d %s %s:%d %d", d.File, d.Line, d.Module, d.CallFile, d.CallLine, d.OtherInstances)
	if want := `m/main.hcl:4 module.crm["t000"] main.hcl:2 199`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOddKeysMakeAddressesThatReadBack(t *testing.T) {
	keys := []string{`a"b`, "a.b", "a[0]", `a"].table.t`, "größe", "a b", `a\b`, "😀", "it's"}
	written := ""
	for i, key := range keys {
		written += fmt.Sprintf("%q = %d\n", key, i)
	}
	config := mustLoad(t, "module \"m\" {\n source = \"./m\"\n table_prefix = \"p${each.value}_\"\n for_each = {\n"+written+"}\n}\n"+plainModule, Options{})
	for _, key := range keys {
		want := address.Module{}.Child(address.Call{Name: "m", Keyed: true, Key: key}).Address(address.Source, "s")
		if !slices.ContainsFunc(config.Sources, func(s *Source) bool { return s.Label == "s" && address.Source.Read(s.Address()) == want }) {
			t.Errorf("no source has the key %q", key)
		}
	}
}

func TestModulesNestUpToALimit(t *testing.T) {
	for depth, want := range map[int]string{deepestModule: "", deepestModule + 1: "Modules nested too deeply"} {
		text := `module "m" { source = "./m1" }` + "\n"
		for i := 1; i < depth; i++ {
			text += fmt.Sprintf("-- m%d/main.hcl --\nmodule \"m\" { source = \"../m%d\" }\n", i, i+1)
		}
		_, diags := loadText(t, text+fmt.Sprintf("-- m%d/main.hcl --\n", depth), Options{})
		if len(diags) != min(len(want), 1) {
			t.Fatalf("%d deep:\n%s", depth, spell(diags...))
		}
		wantContains(t, spell(diags...), want)
	}
}

func TestALinkHidesNoCycleOfModules(t *testing.T) {
	dir := writeFiles(t, `module "m" { source = "./m" }`+"\n-- m/main.hcl --\n"+`module "m" { source = "./link" }`)
	if err := os.Symlink(".", filepath.Join(dir, "m", "link")); err != nil {
		t.Skip("NOT TESTED: no link can be made here:", err)
	}
	_, diags := Load(Options{Dir: dir})
	wantContains(t, spell(diags...), "m -> m/link. The first and the last are one folder.")
}

func TestAPathStartsWhereItIsWritten(t *testing.T) {
	for written, folder := range map[string]string{
		`"x"`:                          "m",
		`"${path.module}/x"`:           "m",
		`"${path.root}/x"`:             ".",
		`var.own`:                      "m",
		`var.name`:                     ".",
		`"${var.folder}/x"`:            ".",
		`format("%s/x", var.folder)`:   ".",
		`lower(var.name)`:              ".",
		`coalesce(var.name, "y")`:      ".",
		`var.typed.names[0]`:           ".",
		`"${path.module}/${var.name}"`: "m",
		`module.inner.name`:            "m/inner",
		`module.inner.passed`:          ".",
	} {
		t.Run(written, func(t *testing.T) {
			dir := writeFiles(t, strings.ReplaceAll(`
module "m" {
  source = "./m"
  name   = "x"
  folder = path.module
  typed  = { names = ["x"] }
}
-- m/main.hcl --
variable "name" { type = string }
variable "folder" {}
variable "typed" { type = object({ names = list(string) }) }
variable "own" { default = "x" }
module "inner" {
  source = "./inner"
  given  = var.name
}
source "file" "s" { path = PATH }
table "t" {
  source      = source.s
  description = trimspace(file(PATH))
  column "id" {}
}
-- m/inner/main.hcl --
variable "given" {}
output "name" { value = "x" }
output "passed" { value = var.given }
-- x --
.
-- m/x --
m
-- m/inner/x --
m/inner
`, "PATH", written))
			config, diags := Load(Options{Dir: dir})
			if config == nil {
				t.Fatal(spell(diags...))
			}
			source := config.Sources[0]
			if got := source.Tables[0].Description; got != folder {
				t.Errorf("file() read in %s, want %s", got, folder)
			}
			if got, err := source.Files.Pattern(providers.Scope{}); err != nil || got != filepath.Join(glob.Literal(dir), folder, "x") {
				t.Errorf("the source reads %s (%v), want it in %s", got, err, folder)
			}
		})
	}
}

// Otherwise a cursor would be refused on every run, or kept for another API.
func TestReadWithSeesThroughInputsAndOutputs(t *testing.T) {
	request := func(host, until string) string {
		return mustLoad(t, fmt.Sprintf(`
module "m" {
  source = "./m"
  until  = %s
}
-- m/main.hcl --
variable "until" {}
module "api" { source = "../api" }
source "http" "s" {
  url   = module.api.url
  query = { since = cursor.value, until = var.until }
  cursor { path = "at" }
}
table "t" {
  source = source.s
  column "id" {}
}
-- api/main.hcl --
output "url" { value = "https://%s.example" }
`, until, host), Options{}).Sources[0].ReadWith.Request
	}
	if request("a", `"2026"`) == request("b", `"2026"`) {
		t.Error("another output gives the same digest")
	}
	if request("a", `"2026"`) == request("a", `"2027"`) {
		t.Error("another input gives the same digest")
	}
	if request("a", `timestamp()`) != request("a", `timeadd(timestamp(), "1h")`) {
		t.Error("the time is part of the digest")
	}
}

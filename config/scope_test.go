package config

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/decant/decant/internal/address"
)

// No block calls a module yet, so the test adds the instances itself.
func TestEachModuleHasItsOwnScope(t *testing.T) {
	const module = `
variable "greeting" { default = "hello" }
table "lines" {
  parent     = table.deals
  parent_key = ["deal"]
  column "n" {}
}
table "deals" {
  source = source.deals
  key    = ["id"]
  column "id" { type = "INT" }
}
source "http" "deals" { url = local.url }
locals {
  url  = "https://${local.host}/${var.greeting}"
  host = file("host.txt")
}`
	s := newShared(Options{})
	for _, tenant := range []string{"acme", "bolt"} {
		dir := t.TempDir()
		for name, text := range map[string]string{"main.hcl": module, "host.txt": tenant + ".example"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		l := s.newLoader(address.Module{}.Child(address.Call{Name: "crm", Keyed: true, Key: tenant}), dir)
		variableFiles, _ := l.readFiles()
		l.readVariables(variableFiles)
		l.declare()
	}
	s.declarations.run()
	if s.failed() {
		t.Fatal(s.diagnostics())
	}

	var got []string
	for _, source := range s.allSources {
		source.complete()
		got = append(got, source.Address(), source.Summary)
		for _, table := range source.Tables {
			got = append(got, table.Address())
		}
	}
	want := []string{
		`module.crm["acme"].source.deals`, "GET https://acme.example/hello", `module.crm["acme"].table.deals`, `module.crm["acme"].table.lines`,
		`module.crm["bolt"].source.deals`, "GET https://bolt.example/hello", `module.crm["bolt"].table.deals`, `module.crm["bolt"].table.lines`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/decant/decant/internal/propertytest"
	"github.com/decant/decant/providers"
)

func TestMain(m *testing.M) { propertytest.Main(m, 200) }

var oddValues = []string{
	`null`, `""`, `" "`, `[]`, `{}`, `[null]`, `[[]]`, `[{}]`, `{ a = null }`, `{ a = {} }`, `0`, `-1`, `1.5`, `1e99`, `true`, `"id"`, `["id", "id"]`,
	`"$"`, `"$..a"`, `"../../a"`, `"a[*]"`, `"xml"`, `"csv"`, `"text"`, `"replace"`, `"reject"`, `"😀"`, `var.unset`, `[var.unset]`, `var.unset ? 1 : null`,
	`env("UNSET")`, `each`, `each.x`, `each.value`, `"${each.x}${each.x}"`, `cursor`, `cursor.value`, `job`, `run`, `response.headers`, `row.key`,
	`table`, `table.t`, `table.t.sql_name`, `source.s`, `source`, `auth.a`, `try()`, `format("%[0]s")`, `join("", [])`, `merge()`, `max([]...)`, `toset([])`,
	`[for x in each.x : x]`, `each.x[*].a`, `raw(null)`, `ident([])`, `coalesce(each.x, null)`, `sensitive([1])`,
}

func mutationSeeds(t testing.TB) (seeds []string) {
	archives, _ := filepath.Glob("testdata/mistakes/*.txtar")
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			seeds = append(seeds, string(file.Data))
		}
	}
	examples, _ := filepath.Glob("../examples/*/main.hcl")
	for _, path := range examples {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		seeds = append(seeds, string(text))
	}
	return seeds
}

// An edited configuration is either refused with a place, or complete enough to use.
func TestEditsNeverCrash(t *testing.T) {
	seeds, dir := mutationSeeds(t), t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		lines := strings.Split(rapid.SampledFrom(seeds).Draw(t, "seed"), "\n")
		for range rapid.IntRange(1, 3).Draw(t, "edits") {
			i := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
			name, value, assigns := strings.Cut(lines[i], " = ")
			switch edit := rapid.IntRange(0, 9).Draw(t, "edit"); {
			case edit == 0:
				lines[i] = ""
			case edit == 1:
				lines = slices.Insert(lines, i, rapid.SampledFrom(lines).Draw(t, "copied"))
			case assigns && strings.Contains(name, "{"):
				lines[i] = name + " = " + rapid.SampledFrom(oddValues).Draw(t, "value") + strings.Repeat(" }", strings.Count(name, "{"))
			case assigns && !strings.HasSuffix(value, "{"):
				lines[i] = name + " = " + rapid.SampledFrom(oddValues).Draw(t, "value")
			}
		}
		text := strings.Join(lines, "\n") + "\nvariable \"unset\" {}\n"
		if err := os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		opts := Options{Dir: dir, ValidateOnly: rapid.Bool().Draw(t, "validate")}
		for _, line := range lines {
			if name, ok := strings.CutPrefix(line, `variable "`); ok && !opts.ValidateOnly && !strings.Contains(text, "default") {
				name, _, _ = strings.Cut(name, `"`)
				opts.Environ = append(opts.Environ, "DECANT_VAR_"+name+"=https://h")
			}
		}
		if !opts.ValidateOnly {
			opts.Environ = append(opts.Environ, "DECANT_VAR_unset=true")
		}
		config, diags := Load(opts)
		for _, d := range diags {
			if d.Line < 1 || d.Column < 1 || d.Column > len([]rune(d.Snippet))+1 || strings.Contains(d.Detail, "%!") {
				t.Fatalf("%+v\nfrom:\n%s", d, text)
			}
		}
		if config != nil && !opts.ValidateOnly {
			checkUsable(t, config, text)
		}
	})
}

func checkUsable(t *rapid.T, config *Config, text string) {
	for _, s := range config.Sources {
		if s.Database == nil || s.Database.Provider == "" || s.Cursor != nil && s.Cursor.Path == nil || s.Kind == "sql" && s.Query == nil {
			t.Fatalf("%s is incomplete:\n%s", s.Address(), text)
		}
		if s.HTTP != nil && s.Control == nil && s.Cursor == nil && s.HTTP.Poll == nil && s.HTTP.Start == nil {
			if _, err := s.HTTP.Request(providers.Scope{Run: providers.Run{ID: "r"}}); err != nil {
				t.Fatalf("validation missed %v:\n%s", err, text)
			}
		}
		for _, table := range s.Tables {
			for _, c := range table.Columns[len(table.ParentKey):] {
				if c.Converter == nil || !table.IsRejects && (c.Path == nil) == (c.Value == nil) {
					t.Fatalf("column %s is incomplete:\n%s", c.Name, text)
				}
			}
		}
	}
}

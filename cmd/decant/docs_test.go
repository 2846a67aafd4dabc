package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func TestExamplesAreFormattedListedAndRun(t *testing.T) {
	index, err := os.ReadFile(filepath.Join(examplesDir, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	ownTests := map[string]bool{"shop": true, "benchmark": true, "gitea": true, "odata": true, "couchdb": true, "prometheus": true, "kubernetes": true}
	for _, file := range glob(t, examplesDir, "*/main.hcl") {
		name := path.Dir(file)
		t.Run(name, func(t *testing.T) {
			succeed(t, filepath.Join(examplesDir, name), "fmt", "-check", "-diff")
			if !strings.Contains(string(index), "("+name) {
				t.Error("examples/README.md has no link to it")
			}
			if _, err := os.Stat(filepath.Join("testdata", "examples", name+".txtar")); err != nil && !ownTests[name] {
				t.Errorf("no story runs it: %v", err)
			}
		})
	}
}

func glob(t *testing.T, dir string, patterns ...string) []string {
	t.Helper()
	var all []string
	for _, pattern := range patterns {
		names, err := fs.Glob(os.DirFS(dir), pattern)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, names...)
	}
	return all
}

func succeed(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "decant", args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("decant %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

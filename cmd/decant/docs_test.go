package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// configurationBlock leaves out the blocks that are fenced "hcl fragment".
var configurationBlock = regexp.MustCompile("(?ms)^[ \t]*```hcl[ \t\r]*\n(.*?)^[ \t]*```")

func TestConfigurationsInTheDocsAreValid(t *testing.T) {
	root := filepath.Join("..", "..")
	blocks := 0
	for _, page := range glob(t, root, "*.md", "docs/*.md", "examples/*.md", "examples/*/*.md") {
		content, err := os.ReadFile(filepath.Join(root, page))
		if err != nil {
			t.Fatal(err)
		}
		text := string(content)
		for _, at := range configurationBlock.FindAllStringSubmatchIndex(text, -1) {
			blocks++
			t.Run(fmt.Sprintf("%s:%d", page, 1+strings.Count(text[:at[0]], "\n")), func(t *testing.T) {
				dir := t.TempDir()
				if err := os.WriteFile(filepath.Join(dir, "main.hcl"), content[at[2]:at[3]], 0o600); err != nil {
					t.Fatal(err)
				}
				succeed(t, dir, "validate")
			})
		}
	}
	if blocks == 0 {
		t.Error("the docs hold no configuration")
	}
}

func TestExamplesAreFormattedListedAndRun(t *testing.T) {
	index, err := os.ReadFile(filepath.Join(examplesDir, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	ownTests := map[string]bool{"shop": true, "benchmark": true}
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

package testrun

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFindFollowsLinksOnce(t *testing.T) {
	shared := t.TempDir()
	t.Chdir(t.TempDir())
	if err := os.Mkdir("tests", 0o700); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"main.hcl", "tests/own.hcl", filepath.Join(shared, "common.hcl")} {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	link := func(name, target string) {
		if err := os.Symlink(target, filepath.Join("tests", name)); err != nil {
			t.Skip("NOT TESTED: no link can be made here:", err)
		}
	}
	link("shared", shared)
	link("loop", ".")
	link("project", "..")
	link(".#own.hcl", "an editor's lock")
	paths, err := Find()
	if got := filepath.ToSlash(strings.Join(paths, " ")); err != nil || got != "tests/own.hcl tests/shared/common.hcl" {
		t.Errorf("found %q, and %v", got, err)
	}

	link("unmounted", "nowhere")
	if _, err := Find(); err == nil || !strings.HasPrefix(err.Error(), "tests/unmounted is a link to nothing") {
		t.Errorf("a broken link gave %v", err)
	}
}

package kubernetes

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestTheImageIsBuiltWithEveryFolderThatTheCommandNeeds(t *testing.T) {
	const module = "github.com/decant/decant/"
	ignore, err := os.ReadFile("../../.dockerignore")
	if err != nil {
		t.Fatal(err)
	}
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"cmd/decant").Output()
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(string(packages)) {
		path, isOwn := strings.CutPrefix(name, module)
		folder, _, _ := strings.Cut(path, "/")
		if isOwn && !slices.Contains(strings.Fields(string(ignore)), "!"+folder) {
			t.Fatalf(".dockerignore leaves out %s", path)
		}
	}
}

package state_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/state"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), state.DefaultPath)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func lock(t *testing.T, path string) *state.File {
	t.Helper()
	f, err := state.Lock(t.Context(), path, "apply", 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func save(t *testing.T, f *state.File) {
	t.Helper()
	if err := f.Save(); err != nil {
		t.Fatal(err)
	}
}

func TestVersion1SurvivesWholeAndIsBackedUpOnce(t *testing.T) {
	released := read(t, "testdata/version1.json")
	path := fileWith(t, released)
	f := lock(t, path)
	save(t, f)
	if read(t, path) != released {
		t.Error("saving without a change rewrote the file")
	}
	for _, label := range []string{"other", "dw"} {
		f.Databases[0].Label = label
		save(t, f)
	}
	if diff := cmp.Diff(strings.Replace(released, `"serial": 7`, `"serial": 9`, 1), read(t, path)); diff != "" {
		t.Error(diff)
	}
	if read(t, path+".backup") != released {
		t.Error("the backup is not the file as it was found")
	}
}

func TestVersion3KeepsWhatARetryNeeds(t *testing.T) {
	stored := read(t, "testdata/version3.json")
	path := fileWith(t, stored)
	f := lock(t, path)
	if load := f.Runs[0].Sources[0]; len(load.Owed) != 1 || load.Shards != 4 || load.Completes.IsZero() {
		t.Errorf("read %+v", load)
	}
	f.Runs[0].ID = "second"
	save(t, f)
	if diff := cmp.Diff(strings.NewReplacer(`"serial": 1`, `"serial": 2`, "first", "second").Replace(stored), read(t, path)); diff != "" {
		t.Error(diff)
	}
}

func TestANewStateIsPrivateAndHasALineage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "state.json")
	f := lock(t, path)
	f.Runs = []state.Run{{ID: "first"}}
	save(t, f)
	again, err := state.Read(path)
	if err != nil || again.Lineage == "" || again.Serial != 1 {
		t.Fatalf("read back %+v, %v", again, err)
	}
	if again.Save() == nil {
		t.Error("a state was saved without its lock")
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v, %v", info.Mode(), err)
	}
}

func TestUnreadableStatesAreRefusedAndKept(t *testing.T) {
	released := read(t, "testdata/version1.json")
	for content, want := range map[string]string{
		"":                                  "damaged",
		released[:len(released)/2]:          "state.json.backup",
		"{}":                                "no format version",
		`{"version": 4, "databases": true}`: "upgrade decant",
		strings.Replace(released, "DECIMAL(18,6)", "DECIMAL(99)", 1): `column "total"`,
		strings.Replace(released, `"cursors"`, `"cursor"`, 1):        "damaged",
	} {
		path := fileWith(t, content)
		if _, err := state.Lock(t.Context(), path, "apply", 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
		if read(t, path) != content {
			t.Errorf("%.20q was overwritten", content)
		}
	}
}

func TestTheLockExcludesAndNamesItsHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), state.DefaultPath)
	first := lock(t, path)
	if _, err := state.Lock(t.Context(), path, "destroy", 0); err == nil || !strings.Contains(err.Error(), "locked by decant apply") {
		t.Errorf("error %v", err)
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	lock(t, path)
}

package state

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/decant/decant/providers"
)

// withCursors locks a new state, and gives it so many cursors.
func withCursors(t *testing.T, count int) (*File, map[string]string) {
	f, err := Lock(t.Context(), filepath.Join(t.TempDir(), DefaultPath), "apply", 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.lock.Unlock() })
	cursors := map[string]string{}
	for i := range count {
		cursors[fmt.Sprintf("%032x", i)] = fmt.Sprintf(`{"for":"id = <%d> é","type":"text","value":"%0100[1]d"}`, i)
	}
	f.Database("db").Cursors[providers.Stream{Source: "s", Tables: "[]"}] = cursors
	return f, cursors
}

func TestSavingHoldsNoCopyOfTheFile(t *testing.T) {
	f, _ := withCursors(t, 20_000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if err := f.Save(); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	content, err := os.ReadFile(f.path)
	if err != nil {
		t.Fatal(err)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(len(content)) {
		t.Errorf("saving %d bytes allocated %d", len(content), allocated)
	}
	if want, _ := json.MarshalIndent(store(&f.State), "", "  "); string(content) != string(want)+"\n" {
		t.Error("the file is not spelled as encoding/json spells it")
	}
}

func TestSavingNoticesEachChangeOfTheCursors(t *testing.T) {
	f, cursors := withCursors(t, 3)
	for _, step := range []struct {
		name   string
		change func()
		serial int64
	}{
		{"added", func() { cursors["a"], cursors["b"] = "1", "2" }, 1},
		{"unchanged", func() {}, 1},
		{"swapped", func() { cursors["a"], cursors["b"] = "2", "1" }, 2},
		{"moved", func() { cursors["a"] = "3" }, 3},
		{"removed", func() { delete(cursors, "a") }, 4},
	} {
		step.change()
		if err := f.Save(); err != nil || f.Serial != step.serial {
			t.Fatalf("%s: serial %d and error %v, want %d", step.name, f.Serial, err, step.serial)
		}
	}
}

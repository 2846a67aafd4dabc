package checkpoint

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/sqlite"
	"github.com/decant/decant/state"
)

func TestTheCheckpointsOfEarlierWindowsAreFreed(t *testing.T) {
	const controlRows, windows = 300, 100
	dir := t.TempDir()
	file, err := state.Read(filepath.Join(dir, "state.json"))
	if err != nil {
		t.Fatal(err)
	}
	db, err := sqlite.Open(t.Context(), providers.Connection{URL: "sqlite:" + filepath.Join(dir, "decant.db")})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	set := &Set{project: &project.Project{State: file}, source: &config.Source{Database: &config.Database{Checkpoints: true}}, db: db}
	book, value := set.Recorder(nil), strings.Repeat("x", 200)

	before := liveHeap()
	for i := range controlRows * windows {
		if err := book.Commit(map[string]string{fmt.Sprint(i / windows): value}); err != nil {
			t.Fatal(err)
		}
	}
	if kept, all := liveHeap()-before, controlRows*windows*len(value); kept > all/10 {
		t.Errorf("%d control rows keep %d bytes, and all their windows had %d", controlRows, kept, all)
	}
	if got := book.Checkpoint("0"); got != value {
		t.Errorf("the first checkpoint is %q", got)
	}
}

func liveHeap() int {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return int(memory.HeapAlloc)
}

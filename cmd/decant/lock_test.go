package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/decant/decant/internal/relay"
	"github.com/decant/decant/providers/databasetest"
)

// events is an API of five records, whose first answer waits to be resumed.
type events struct {
	t               *testing.T
	url             string
	stalled, resume chan struct{}
}

func serveEvents(t *testing.T) *events {
	api := &events{t: t, stalled: make(chan struct{}), resume: make(chan struct{})}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			close(api.stalled)
			select {
			case <-api.resume:
			case <-r.Context().Done():
			}
		}
		if r.FormValue("after") != "" {
			fmt.Fprint(w, `[]`)
			return
		}
		fmt.Fprint(w, `[{"id": 1}, {"id": 2}, {"id": 3}, {"id": 4}, {"id": 5}]`)
	}))
	t.Cleanup(server.Close)
	api.url = server.URL
	return api
}

// project appends the events to a table without a key.
func (api *events) project(databaseURL string) string {
	return projectWith(api.t, fmt.Sprintf(`
database "dw" { url = %q }
source "http" "events" {
  url   = %q
  query = { after = cursor.value }
  cursor {
    path = "id"
    type = "number"
  }
}
table "events" {
  source = source.events
  column "id" { type = "INT" }
}`, databaseURL, api.url))
}

func (api *events) apply(dir string, flags ...string) *process {
	return startDecant(api.t, dir, append([]string{"apply", "-auto-approve"}, flags...)...)
}

func holdsEachEventOnce(t *testing.T, db databasetest.Database, table string) {
	t.Helper()
	const want = 5
	var rows int
	if err := db.DB.QueryRow("SELECT COUNT(*) FROM " + table).Scan(&rows); err != nil || rows != want {
		t.Fatalf("the table has %d rows, want %d: %v", rows, want, err)
	}
}

func onEachServer(t *testing.T, test func(*testing.T, databasetest.Database)) {
	t.Parallel()
	for _, provider := range []string{"sqlserver", "postgres"} {
		t.Run(provider, func(t *testing.T) { test(t, databasetest.New(t, provider)) })
	}
}

func TestAnApplyWhoseLockIsCutCommitsNothing(t *testing.T) {
	onEachServer(t, func(t *testing.T, db databasetest.Database) {
		api, relay := serveEvents(t), relay.New(t, db.URL)
		first := api.apply(api.project(relay.URL))
		<-api.stalled
		relay.CutFirst()
		api.apply(api.project(db.URL), "-lock-timeout=1m").ends(0)
		close(api.resume)
		t.Log(first.ends(1, "database.dw: this run lost its lock", "commits nothing more"))
		holdsEachEventOnce(t, db, "events")
	})
}

func TestAnApplyWhoseCheckpointMovedCommitsNothing(t *testing.T) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		api := serveEvents(t)
		dir := api.project(db.URL)
		close(api.resume)
		api.apply(dir).ends(0)

		later := serveEvents(t)
		apply := later.apply(later.project(db.URL))
		<-later.stalled
		if _, err := db.DB.Exec("DELETE FROM _decant_checkpoints"); err != nil {
			t.Fatal(err)
		}
		close(later.resume)
		apply.ends(1, "has changed since this run read it")
	})
}

func TestAnUnansweredCommitEndsOnASignal(t *testing.T) {
	onEachServer(t, func(t *testing.T, db databasetest.Database) {
		api, relay := serveEvents(t), relay.New(t, db.URL)
		dir := api.project(relay.URL)
		apply := api.apply(dir)
		<-api.stalled
		sent := relay.DropRepliesAtCommit()
		close(api.resume)
		<-sent
		apply.signal(syscall.SIGTERM)
		hung := time.AfterFunc(20*time.Second, func() { _ = apply.cmd.Process.Kill() })
		defer hung.Stop()
		output := apply.ends(1, "did not confirm the commit")
		t.Log(output)
		if strings.Contains(output, "was rolled back") {
			t.Errorf("the commit succeeded, and the output says otherwise:\n%s", output)
		}
		holdsEachEventOnce(t, db, "events")
		api.apply(api.project(db.URL), "-lock-timeout=1m").ends(0)
		holdsEachEventOnce(t, db, "events")
	})
}

func TestOneSQLiteFileTakesOneApplyUnderAnyName(t *testing.T) {
	t.Parallel()
	// Each returns another path to file, for a project in dir.
	for name, reach := range map[string]func(file, dir string) (string, error){
		"symbolic link": func(file, dir string) (string, error) {
			return "link.db", os.Symlink(file, filepath.Join(dir, "link.db"))
		},
		"linked folder": func(file, dir string) (string, error) {
			return "link/" + filepath.Base(file), os.Symlink(filepath.Dir(file), filepath.Join(dir, "link"))
		},
		"relative path": func(file, dir string) (string, error) { return filepath.Rel(dir, file) },
		"hard link": func(file, dir string) (string, error) {
			return "link.db", os.Link(file, filepath.Join(dir, "link.db"))
		},
		"deleted lock file": func(file, _ string) (string, error) { return file, os.Remove(file + "-lock") },
	} {
		t.Run(name, func(t *testing.T) {
			if runtime.GOOS == "windows" || runtime.GOOS != "linux" && (name == "hard link" || name == "deleted lock file") {
				t.Skip("NOT TESTED: this system locks only the file beside the database, or restricts links")
			}
			db, api, other := databasetest.New(t, "sqlite"), serveEvents(t), t.TempDir()
			first := api.apply(api.project(db.URL))
			<-api.stalled
			path, err := reach(strings.TrimPrefix(db.URL, "sqlite:"), other)
			if err != nil {
				t.Fatal(err)
			}
			if err := os.CopyFS(other, os.DirFS(api.project("sqlite:"+path))); err != nil {
				t.Fatal(err)
			}
			api.apply(other).ends(1, "another apply holds the lock")
			close(api.resume)
			first.ends(0)
			holdsEachEventOnce(t, db, "events")
		})
	}
}

func TestAnApplyNoticesThatItsSQLiteFilesWereReplaced(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows lets nobody replace an open file")
	}
	for _, suffix := range []string{"", "-lock"} {
		db, api := databasetest.New(t, "sqlite"), serveEvents(t)
		apply := api.apply(api.project(db.URL))
		<-api.stalled
		file := strings.TrimPrefix(db.URL, "sqlite:") + suffix
		if err := errors.Join(os.Remove(file), os.WriteFile(file, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		close(api.resume)
		if output := apply.ends(1, "lost its lock", "replaced"); strings.Contains(output, "interrupted") {
			t.Errorf("nobody has interrupted the run:\n%s", output)
		}
	}
}

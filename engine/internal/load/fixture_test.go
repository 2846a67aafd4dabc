package load

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/databasetest"
	"github.com/decant/decant/providers/rest"
	"github.com/decant/decant/providers/secret"
	"github.com/decant/decant/providers/sqlite"
)

// project is one HTTP source and its table "items" (id), with a real server and database.
type project struct {
	*testing.T
	source      *config.Source
	db          providers.Database
	direct      databasetest.Database
	checkpoints map[string]string
	now         time.Time
}

// newProject takes what the source and the table have beside their URL and column.
func newProject(t *testing.T, api http.HandlerFunc, source, table string) *project {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	p := &project{T: t, direct: databasetest.New(t, "sqlite"), checkpoints: map[string]string{}, now: time.Now()}

	dir := t.TempDir()
	text := fmt.Sprintf(`
source "http" "items" {
  url     = %q
  records = "$.data[*]"
  %s
}
table "items" {
  source = source.items
  %s
  column "id" { type = "INT" }
}`, server.URL, source, table)
	p.must(os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(text), 0o600))
	loaded, problems := config.Load(config.Options{Dir: dir})
	if loaded == nil {
		t.Fatal(problems)
	}
	p.source = loaded.Sources[0]

	key := ""
	if len(p.source.Tables[0].Key) > 0 {
		key = "PRIMARY KEY"
	}
	_, err := p.direct.DB.Exec("CREATE TABLE items (id INT " + key + ", name NVARCHAR(255), status NVARCHAR(255), raw NVARCHAR(255), error NVARCHAR(255))")
	p.must(err)
	p.db, err = sqlite.Open(t.Context(), providers.Connection{URL: p.direct.URL})
	p.must(err)
	t.Cleanup(func() { p.must(p.db.Close()) })
	return p
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

type book map[string]string

func (b book) Checkpoint(key string) string { return b[key] }

func (b book) Commit(checkpoints map[string]string) error {
	maps.Copy(b, checkpoints)
	return nil
}

// load runs the source once, from the checkpoints that earlier runs committed.
func (p *project) load() (warnings string, err error) {
	secrets, run := &secret.Set{}, providers.Run{ID: "run", StartedAt: p.now}
	control, err := ReadControl(p.Context(), p.source.Control, p.db, run, secrets)
	p.must(err)
	layout, err := NewLayout(p.source, control, p.db, secrets)
	p.must(err)
	reader, err := rest.NewClient(rest.Options{Secrets: secrets}).Source(p.source.HTTP, p.source.Format)
	p.must(err)
	store := spool.NewStore(1 << 20)
	defer store.Close()

	var mu sync.Mutex
	result := Run(p.Context(), Job{
		Source: p.source, Reader: reader, Database: p.db, Layout: layout, Run: run, Secrets: secrets, Spool: store,
		Checkpoints: maps.Clone(p.checkpoints),
		Book:        book(p.checkpoints),
		Report:      func(Progress) {},
		Retrying:    func(string) {},
		Warn: func(text string) {
			mu.Lock()
			defer mu.Unlock()
			warnings += text + "\n"
		},
	})
	return warnings, errors.Join(result.Errors...)
}

// ids are the table's, in order and separated by spaces.
func (p *project) ids() string {
	rows, err := p.direct.DB.Query("SELECT COALESCE(id, 'NULL') FROM items ORDER BY id")
	p.must(err)
	defer rows.Close()
	var ids []string
	for rows.Next() {
		var id string
		p.must(rows.Scan(&id))
		ids = append(ids, id)
	}
	p.must(rows.Err())
	return strings.Join(ids, " ")
}

package engine_test

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/file"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/sqlite"
	"github.com/decant/decant/state"
)

// bareProviders is the least that a program can give an Engine.
type bareProviders struct{}

func (bareProviders) OpenDatabase(ctx context.Context, db *config.Database, readOnly bool) (providers.Database, error) {
	return sqlite.Open(ctx, providers.Connection{URL: db.URL, LockTimeout: db.LockTimeout, ReadOnly: readOnly})
}

func (bareProviders) OpenSource(source *config.Source, _ providers.Database) (providers.Source, error) {
	return file.New(source.Files, source.Format, nil), nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAProgramInAnotherDirectoryAndWithoutSecrets(t *testing.T) {
	t.Chdir(t.TempDir())
	dir := filepath.Join(t.TempDir(), "shop [1]")
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "eu.json"), []byte(`[{"note": "for planted-key-7f3a"}]`), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(`
auth "bearer" "a" { token = "planted-key-7f3a" }
source "file" "s" {
  for_each = ["eu"]
  path     = "${each.value}*.json"
}
table "t" {
  source = source.s
  column "note" {}
}`), 0o600))
	cfg, diags := config.Load(config.Options{Dir: dir})
	if cfg == nil {
		t.Fatal(diags)
	}
	stateFile, err := state.Lock(t.Context(), filepath.Join(dir, state.DefaultPath), "apply", 0)
	must(t, err)
	defer stateFile.Close()
	e := &engine.Engine{Config: cfg, State: stateFile, Providers: bareProviders{}}
	defer e.Close()

	_, err = e.PlanAndApply(t.Context(), engine.Options{}, engine.ApplyOptions{}, func(*engine.Plan) error { return nil })
	must(t, err)
	var notes []string
	must(t, e.Query(t.Context(), "table.t", "", 0, func([]string) error { return nil }, func(row []schema.Raw) error {
		notes = append(notes, row[0].Text)
		return nil
	}))
	if !slices.Equal(notes, []string{"for ***"}) {
		t.Errorf("the table holds %q", notes)
	}
	_, err = os.Stat(filepath.Join(dir, "decant.db"))
	must(t, err)
}

func TestAPlanLeavesTheConfigurationAsItWasLoaded(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "a.json"), []byte(`[{"n": "many"}]`), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(`
source "file" "s" { path = "a.json" }
table "t" {
  source = source.s
  column "n" {}
}`), 0o600))
	db, err := sql.Open("sqlite", filepath.Join(dir, "decant.db"))
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "CREATE TABLE t (n INT)")
	must(t, err)
	cfg, diags := config.Load(config.Options{Dir: dir})
	if cfg == nil {
		t.Fatal(diags)
	}
	column := cfg.Sources[0].Tables[0].Columns[0]
	loaded := *column
	stateFile, err := state.Lock(t.Context(), filepath.Join(dir, state.DefaultPath), "plan", 0)
	must(t, err)
	defer stateFile.Close()
	e := &engine.Engine{Config: cfg, State: stateFile, Providers: bareProviders{}}
	defer e.Close()

	plan, err := e.Plan(t.Context(), engine.Options{})
	must(t, err)
	if column.Type != loaded.Type || column.Converter != loaded.Converter {
		t.Errorf("the plan has made the column %s", column.Type)
	}
	samples, err := e.Sample(t.Context(), plan)
	must(t, err)
	if len(samples) != 1 || len(samples[0].Misfits) != 1 {
		t.Errorf("the sample does not go by the adopted INT: %+v", samples)
	}
}

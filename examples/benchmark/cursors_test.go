package main

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/providers/databasetest"
)

var (
	otherBinary    = flag.String("decant", "", "a built decant, for BenchmarkCursors to measure in place of this checkout")
	cursorRows     = flag.Int("control-rows", 100_000, "how many control rows BenchmarkCursors has")
	cursorDatabase = flag.String("database", "sqlite", "which database BenchmarkCursors loads")
)

const cursorsConfiguration = `
database "dw" {
  url = env("DATABASE_URL")
  %s
}

source "http" "orders" {
  url   = "${env("API")}/customers/${each.id}"
  query = { since = cursor.value }
  %s
  cursor { path = "updated_at" }
  control {
    query = <<-SQL
      WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < %d)
      SELECT id, ${env("REVISION")} AS revision FROM n
    SQL
    key = ["id"]
    %s
  }
}

table "orders" {
  source = source.orders
  mode   = "merge"
  key    = ["id"]

  column "id" { type = "BIGINT" }
  column "name" {}
  column "revision" { type = "INT" }
  column "updated_at" { type = "DATETIME2" }
}
`

// cursorCase is a source with a cursor and one record for each control row. Its API answers at once.
type cursorCase struct {
	name                      string
	database, source, control string // arguments
	failsHalf                 bool
}

var cursorCases = []cursorCase{
	{name: "parallel", source: "parallelism = 50"},
	{name: "changed", source: "parallelism = 50", control: `changed = "revision"`},
	{name: "failing", source: "parallelism = 50\non_error = \"continue\"", database: "run_log = true", failsHalf: true},
	{name: "serial"},
}

func BenchmarkCursors(b *testing.B) {
	decant := binary.Decant{Path: *otherBinary}
	if decant.Path == "" {
		decant = build(b)
	}
	for _, c := range cursorCases {
		b.Run(c.name, func(b *testing.B) {
			var results [2]binary.Result
			for b.Loop() {
				for i, result := range c.loadTwice(b, decant, *cursorDatabase, *cursorRows) {
					results[i].CPU += result.CPU
					results[i].PeakMemory = max(results[i].PeakMemory, result.PeakMemory)
				}
			}
			for i, load := range []string{"first", "later"} {
				b.ReportMetric(results[i].CPU.Seconds()/float64(b.N), load+"-cpu-s")
				b.ReportMetric(megabytes(results[i].PeakMemory), load+"-MB")
			}
		})
	}
}

func TestCursors(t *testing.T) {
	decant := build(t)
	for _, c := range cursorCases {
		t.Run(c.name, func(t *testing.T) { c.loadTwice(t, decant, "sqlite", 200) })
	}
}

func TestCursorsOf100000RowsStayWithin150MB(t *testing.T) {
	if os.Getenv("DECANT_TEST_MEMORY") != "all" {
		t.Skip("slow; set DECANT_TEST_MEMORY=all")
	}
	for i, result := range cursorCases[0].loadTwice(t, build(t), "sqlite", 100_000) {
		if peak := megabytes(result.PeakMemory); peak >= 150 {
			t.Errorf("load %d took %.0f MB", i+1, peak)
		}
	}
}

// loadTwice changes every record and control row before the second load.
func (c cursorCase) loadTwice(tb testing.TB, decant binary.Decant, provider string, rows int) (results [2]binary.Result) {
	var revision atomic.Int64
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { c.answer(w, r, revision.Load()) }))
	defer api.Close()
	db := databasetest.New(tb, provider)
	env := []string{"DATABASE_URL=" + db.URL, "API=" + api.URL}
	config := fmt.Appendf(nil, cursorsConfiguration, c.database, c.source, rows, c.control)
	decant, err := createTables(tb.Context(), decant, tb.TempDir(), config, append(env, "REVISION=0")...)
	if err != nil {
		tb.Fatal(err)
	}
	if c.failsHalf {
		rows /= 2
	}
	for i := range results {
		decant.Env = append(env, fmt.Sprint("REVISION=", revision.Add(1)))
		results[i], err = decant.Run(tb.Context(), "apply", "-auto-approve")
		if _, failed := errors.AsType[*exec.ExitError](err); failed != c.failsHalf {
			tb.Fatalf("load %d ended with %.2000v", i+1, err)
		}
		var stored int
		if err := db.DB.QueryRow(fmt.Sprint("SELECT COUNT(*) FROM orders WHERE revision = ", i+1)).Scan(&stored); err != nil {
			tb.Fatal(err)
		}
		if stored != rows {
			tb.Fatalf("load %d left %d current rows, want %d", i+1, stored, rows)
		}
	}
	return results
}

// answer refuses a request that does not resume where the load before it ended.
func (c cursorCase) answer(w http.ResponseWriter, r *http.Request, revision int64) {
	id, _ := strconv.Atoi(path.Base(r.URL.Path)) // the count of the rows finds a wrong one
	updatedAt := func(revision int64) string {
		return fmt.Sprintf("2026-01-%02dT00:%02d:%02dZ", revision, id/60%60, id%60)
	}
	if c.failsHalf && id%2 == 0 || revision > 1 && r.FormValue("since") != updatedAt(revision-1) {
		http.Error(w, "no such customer or time", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `[{"id": %d, "name": "Order %[1]d", "revision": %d, "updated_at": %q}]`, id, revision, updatedAt(revision))
}

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/providers/databasetest"
)

const (
	latency     = 50 * time.Millisecond
	parallelism = 50
)

const controlConfiguration = `
database "dw" { url = env("DATABASE_URL") }

source "http" "customers" {
  control {
    query = "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < %d) SELECT id FROM n"
  }
  url         = "%s/customers/${each.id}"
  parallelism = %d
}

table "customers" {
  source = source.customers
  mode   = "merge"
  key    = ["id"]

  column "id" { type = "BIGINT" }
  column "name" {}
}
`

func BenchmarkControlRows(b *testing.B) {
	const rows = 10_000
	decant := build(b)
	took := repeat(b, func() binary.Result { return loadControlRows(b, decant, rows) })
	b.ReportMetric(float64(took)/float64(rows/parallelism*latency), "x-ideal")
}

func TestControlRows(t *testing.T) { loadControlRows(t, build(t), 4*parallelism) }

// loadControlRows makes one slow request for each control row.
func loadControlRows(tb testing.TB, decant binary.Decant, rows int) binary.Result {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		fmt.Fprintf(w, `{"id": %s, "name": "Customer %[1]s"}`, path.Base(r.URL.Path))
	}))
	defer api.Close()
	db := databasetest.New(tb, "sqlite")
	result := load(tb, decant, fmt.Appendf(nil, controlConfiguration, rows, api.URL, parallelism), "DATABASE_URL="+db.URL)

	var count, sum int
	if err := db.DB.QueryRow("SELECT COUNT(*), SUM(id) FROM customers WHERE name = 'Customer ' || id").Scan(&count, &sum); err != nil {
		tb.Fatal(err)
	}
	if want := rows * (rows + 1) / 2; count != rows || sum != want {
		tb.Fatalf("%d rows whose ids add up to %d, want %d and %d", count, sum, rows, want)
	}
	return result
}

func BenchmarkStream(b *testing.B) {
	decant := build(b)
	for _, size := range []int{100e6, 1e9} {
		b.Run(humanize.Bytes(uint64(size)), func(b *testing.B) {
			took := repeat(b, func() binary.Result { return loadStream(b, decant, size) })
			b.ReportMetric(megabytes(int64(size))/took.Seconds(), "MB/s")
		})
	}
}

func TestStreamFollowsTheLinkAfterItsRecords(t *testing.T) { loadStream(t, build(t), 2e6) }

// loadStream streams one gzip response that unpacks to about size bytes. Its
// last member links to a page with one more order.
func loadStream(tb testing.TB, decant binary.Decant, size int) binary.Result {
	var page bytes.Buffer
	if err := served(ordersPerPage).WritePage(&page, 1); err != nil {
		tb.Fatal(err)
	}
	orders := size / (page.Len() / ordersPerPage)
	catalog := served(orders + 1)
	catalog.PageSize = orders
	api, err := servePages(tb.TempDir(), catalog, true)
	if err != nil {
		tb.Fatal(err)
	}
	defer api.Close()
	db := databasetest.New(tb, "sqlite")
	result := load(tb, decant, configuration, "DATABASE_URL="+db.URL, "DECANT_VAR_api="+api.URL, "DECANT_VAR_stream=true")
	if err := catalog.Check(tb.Context(), db.DB); err != nil {
		tb.Fatal(err)
	}
	return result
}

func build(tb testing.TB) binary.Decant {
	decant, err := binary.Build(tb.Context(), tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	return decant
}

func load(tb testing.TB, decant binary.Decant, config []byte, env ...string) binary.Result {
	decant, err := createTables(tb.Context(), decant, tb.TempDir(), config, env...)
	if err != nil {
		tb.Fatal(err)
	}
	result, err := decant.Run(tb.Context(), "apply", "-auto-approve")
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

// repeat reports the command's own time and memory, without the set-up and
// checks around it, and returns the time of one run.
func repeat(b *testing.B, run func() binary.Result) time.Duration {
	var total binary.Result
	for b.Loop() {
		result := run()
		total.Wall += result.Wall
		total.CPU += result.CPU
		total.PeakMemory = max(total.PeakMemory, result.PeakMemory)
	}
	took := total.Wall / time.Duration(b.N)
	b.ReportMetric(float64(took), "ns/op")
	b.ReportMetric(total.CPU.Seconds()/float64(b.N), "cpu-s")
	if total.PeakMemory > 0 {
		b.ReportMetric(megabytes(total.PeakMemory), "peak-MB")
	}
	return took
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/providers/databasetest"
)

// These benchmarks run at two sizes, of which the second is ten times the
// first. So should its cpu-s be.

const rowsPerPartition = 200

const partitionConfiguration = `
database "dw" { url = env("DATABASE_URL") }

source "file" "sales" {
  control {
    query = "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < %d) SELECT id FROM n"
  }
  path = %q
}

table "sales" {
  source    = source.sales
  mode      = "replace"
  partition = ["shop"]

  column "id" { type = "BIGINT" }
  column "shop" {
    type  = "INT"
    value = each.id
  }
}
`

func BenchmarkPartitions(b *testing.B) {
	decant := build(b)
	for _, partitions := range []int{100, 1000} {
		b.Run(fmt.Sprint(partitions), func(b *testing.B) {
			repeat(b, func() binary.Result { return loadPartitions(b, decant, partitions) })
		})
	}
}

func TestPartitions(t *testing.T) { loadPartitions(t, build(t), 3) }

func loadPartitions(tb testing.TB, decant binary.Decant, partitions int) binary.Result {
	db := databasetest.New(tb, "sqlite")
	config := fmt.Appendf(nil, partitionConfiguration, partitions, writeRecords(tb, rowsPerPartition))
	result := load(tb, decant, config, "DATABASE_URL="+db.URL)
	checkCount(tb, db, "SELECT COUNT(*) FROM sales", partitions*rowsPerPartition)
	return result
}

const sourceAndTable = `
source "file" "s%[1]d" { path = %[2]q }

table "t%[1]d" {
  source = source.s%[1]d
  mode   = "merge"
  key    = ["id"]

  column "id" { type = "BIGINT" }
  column "name" {}
}
`

// tableSteps are run in this order, in one project.
var tableSteps = []struct{ name, args string }{
	{"validate", "validate"},
	{"first-plan", "plan"},
	{"first-apply", "apply -auto-approve"},
	{"plan", "plan"},
	{"apply", "apply -auto-approve"},
}

func BenchmarkTables(b *testing.B) {
	decant := build(b)
	for _, tables := range []int{200, 2000} {
		b.Run(fmt.Sprint(tables), func(b *testing.B) {
			cpu := make([]float64, len(tableSteps))
			for b.Loop() {
				for i, result := range loadTables(b, decant, tables) {
					cpu[i] += result.CPU.Seconds()
				}
			}
			for i, step := range tableSteps {
				b.ReportMetric(cpu[i]/float64(b.N), step.name+"-cpu-s")
			}
		})
	}
}

func TestTables(t *testing.T) { loadTables(t, build(t), 3) }

// loadTables returns the result of each of tableSteps. Every table has a source of its own.
func loadTables(tb testing.TB, decant binary.Decant, tables int) (results []binary.Result) {
	const rows = 2
	db, records := databasetest.New(tb, "sqlite"), writeRecords(tb, rows)
	config := []byte(`database "dw" { url = env("DATABASE_URL") }`)
	for i := range tables {
		config = fmt.Appendf(config, sourceAndTable, i, records)
	}
	decant = decant.In(tb.TempDir(), "DATABASE_URL="+db.URL)
	if err := os.WriteFile(filepath.Join(decant.Dir, "main.hcl"), config, 0o600); err != nil {
		tb.Fatal(err)
	}
	for _, step := range tableSteps {
		result, err := decant.Run(tb.Context(), strings.Fields(step.args)...)
		if err != nil {
			tb.Fatal(err)
		}
		results = append(results, result)
	}
	for i := range tables {
		checkCount(tb, db, fmt.Sprintf("SELECT COUNT(*) FROM t%d", i), rows)
	}
	return results
}

// writeRecords returns the path of a JSON file.
func writeRecords(tb testing.TB, count int) string {
	records := make([]string, count)
	for i := range records {
		records[i] = fmt.Sprintf(`{"id": %d, "name": "Record %[1]d"}`, i)
	}
	path := filepath.Join(tb.TempDir(), "records.json")
	if err := os.WriteFile(path, []byte("["+strings.Join(records, ",")+"]"), 0o600); err != nil {
		tb.Fatal(err)
	}
	return filepath.ToSlash(path)
}

func checkCount(tb testing.TB, db databasetest.Database, query string, want int) {
	var count int
	if err := db.DB.QueryRow(query).Scan(&count); err != nil {
		tb.Fatal(err)
	}
	if count != want {
		tb.Fatalf("%s gives %d, want %d", query, count, want)
	}
}

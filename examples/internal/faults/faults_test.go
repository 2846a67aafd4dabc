// Package faults runs the built command against an API that changes and fails,
// kills it, and tampers with its state. The tables must end up equal to the API.
package faults

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/providers/databasetest"
)

var (
	faultsWanted = flag.Int("faults", 50, "how many faults to inject into each database")
	seed         = flag.Uint64("seed", 1, "decides the API's changes and the faults")
)

// Every so many runs one is left alone and checked, so that later changes cannot paper over a loss.
const runsBetweenChecks = 5

type trial struct {
	*testing.T
	api       *api
	random    *rand.Rand
	decant    binary.Decant
	db        databasetest.Database
	oldStates [][]byte
	usualTime time.Duration // of a run without faults
}

func TestTablesEqualTheAPIAfterFaults(t *testing.T) {
	decant, err := binary.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		shop := &api{model: model{random: rand.New(rand.NewPCG(*seed, 1))}, faults: map[string]int{}}
		server := httptest.NewServer(shop)
		defer server.Close()
		tr := &trial{
			T: t, api: shop, random: rand.New(rand.NewPCG(*seed, 2)), db: db,
			decant: decant.In(t.TempDir(), "DATABASE_URL="+db.URL, "DECANT_VAR_api="+server.URL),
		}
		tr.setUp()
		tr.cleanRun()
		runs := 0
		for tr.faultCount() < *faultsWanted {
			tr.faultyRun()
			tr.checkNothingIsHalfDone()
			if runs++; runs%runsBetweenChecks == 0 {
				tr.cleanRun()
			}
		}
		tr.cleanRun()
		t.Logf("%d faults in %d runs: %v", tr.faultCount(), runs, shop.faults)
	})
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) setUp() {
	configuration, err := os.ReadFile("main.hcl")
	t.must(err)
	t.must(os.WriteFile(filepath.Join(t.decant.Dir, "main.hcl"), configuration, 0o600))
	_, err = t.db.DB.Exec("CREATE TABLE audit (company VARCHAR(20) NOT NULL)")
	t.must(err)
	t.changeAPI(40, false)
}

func (t *trial) changeAPI(changes int, unsteady bool) {
	t.api.mu.Lock()
	defer t.api.mu.Unlock()
	for range changes {
		t.api.change()
	}
	t.api.unsteady = unsteady
}

func (t *trial) note(fault string) {
	t.api.mu.Lock()
	defer t.api.mu.Unlock()
	t.api.faults[fault]++
}

func (t *trial) faultCount() (count int) {
	t.api.mu.Lock()
	defer t.api.mu.Unlock()
	for _, n := range t.api.faults {
		count += n
	}
	return count
}

var apply = []string{"apply", "-auto-approve", "-lock-timeout=60s"}

func (t *trial) cleanRun() {
	t.changeAPI(0, false)
	// A table without a key waits for a record's second to be over.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	result, err := t.decant.Run(t.Context(), apply...)
	t.must(err)
	t.usualTime = result.Wall
	for query, want := range t.api.expected() {
		slices.Sort(want)
		if diff := cmp.Diff(want, t.rows(query)); diff != "" {
			t.Fatalf("%s (-API +table):\n%s", query, diff)
		}
	}
}

func (t *trial) faultyRun() {
	t.changeAPI(t.random.IntN(60), true)
	t.tamperWithState()
	args := append(slices.Clone(apply),
		fmt.Sprintf("-var=retries=%d", t.random.IntN(3)),
		fmt.Sprintf("-var=parallelism=%d", 1+t.random.IntN(3)),
		fmt.Sprintf("-parallelism=%d", 1+3*t.random.IntN(2)))
	if t.random.IntN(3) == 0 {
		args = append(args, "-var=fail_for="+companies[t.random.IntN(len(companies))])
	}
	if t.random.IntN(4) == 0 {
		// A kill seldom lands between rows and their cursor. Only writing a checkpoint needs this column.
		t.renameCheckpointColumn("source_name", "hidden")
		defer t.renameCheckpointColumn("hidden", "source_name")
	}
	var output bytes.Buffer
	cmd := t.decant.Command(t.Context(), args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	t.must(cmd.Start())
	killer := time.AfterFunc(time.Duration(t.random.Float64()*1.5*float64(t.usualTime)), func() { _ = cmd.Process.Kill() })
	if t.random.IntN(3) == 0 {
		killer.Stop()
	}
	_ = cmd.Wait() // the exit code and output say more
	killer.Stop()

	// Only faults that struck are counted.
	if strings.Contains(output.String(), "post_sql") {
		t.note(failingHook)
	}
	if strings.Contains(output.String(), "_decant_checkpoints") {
		t.note(failingCursor)
	}
	switch code := cmd.ProcessState.ExitCode(); {
	case code == -1:
		t.note(kill)
	case code > 1 || strings.Contains(output.String(), "has a bug"):
		t.Fatalf("exit code %d:\n%s", code, &output)
	}
}

func (t *trial) renameCheckpointColumn(from, to string) {
	statement := "ALTER TABLE _decant_checkpoints RENAME COLUMN %s TO %s"
	if t.db.Provider == "sqlserver" {
		statement = "EXEC sp_rename '_decant_checkpoints.%s', '%s', 'COLUMN'"
	}
	_, err := t.db.DB.Exec(fmt.Sprintf(statement, from, to))
	t.must(err)
}

func (t *trial) tamperWithState() {
	path := filepath.Join(t.decant.Dir, "decant.state.json")
	current, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	t.must(err)
	switch t.random.IntN(5) {
	case 0:
		t.must(os.Remove(path))
		t.note(deletedState)
	case 1:
		if len(t.oldStates) > 0 {
			t.must(os.WriteFile(path, t.oldStates[t.random.IntN(len(t.oldStates))], 0o600))
			t.note(staleState)
		}
	}
	t.oldStates = append(t.oldStates, current)
}

// checkNothingIsHalfDone holds after any run, however it ended.
func (t *trial) checkNothingIsHalfDone() {
	for query, want := range map[string]string{
		"SELECT COUNT(*), COUNT(DISTINCT edition), COUNT(DISTINCT shelf) FROM stock":     fmt.Sprintf("%d|1|%[1]d", stockRows),
		"SELECT COUNT(*) - COUNT(DISTINCT id) FROM events":                               "0",
		"SELECT COUNT(*) - COUNT(DISTINCT id) FROM visits":                               "0",
		"SELECT COUNT(*) FROM order_lines WHERE order_id NOT IN (SELECT id FROM orders)": "0",
	} {
		if got := t.rows(query); got[0] != want {
			t.Fatalf("%s gave %s, want %s", query, got[0], want)
		}
	}
}

func (t *trial) rows(query string) (all []string) {
	rows, err := t.db.DB.Query(query)
	t.must(err)
	defer rows.Close()
	columns, err := rows.Columns()
	t.must(err)
	values, targets := make([]string, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		t.must(rows.Scan(targets...))
		all = append(all, strings.Join(values, "|"))
	}
	t.must(rows.Err())
	slices.Sort(all)
	return all
}

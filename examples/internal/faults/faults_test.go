// Package faults runs the built command against an API that changes, fails and
// lies. It kills the command, cuts its lock, races it and tampers with its state.
// The tables must end up equal to the API.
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
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/internal/relay"
	"github.com/decant/decant/providers/databasetest"
)

var (
	faultsWanted = flag.Int("faults", 100, "how many faults to inject into each database")
	seed         = flag.Uint64("seed", 1, "decides the API's changes and the faults")
)

// Every so many runs one is left alone and checked, so that later changes cannot paper over a loss.
const runsBetweenChecks = 5

type trial struct {
	*testing.T
	api       *api
	random    *rand.Rand
	decant    binary.Decant
	rival     binary.Decant // the same project on another machine
	db        databasetest.Database
	relay     *relay.Relay // nil for SQLite
	oldStates [][]byte
	usualTime time.Duration // of a run without faults
	// silentLoads counts the tables that the oracle compared after a run with faults.
	silentLoads     int
	histories       map[rowID][]version // as the last run left them
	versions, edits int
	cleanRuns       int
	// These are of the deals, since the column was added.
	goneUnfilled, versioned map[int64]bool
}

func TestTablesEqualTheAPIAfterFaults(t *testing.T) {
	decant, err := binary.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		firstDay := time.Now().UTC().Truncate(time.Hour).AddDate(0, 0, -readingDays)
		shop := &api{model: model{random: rand.New(rand.NewPCG(*seed, 1)), meters: 1, firstDay: firstDay}, faults: map[string]int{}}
		server := httptest.NewServer(shop)
		defer server.Close()
		env := []string{"DATABASE_URL=" + db.URL, "DECANT_VAR_api=" + server.URL, "DECANT_VAR_first_day=" + firstDay.Format(time.RFC3339)}
		tr := &trial{
			T: t, api: shop, histories: map[rowID][]version{}, random: rand.New(rand.NewPCG(*seed, 2)), db: db,
			goneUnfilled: map[int64]bool{}, versioned: map[int64]bool{},
			decant: decant.In(t.TempDir(), env...), rival: decant.In(t.TempDir(), env...),
		}
		tr.setUp()
		tr.cleanRun()
		runs := 0
		for ; tr.faultCount() < *faultsWanted; runs++ {
			tr.faultyRun(runs%runsBetweenChecks == 0)
			tr.checkNothingIsHalfDone()
			if (runs+1)%runsBetweenChecks == 0 {
				tr.cleanRun()
			}
			if (runs+1)%(2*runsBetweenChecks) == 0 {
				tr.cleanSweep()
			}
		}
		tr.cleanRun()
		tr.cleanSweep()
		if runs > runsBetweenChecks && tr.silentLoads == 0 {
			t.Error("no source loaded in silence during a run with faults, so none was compared with the model then")
		}
		t.Logf("%d faults in %d runs, with %d edits of the configuration, %d versions, and %d tables compared after a silent load: %v",
			tr.faultCount(), runs, tr.edits, tr.versions, tr.silentLoads, shop.faults)
	})
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) setUp() {
	t.api.startMirror()
	t.writeConfiguration()
	_, err := t.db.DB.Exec("CREATE TABLE audit (company VARCHAR(20) NOT NULL)")
	t.must(err)
	if t.db.Provider != "sqlite" {
		t.relay = relay.New(t, t.db.URL)
	}
	t.changeAPI(40, weather{})
}

func (t *trial) writeConfiguration() {
	for _, name := range []string{"main.hcl", "mirror.hcl"} {
		text, err := os.ReadFile(name)
		t.must(err)
		if t.api.hasTotal {
			text = bytes.Replace(text, []byte("# The test adds a column here."), []byte(`column "total" { type = "DECIMAL(18,2)" }`), 1)
		}
		for _, dir := range []string{t.decant.Dir, t.rival.Dir} {
			t.must(os.WriteFile(filepath.Join(dir, name), text, 0o600))
		}
	}
}

// editConfiguration changes how deals are read, perhaps back to how they were before. The first edit adds a column.
func (t *trial) editConfiguration() {
	t.edits++
	t.api.mu.Lock()
	defer t.api.mu.Unlock()
	if t.edits == 1 {
		t.api.hasTotal = true
		t.writeConfiguration()
		return
	}
	t.api.edition = (t.api.edition + 1 + t.random.IntN(2)) % 3
}

// changeAPI begins a run.
func (t *trial) changeAPI(changes int, next weather) {
	t.api.mu.Lock()
	defer t.api.mu.Unlock()
	for range changes {
		t.api.change()
	}
	t.api.weather = next
	t.api.forgetSightings()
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

func (t *trial) applyArguments() []string {
	return []string{"apply", "-auto-approve", "-lock-timeout=5m",
		fmt.Sprintf("-var=meter=%d", t.api.meters), fmt.Sprintf("-var=edition=%d", t.api.edition)}
}

var sweepArguments = []string{"-backfill", "-target=source.deals"}

// waitForNextSecond lets a run load all that has changed. The last window ends at
// a whole second, and a table without a key waits for a record's second to be over.
func waitForNextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

func (t *trial) cleanRun() {
	t.changeAPI(0, weather{})
	waitForNextSecond()
	result, err := t.decant.Run(t.Context(), t.applyArguments()...)
	t.must(err)
	t.usualTime = result.Wall
	t.cleanRuns++
	t.checkEqualsModel(result.Stdout+result.Stderr, false, func(string) bool { return true })
	t.checkHistory(result.Stdout + result.Stderr)
}

// cleanSweep follows a clean run, and must find every deal that is gone.
func (t *trial) cleanSweep() {
	var output string
	for range 2 { // the first may only finish an interrupted backfill
		t.changeAPI(0, weather{})
		result, err := t.decant.Run(t.Context(), append(t.applyArguments(), sweepArguments...)...)
		t.must(err)
		output += result.Stdout + result.Stderr
		t.checkHistory(output)
	}
	t.checkEqualsModel(output, true, func(string) bool { return true })
}

// process is one apply, with all that it prints.
type process struct {
	*exec.Cmd
	output bytes.Buffer
}

func (t *trial) prepare(decant binary.Decant, args []string) *process {
	p := &process{Cmd: decant.Command(t.Context(), args...)}
	p.Stdout, p.Stderr = &p.output, &p.output
	return p
}

// faultyRun applies once, or twice at the same time. Only a run that follows a
// clean one meets an outage: decant takes an ignored status that lasts for two
// runs at its word.
func (t *trial) faultyRun(followsCleanRun bool) {
	next := weather{fails: true, changes: t.random.IntN(2) == 0}
	if followsCleanRun {
		t.api.meters++
		next.outageFrom = 1 + t.random.IntN(4)
		next.outageUntil = next.outageFrom + t.random.IntN(16)
	}
	edited, onlySweep := t.random.IntN(4) == 0, !followsCleanRun && t.random.IntN(8) == 0
	// Every trial adds the column, and fills it before another edit makes new versions anyway.
	if t.cleanRuns == 1 {
		edited = t.edits == 0
	}
	if edited {
		t.editConfiguration()
	}
	args := t.faultyArguments()
	if onlySweep {
		args = append(args, sweepArguments...)
	}
	first, rival := t.prepare(t.decant, args), t.prepare(t.rival, args)
	rivalEnded := t.planRival(&next, first, rival)
	t.changeAPI(t.random.IntN(60), next)
	t.tamperWithState()
	if t.random.IntN(4) == 0 {
		// A kill seldom lands between rows and their cursor. Only writing a checkpoint needs this column.
		t.renameCheckpointColumn("source_name", "hidden")
		defer t.renameCheckpointColumn("hidden", "source_name")
	}

	if !next.changes {
		waitForNextSecond()
	}
	t.must(first.Start())
	killer := time.AfterFunc(time.Duration(t.random.Float64()*1.5*float64(t.usualTime)), func() { _ = first.Process.Kill() })
	if t.random.IntN(2) == 0 {
		killer.Stop()
	}
	_ = first.Wait() // the exit code and output say more
	killer.Stop()
	hadRival := rivalEnded()

	output := first.output.String() + rival.output.String()
	t.noteWhatStruck(first)
	if hadRival {
		t.noteWhatStruck(rival)
	}
	if (edited || onlySweep) && strings.Contains(output, "source.deals: Loading") && !strings.Contains(output, "source.deals: Load complete") {
		t.note(cutBackfill)
	}
	t.checkHistory(output)
	// A killed run may have committed what it had no time to warn of.
	if code := first.ProcessState.ExitCode(); !next.changes && code != -1 {
		t.checkSilenceIsTruth(output, code == 0, onlySweep)
	}
}

func (t *trial) faultyArguments() []string {
	args := append(t.applyArguments(),
		fmt.Sprintf("-var=retries=%d", t.random.IntN(3)),
		fmt.Sprintf("-var=parallelism=%d", 1+t.random.IntN(3)),
		fmt.Sprintf("-parallelism=%d", 1+3*t.random.IntN(2)))
	if t.random.IntN(3) == 0 {
		args = append(args, "-var=sweep_every=1s")
	}
	if t.random.IntN(3) == 0 {
		args = append(args, "-var=fail_for="+companies[t.random.IntN(len(companies))])
	}
	return args
}

// planRival may have a second apply start in the middle of the first, which may
// just have lost its lock. ended waits for the rival, and reports whether it ran.
func (t *trial) planRival(next *weather, first, rival *process) (ended func() bool) {
	if next.outageUntil > 0 || t.random.IntN(3) > 0 {
		return func() bool { return false }
	}
	cutsLock := t.random.IntN(2) == 0 && runtime.GOOS != "windows"
	if cutsLock && t.relay != nil {
		t.relay.CutAll()
		first.Env = append(first.Env, "DATABASE_URL="+t.relay.URL)
	}
	var once sync.Once
	var failure error
	next.interfereAt = 1 + t.random.IntN(12)
	next.interfere = func() {
		once.Do(func() {
			if cutsLock {
				failure = t.cutLock()
			}
			failure = errors.Join(failure, rival.Start())
			t.note(twoApplies)
			time.Sleep(t.usualTime / 2) // the first now holds an answer from before the rival's commits
		})
	}
	return func() bool {
		once.Do(func() {})
		t.must(failure)
		if rival.Process == nil {
			return false
		}
		_ = rival.Wait()
		return true
	}
}

func (t *trial) cutLock() error {
	t.note(lostLock)
	if t.relay != nil {
		t.relay.CutFirst()
		return nil
	}
	file := strings.TrimPrefix(t.db.URL, "sqlite:") + "-lock"
	return errors.Join(os.WriteFile(file+".new", nil, 0o600), os.Rename(file+".new", file))
}

// noteWhatStruck counts the faults that only a run's output shows.
func (t *trial) noteWhatStruck(p *process) {
	output := p.output.String()
	if strings.Contains(output, "post_sql") {
		t.note(failingHook)
	}
	if strings.Contains(output, "_decant_checkpoints") {
		t.note(failingCursor)
	}
	switch code := p.ProcessState.ExitCode(); {
	case code == -1:
		t.note(kill)
	case code > 1 || strings.Contains(output, "has a bug"):
		t.Fatalf("exit code %d:\n%s", code, output)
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

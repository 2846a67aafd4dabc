package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/internal/relay"
	"github.com/decant/decant/providers/databasetest"
)

// The kinds of fault that only shards meet.
const (
	secondCopy   = "second copy of a shard"
	otherCount   = "shard of another count"
	repeated     = "repeated shard"
	restartedAll = "restart with another count"
)

// shardProcess is one run of a shard.
type shardProcess struct {
	process
	index, count int
	// fault strikes at the request with this number, counted from 1.
	fault   string
	faultAt int
	strike  func()
	meets   sync.Once

	// The API keeps these: how many requests came, and where the first and last stand among all.
	asked, first, last int
}

// asks reports whether the request is to fail.
func (p *shardProcess) asks(place int) bool {
	p.asked++
	if p.asked == 1 {
		p.first = place
	}
	p.last = place
	if p.asked == p.faultAt && p.strike != nil {
		p.strike()
	}
	return p.asked == p.faultAt && p.fault == serverError
}

func (p *shardProcess) wasStruck() bool { return p.fault != "" && p.asked >= p.faultAt }

type shardTrial struct {
	*testing.T
	db                databasetest.Database
	bank              *bank
	random            *rand.Rand
	shards, unrelated binary.Decant
	faults            map[string]int
	total             int
}

func TestShardsLoadEveryRowOnceAfterFaults(t *testing.T) {
	decant, err := binary.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		api := &bank{shards: map[string]*shardProcess{}, meeting: make(chan struct{})}
		tr := &shardTrial{T: t, db: db, bank: api, random: rand.New(rand.NewPCG(*seed, 3)), faults: map[string]int{}}
		server := httptest.NewServer(tr.bank)
		defer server.Close()
		tr.shards, tr.unrelated = tr.project(decant, "shards.hcl", server.URL), tr.project(decant, "unrelated.hcl", server.URL)
		tr.setUp()
		rounds := 0
		// A fault takes a process of its own here, so there are fewer.
		for ; tr.total < *faultsWanted/5; rounds++ {
			tr.round()
		}
		t.Logf("%d faults in %d rounds of %d shard processes in all: %v", tr.total, rounds, len(tr.bank.shards), tr.faults)
	})
}

func (t *shardTrial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *shardTrial) note(fault string) {
	t.faults[fault]++
	t.total++
}

func (t *shardTrial) project(decant binary.Decant, name, api string) binary.Decant {
	decant = decant.In(t.TempDir(), "DATABASE_URL="+t.db.URL, "DECANT_VAR_api="+api)
	text, err := os.ReadFile(filepath.Join("testdata", name))
	t.must(err)
	t.must(os.WriteFile(filepath.Join(decant.Dir, "main.hcl"), text, 0o600))
	return decant
}

func (t *shardTrial) setUp() {
	_, err := t.db.DB.Exec("CREATE TABLE accounts (account INT NOT NULL)")
	t.must(err)
	for range 12 {
		t.addAccount()
	}
	_, err = t.shards.Run(t.Context(), "apply", "-auto-approve", "-schema-only", "-var=process=made-up-schema")
	t.must(err)
}

func (t *shardTrial) addAccount() {
	_, err := t.db.DB.Exec(fmt.Sprintf("INSERT INTO accounts VALUES (%d)", len(t.bank.payments)))
	t.must(err)
	t.bank.payments = append(t.bank.payments, 1)
}

// round runs shards that meet faults, and then does what an operator would to finish their load.
func (t *shardTrial) round() {
	t.bank.mu.Lock()
	if t.random.IntN(4) == 0 && len(t.bank.payments) < 30 {
		t.addAccount()
	}
	t.bank.change(t.random)
	t.bank.mu.Unlock()

	count := 2 + t.random.IntN(3)
	all := t.allShards(count)
	for _, p := range all {
		t.planFault(p)
	}
	var intruders []*shardProcess
	switch t.random.IntN(3) {
	case 0:
		intruders = append(intruders, t.newShard(t.random.IntN(count), count))
		t.note(secondCopy)
	case 1:
		intruders = append(intruders, t.newShard(t.random.IntN(count), count+1))
		t.note(otherCount)
	}
	t.runBesideUnrelated(slices.Concat(intruders, all))

	again := t.allShards(count%4 + 1)
	if t.random.IntN(2) == 0 {
		t.note(restartedAll)
	} else {
		again = t.repeatFailed(all)
	}
	output := t.runBesideUnrelated(again)
	for query, want := range t.bank.tables() {
		if got := t.read(query); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("%s\nyields %q,\nand the API has %q. The last shards printed:\n%s", query, got, want, output)
		}
	}
}

func (t *shardTrial) allShards(count int) (all []*shardProcess) {
	for index := range count {
		all = append(all, t.newShard(index, count))
	}
	return all
}

// repeatFailed also repeats some shards that have succeeded.
func (t *shardTrial) repeatFailed(ended []*shardProcess) (again []*shardProcess) {
	for _, p := range ended {
		if !p.ProcessState.Success() || t.random.IntN(3) == 0 {
			again = append(again, t.newShard(p.index, p.count))
			t.note(repeated)
		}
	}
	return again
}

func (t *shardTrial) newShard(index, count int) *shardProcess {
	t.bank.mu.Lock()
	defer t.bank.mu.Unlock()
	token := fmt.Sprintf("made-up-process-%06d", len(t.bank.shards))
	args := []string{"apply", "-auto-approve", "-load-only", fmt.Sprintf("-shard=%d/%d", index, count), "-lock-timeout=5m", "-var=process=" + token}
	// A new pod has no state. Otherwise it is as old as the last run of this shard.
	if t.random.IntN(2) == 0 {
		args = append(args, "-state="+token+".json")
	}
	p := &shardProcess{process: process{Cmd: t.shards.Command(t.Context(), args...)}, index: index, count: count}
	p.Stdout, p.Stderr = &p.output, &p.output
	t.bank.shards[token] = p
	return p
}

func (t *shardTrial) planFault(p *shardProcess) {
	p.faultAt = 1 + t.random.IntN(8)
	switch chance := t.random.IntN(6); {
	case chance < 2:
		// It comes a little after an answer, so that some fall into a commit.
		delay := time.Duration(t.random.IntN(40)) * time.Millisecond
		p.fault, p.strike = kill, func() { time.AfterFunc(delay, func() { _ = p.Process.Kill() }) }
	case chance == 2:
		p.fault = serverError
	case chance == 3 && t.db.Provider != "sqlite":
		through := relay.New(t, t.db.URL)
		p.Env = append(p.Env, "DATABASE_URL="+through.URL)
		p.fault, p.strike = lostLock, through.CutFirst
	}
}

// runBesideUnrelated has the run of other tables wait for no lock. It must succeed, like every shard that no fault struck.
func (t *shardTrial) runBesideUnrelated(shards []*shardProcess) (output string) {
	t.bank.mu.Lock()
	for _, p := range shards {
		t.must(p.Start())
	}
	t.bank.mu.Unlock()
	_, err := t.unrelated.Run(t.Context(), "apply", "-auto-approve")
	for _, p := range shards {
		_ = p.Wait() // the exit code and output say more
		output += p.output.String()
	}
	t.must(err)

	t.bank.mu.Lock()
	defer t.bank.mu.Unlock()
	lostALock := slices.ContainsFunc(shards, func(p *shardProcess) bool { return p.fault == lostLock })
	for _, p := range shards {
		switch code := p.ProcessState.ExitCode(); {
		case code > 1 || strings.Contains(p.output.String(), "has a bug"), code != 0 && !p.wasStruck():
			t.Fatalf("shard %d/%d exited with %d:\n%s", p.index, p.count, code, &p.output)
		case code != 0:
			t.note(p.fault)
		case !lostALock:
			t.checkRanAlone(p, shards)
		}
	}
	return output
}

// checkRanAlone fails if p's requests came among those of a shard that it must exclude.
func (t *shardTrial) checkRanAlone(p *shardProcess, shards []*shardProcess) {
	for _, other := range shards {
		excludes := other != p && (other.count != p.count || other.index == p.index)
		if excludes && other.ProcessState.Success() && other.first < p.last && p.first < other.last {
			t.Fatalf("shard %d/%d ran beside %d/%d", p.index, p.count, other.index, other.count)
		}
	}
}

// read gives the sorted rows of a query for two numbers.
func (t *shardTrial) read(query string) (found []string) {
	rows, err := t.db.DB.Query(query)
	t.must(err)
	defer rows.Close()
	for rows.Next() {
		var a, b int
		t.must(rows.Scan(&a, &b))
		found = append(found, fmt.Sprint(a, b))
	}
	t.must(rows.Err())
	slices.Sort(found)
	return found
}

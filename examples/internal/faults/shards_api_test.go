package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// bank is the API that shards load. It changes only while none is running.
type bank struct {
	payments []int // how many each account has
	people   []int // the version of each
	version  int   // of all balances

	mu       sync.Mutex
	shards   map[string]*shardProcess // by token
	requests int
	meeting  chan struct{}
}

func (b *bank) change(random *rand.Rand) {
	b.version++
	for account := range b.payments {
		b.payments[account] += random.IntN(3)
	}
	// An update's row lock keeps two merges apart, so every other round has only new people.
	for person := range b.people {
		b.people[person] += random.IntN(2) * (b.version % 2)
	}
	b.people = append(b.people, 1, 1)
}

// awaitAnother has two shards get the new people at the same moment, if another comes soon.
func (b *bank) awaitAnother() {
	select {
	case b.meeting <- struct{}{}:
	case <-b.meeting:
	case <-time.After(500 * time.Millisecond):
	}
}

func (b *bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	p := b.shards[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	b.mu.Unlock()
	if p != nil && r.URL.Path == "/people" {
		p.meets.Do(b.awaitAnother)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.requests++
	if p != nil && p.asks(b.requests) {
		http.Error(w, "", http.StatusInternalServerError)
		return
	}
	account, _ := strconv.Atoi(r.FormValue("account"))
	after, _ := strconv.Atoi(r.FormValue("after")) // an absent parameter reads as the start
	var records []string
	switch r.URL.Path {
	case "/payments":
		for id := after + 1; id <= b.payments[account]; id++ {
			records = append(records, fmt.Sprintf(`{"account": %d, "id": %d}`, account, id))
		}
	case "/people":
		// Half of the accounts list them backwards, which is how two merges would deadlock.
		for i := range b.people {
			id := []int{i, len(b.people) - 1 - i}[account%2]
			records = append(records, fmt.Sprintf(`{"id": %d, "version": %d, "phones": [{"number": %[2]d}]}`, id, b.people[id]))
		}
	case "/balances":
		records = append(records, fmt.Sprintf(`{"account": %d, "version": %d}`, account, b.version))
	}
	fmt.Fprintf(w, "[%s]", strings.Join(records, ","))
}

// tables has what each query must yield once all shards have loaded.
func (b *bank) tables() map[string][]string {
	var payments, balances, people []string
	for account, count := range b.payments {
		balances = append(balances, fmt.Sprint(account, b.version))
		for id := range count {
			payments = append(payments, fmt.Sprint(account, id+1))
		}
	}
	for id, version := range b.people {
		people = append(people, fmt.Sprint(id, version))
	}
	return map[string][]string{
		"SELECT account, id FROM payments":                               payments,
		"SELECT 0, id FROM fees":                                         payments[:b.payments[0]],
		"SELECT 1, id FROM unrelated":                                    payments[b.payments[0]:][:b.payments[1]],
		"SELECT account, version FROM balances":                          balances,
		"SELECT id, version FROM people":                                 people,
		"SELECT people_id, number FROM phones":                           people,
		"SELECT id, version FROM people_history WHERE _valid_to IS NULL": people,
	}
}

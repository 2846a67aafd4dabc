package load

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/decant/decant/providers"
)

const oneAtATime = `
  for_each = [for n in [1, 2, 3, 4, 5, 6] : { n = n }]
  query    = { n = each.n }
`

// watched is a database that calls before ahead of each transaction.
type watched struct {
	providers.Database
	before func()
}

func (w watched) Load(ctx context.Context, load providers.Load) ([]providers.Counts, error) {
	w.before()
	return w.Database.Load(ctx, load)
}

func TestGetsRunAheadOfTheirCommitsWithoutParallelism(t *testing.T) {
	lastAsked := make(chan struct{})
	p := newProject(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("n") == "6" {
			close(lastAsked)
		}
		fmt.Fprintf(w, `{"data": [{"id": %s}]}`, r.FormValue("n"))
	}, oneAtATime, `mode = "append"`)
	transactions := 0
	p.db = watched{p.db, func() {
		transactions++
		<-lastAsked
	}}
	_, err := p.load()
	p.must(err)
	if p.ids() != "1 2 3 4 5 6" || transactions > 3 {
		t.Errorf("%d transactions stored %s", transactions, p.ids())
	}
}

func TestOtherRequestsWaitForTheCommitBefore(t *testing.T) {
	var requests atomic.Int64
	p := newProject(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprintf(w, `{"data": [{"id": %s}]}`, r.FormValue("n"))
	}, oneAtATime+`method = "POST"`, `mode = "append"`)
	var asked []int64
	p.db = watched{p.db, func() { asked = append(asked, requests.Load()) }}
	_, err := p.load()
	p.must(err)
	if got := fmt.Sprint(asked); got != "[1 2 3 4 5 6]" {
		t.Errorf("the requests before each transaction were %s", got)
	}
}

func TestWindowsWaitForTheCommitBeforeAmongUnchangedRows(t *testing.T) {
	var requests atomic.Int64
	now := time.Now()
	p := newProject(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"data": [{"id": %d}]}`, requests.Add(1))
	}, fmt.Sprintf(`
  query = { n = each.n, from = cursor.value, to = cursor.until }
  control {
    query   = "SELECT n, version FROM shops"
    key     = ["n"]
    changed = "version"
  }
  cursor {
    path    = "at"
    initial = %q
    window  = "1d"
  }`, now.Add(-60*time.Hour).UTC().Format(time.RFC3339)), `key = ["id"]`)
	_, err := p.direct.DB.Exec("CREATE TABLE shops (n INT, version INT); INSERT INTO shops VALUES (1, 0), (2, 0), (3, 0), (4, 0)")
	p.must(err)
	p.now = now.Add(-59 * time.Hour)
	_, err = p.load()
	p.must(err)

	_, err = p.direct.DB.Exec("UPDATE shops SET version = 1 WHERE n = 2")
	p.must(err)
	var asked []int64
	p.now, p.db = now, watched{p.db, func() { asked = append(asked, requests.Load()) }}
	_, err = p.load()
	p.must(err)
	if got := fmt.Sprint(asked); got != "[5 6 7]" {
		t.Errorf("the requests before each transaction were %s", got)
	}
}

// The first reading's workers may not yet have ended as the second begins, so this is also for the race detector.
func TestASweepReadsAgainWithParallelism(t *testing.T) {
	var requests atomic.Int64
	p := newProject(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprintf(w, `{"data": [{"id": %s, "at": "2026-01-01T00:00:00Z"}]}`, r.FormValue("n"))
	}, `
  for_each    = [for n in [1, 2, 3, 4, 5, 6] : { n = n }]
  query       = { n = each.n, from = cursor.value }
  parallelism = 3
  cursor {
    path        = "at"
    sweep_every = "1h"
  }`, `mode = "merge"
  key = ["id"]`)
	_, err := p.load()
	p.must(err)
	for range 5 {
		requests.Store(0)
		p.now = p.now.Add(2 * time.Hour)
		_, err = p.load()
		p.must(err)
		if p.ids() != "1 2 3 4 5 6" || requests.Load() != 12 {
			t.Fatalf("%d requests stored %s, and each control row should have two", requests.Load(), p.ids())
		}
	}
}

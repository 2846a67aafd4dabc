package load

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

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

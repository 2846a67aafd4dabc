package load

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

const sixControlRows = oneAtATime + "parallelism = 2\n"

// slowStart is a database whose first transaction waits until control rows 2 to 4 have been fetched.
type slowStart struct {
	providers.Database
	begun, fetched chan struct{}
	loads          int
	// answer, if set, replaces the result of every later transaction that succeeds.
	answer error
}

func (s *slowStart) Load(ctx context.Context, load providers.Load) ([]providers.Counts, error) {
	s.loads++
	if s.loads == 1 {
		close(s.begun)
	}
	<-s.fetched
	// A server waits for few rows before it writes any.
	if _, err := load.Rows.Wait(); err != nil {
		return nil, err
	}
	counts, err := s.Database.Load(ctx, load)
	if err == nil && s.loads > 1 {
		err = s.answer
	}
	return counts, err
}

// newWaitingRows answers control row n with record(n), so that rows 2 to 4 wait for the database together.
func newWaitingRows(t *testing.T, source, table string, record func(n int) string) (*project, *slowStart) {
	db := &slowStart{begun: make(chan struct{}), fetched: make(chan struct{})}
	var lastTwo sync.WaitGroup
	lastTwo.Add(2)
	go func() {
		lastTwo.Wait()
		close(db.fetched)
	}()
	p := newProject(t, func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.FormValue("n"))
		if n > 1 {
			<-db.begun
		}
		// Both workers are here, so the rows before have ended.
		if n > 4 {
			lastTwo.Done()
			<-db.fetched
		}
		fmt.Fprintf(w, `{"data": [%s]}`, record(n))
	}, sixControlRows+source, table)
	db.Database, p.db = p.db, db
	return p, db
}

func recordWithID(n int) string { return fmt.Sprintf(`{"id": %d}`, n) }

func TestWaitingControlRowsShareATransaction(t *testing.T) {
	p, db := newWaitingRows(t, "", `key = ["id"]`, recordWithID)
	_, err := p.load()
	p.must(err)
	if got := p.ids(); got != "1 2 3 4 5 6" || db.loads > 4 {
		t.Errorf("%d transactions loaded %s, want at most 4 and all six", db.loads, got)
	}
}

func TestAFailedJointTransactionFallsOnItsControlRow(t *testing.T) {
	for onError, want := range map[string]string{"fail": "1 2", "continue": "1 2 4 5 6"} {
		p, _ := newWaitingRows(t, fmt.Sprintf("on_error = %q", onError), "", recordWithID)
		_, err := p.direct.DB.Exec("CREATE TRIGGER no_three BEFORE INSERT ON items WHEN NEW.id = 3 BEGIN SELECT RAISE(ABORT, 'not three'); END")
		p.must(err)
		_, err = p.load()
		if err == nil || !strings.HasPrefix(err.Error(), "control row 3 ") || strings.Count(err.Error(), "not three") != 1 {
			t.Errorf("on_error = %q gave %v, want one error for control row 3", onError, err)
		}
		if got := p.ids(); got != want {
			t.Errorf("on_error = %q loaded %s, want %s", onError, got, want)
		}
	}
}

func TestAnAppendKeepsTheFirstControlRowsRecordOfAKey(t *testing.T) {
	p, _ := newWaitingRows(t, "", "key = [\"id\"]\ncolumn \"name\" {}", func(n int) string {
		return fmt.Sprintf(`{"id": %d, "name": "row %d"}`, min(n, 3), n)
	})
	_, err := p.load()
	p.must(err)
	var name string
	p.must(p.direct.DB.QueryRow("SELECT name FROM items WHERE id = 3").Scan(&name))
	if name != "row 3" {
		t.Errorf("the key has the record of %s, want that of row 3", name)
	}
}

func TestAnUnconfirmedJointTransactionIsNotRepeated(t *testing.T) {
	p, db := newWaitingRows(t, `on_error = "continue"`, "", recordWithID)
	db.answer = providers.ErrUnconfirmed
	_, err := p.load()
	if got := p.ids(); got != "1 2 3 4 5 6" || err == nil {
		t.Errorf("loaded %s with the error %v, want each row once and an error", got, err)
	}
}

func TestKeysThatSQLServerTakesForOneShareNoTransaction(t *testing.T) {
	table := &Table{Declared: &config.Table{Key: []string{"code"}, Columns: []*config.Column{{Column: schema.Column{Name: "code"}}}}}
	keyOf := func(text string) string {
		return looseKey(table, providers.Row{Values: []schema.Value{{Text: text, Valid: true}}})
	}
	for text, isSame := range map[string]bool{"CAFE": true, "café": true, "cafe  ": true, " cafe": false, "cafes": false} {
		if got := keyOf(text) == keyOf("cafe"); got != isSame {
			t.Errorf("%q counts as cafe: %t", text, got)
		}
	}
}

// The clock is synctest's. The queue stays open, as it does while a slow request is under way.
func TestCommitsThatCannotJoinDoNotEachWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := publisher{run: &run{Job: Job{Source: &config.Source{}}, program: &extract.Program{}}, mayRest: true}
		queue := make(chan *commit, leastCommitsAhead)
		const fetched = 30
		for n := 1; n <= fetched; n++ {
			u := &unit{number: n}
			c := p.newCommit([]*unit{u}, &part{unit: u, trail: &trail{}, outcome: outcome{inDoubt: n%3 == 0}})
			c.pending = 0
			close(c.ended)
			queue <- c
		}
		start, taken := time.Now(), 0
		for commits := range p.batches(queue) {
			if taken += len(commits); taken == fetched {
				break
			}
		}
		if waited := time.Since(start); waited > longestWait {
			t.Errorf("commits that had been fetched waited for %v", waited)
		}
	})
}

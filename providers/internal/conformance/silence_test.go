package conformance

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// ends returns the result of work, which must not hang.
func (f *fixture) ends(work func() error) error {
	f.Helper()
	result := make(chan error, 1)
	go func() { result <- work() }()
	select {
	case err := <-result:
		return err
	case <-time.After(25 * time.Second):
		f.Fatal("it hangs")
		return nil
	}
}

func TestAnInterruptEndsTheWaitForASilentServer(t *testing.T) {
	for _, c := range []struct{ work, at string }{
		{"load", "BEGIN"}, {"load", "COMMIT"}, {"hook", "INSERT"}, {"migration", "COMMIT"}, {"failing hook", "ROLLBACK"}, {"query", "SELECT 7"},
	} {
		t.Run(c.work+" at "+c.at, func(t *testing.T) {
			eachServer(t, func(f *fixture) {
				works := f.commits(f.table("unanswered", "id INT"))
				works["failing hook"] = func(ctx context.Context, db providers.Database) error {
					return db.Exec(ctx, providers.Statement{SQL: "DELETE FROM missing"})
				}
				works["query"] = func(ctx context.Context, db providers.Database) error {
					return db.Query(ctx, providers.Statement{SQL: "SELECT 7"}, func([]string) error { return nil }, func([]schema.Raw) error { return nil })
				}
				ctx, interrupt := context.WithCancel(f.Context())
				defer interrupt()
				relay := f.throughRelay()
				db := f.open(providers.Connection{Trace: when(c.at, func() {
					relay.DropReplies()
					time.AfterFunc(200*time.Millisecond, interrupt)
				})})
				release := f.lock(db)
				err := f.ends(func() error {
					defer func() { _ = release() }()
					return works[c.work](ctx, db)
				})
				mayHaveCommitted := c.at == "COMMIT"
				if err == nil || errors.Is(err, providers.ErrUnconfirmed) != mayHaveCommitted || mayHaveCommitted && errors.Is(err, context.Canceled) {
					f.Errorf("got %v", err)
				}
				relay.CutAll()
				f.awaitFreeLock()
			})
		})
	}
}

func TestAnInterruptEndsTheWaitForAServerThatTakesNoRows(t *testing.T) {
	eachServer(t, func(f *fixture) {
		table := f.table("undelivered", "note NVARCHAR(MAX)")
		relay := f.throughRelay()
		ctx, interrupt := context.WithCancel(f.Context())
		defer interrupt()
		load := f.loadOf(into(table, providers.Append), lines(strings.Repeat("x", 1<<16)))
		rows := network(load).rows
		rows[0] = slices.Repeat(rows[0], 2000) // more than the sockets hold
		load.Rows = stallingRows{network(load), sync.OnceFunc(func() {
			relay.StopReading()
			time.AfterFunc(500*time.Millisecond, interrupt)
		})}
		db := f.open(providers.Connection{})
		err := f.ends(func() error {
			_, err := db.Load(ctx, load)
			return err
		})
		if !errors.Is(err, context.Canceled) {
			f.Errorf("got %v, want the cancellation", err)
		}
		relay.CutAll()
		f.holds(table)
	})
}

// stallingRows calls between after each batch.
type stallingRows struct {
	*memoryRows
	between func()
}

func (s stallingRows) Of(target int) iter.Seq2[[]providers.Row, error] {
	return func(yield func([]providers.Row, error) bool) {
		for rows, err := range s.memoryRows.Of(target) {
			if !yield(rows, err) {
				return
			}
			s.between()
		}
	}
}

func TestAnInterruptEndsTheWaitForALogin(t *testing.T) {
	eachServer(t, func(f *fixture) {
		f.throughRelay().DropReplies()
		ctx, interrupt := context.WithCancel(f.Context())
		time.AfterFunc(200*time.Millisecond, interrupt)
		err := f.ends(func() error {
			_, err := openers[f.Provider](ctx, providers.Connection{URL: f.URL})
			return err
		})
		if err == nil {
			f.Fatal("it connected")
		}
	})
}

func TestPostgresTimeoutsDoNotCountTheWaitForRows(t *testing.T) {
	for _, setting := range []string{"statement_timeout", "idle_in_transaction_session_timeout", "idle_session_timeout"} {
		t.Run(setting, func(t *testing.T) {
			f := newFixture(t, "postgres")
			table := f.table("awaited", "*id INT", "note NVARCHAR(9)")
			f.URL += "&" + setting + "=700"
			db := f.open(providers.Connection{})
			for _, mode := range []providers.Mode{providers.Replace, providers.Merge} { // straight in, then staged
				load := f.loadOf(into(table, mode), lines("1|"+string(mode)))
				network(load).arrive = sync.OnceValue(func() error {
					time.Sleep(time.Second)
					return nil
				})
				_, err := db.Load(f.Context(), load)
				f.must(err)
				f.holds(table, "1|"+string(mode))
			}
		})
	}
}

func TestALongCopyIsSplitToFitStatementTimeout(t *testing.T) {
	f := newFixture(t, "postgres")
	table := f.table("awaited", "*id INT", "note NVARCHAR(9)")
	f.URL += "&statement_timeout=1000"
	load := f.loadOf(into(table, providers.Append), numbered(0, 6000))
	load.Rows = stallingRows{network(load), func() { time.Sleep(100 * time.Millisecond) }}
	_, err := f.open(providers.Connection{}).Load(f.Context(), load)
	f.must(err)
	f.holds(table, numbered(0, 6000)...)
}

func TestAnInterruptEndsTheWaitOnAnIdleConnection(t *testing.T) {
	for name, work := range map[string]func(context.Context, providers.Database) error{
		"inspect": func(ctx context.Context, db providers.Database) error {
			_, err := db.Inspect(ctx, []schema.Name{db.Resolve(schema.Name{Table: "unanswered"})})
			return err
		},
		"lock": func(ctx context.Context, db providers.Database) error {
			_, err := db.Lock(ctx, 0)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachServer(t, func(f *fixture) {
				relay := f.throughRelay()
				db := f.open(providers.Connection{})
				relay.DropReplies()
				ctx, interrupt := context.WithCancel(f.Context())
				time.AfterFunc(200*time.Millisecond, interrupt)
				if f.ends(func() error { return work(ctx, db) }) == nil {
					f.Error("it succeeded without an answer")
				}
				relay.CutAll()
				f.awaitFreeLock()
			})
		})
	}
}

package conformance

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/decant/decant/internal/locks"
	"github.com/decant/decant/internal/shard"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// scope locks tables, or without any the whole database. With no shard either, that is the default lock.
func (f *fixture) scope(part string, tables ...string) locks.Scope {
	s, err := shard.Parse(part)
	f.must(err)
	scope := locks.Scope{Shard: s, Whole: len(tables) == 0}
	for _, table := range tables {
		scope.Things = append(scope.Things, locks.Table(f.db.Resolve(schema.Name{Table: table})))
	}
	return scope
}

func (f *fixture) tryScope(db providers.Database, wait time.Duration, scope locks.Scope) (func() error, error) {
	if scope.Whole && !scope.Shard.IsSet() {
		return db.Lock(f.Context(), wait)
	}
	return db.(locks.Locker).LockScope(f.Context(), wait, scope)
}

func (f *fixture) lockScope(db providers.Database, scope locks.Scope) (release func() error) {
	f.Helper()
	release, err := f.tryScope(db, 0, scope)
	f.must(err)
	f.Cleanup(func() { _ = release() }) // the test may have cut it
	return release
}

func TestWhichRunsExcludeEachOther(t *testing.T) {
	each(t, func(f *fixture) {
		other := f.open(providers.Connection{})
		for _, c := range []struct {
			a, b locks.Scope
			busy string // empty if they run side by side
		}{
			{f.scope("", "a", "b"), f.scope("", "c"), ""},
			{f.scope("", "a", "b"), f.scope("", "c", "B"), "the table"},
			{f.scope("", "a"), f.scope(""), "this database"},
			{f.scope("0/4", "a"), f.scope("1/4", "a"), ""},
			{f.scope("0/4", "a"), f.scope("0/4", "a"), "shard 0/4 of the table"},
			{f.scope("0/4", "a"), f.scope("1/5", "a"), "other shards of"},
			{f.scope("0/2", "a"), f.scope("1/5", "a"), "other shards of"},
			{f.scope("0/4", "a"), f.scope("", "a"), "the table"},
			{f.scope("0/4", "a"), f.scope("0/5", "b"), ""},
			{f.scope("0/4"), f.scope("3/4"), ""},
			{f.scope("0/4"), f.scope("0/4"), "shard 0/4 of this database"},
			{f.scope("0/4"), f.scope("1/3"), "other shards of"},
			{f.scope("0/1"), f.scope("", "a"), "this database"},
			{f.scope("0/4"), f.scope(""), "this database"},
		} {
			for _, pair := range [][2]locks.Scope{{c.a, c.b}, {c.b, c.a}} {
				release := f.lockScope(f.db, pair[0])
				releaseOther, err := f.tryScope(other, 0, pair[1])
				if (err == nil) != (c.busy == "") {
					f.Fatalf("%v beside %v: %v", pair[1], pair[0], err)
				}
				if err == nil {
					f.must(releaseOther())
				} else if f.refuses(err, c.busy); f.Provider != "sqlserver" {
					f.refuses(err, "It is held by")
				}
				f.must(release())
			}
		}
	})
}

func TestAScopeAndTheFirstReleaseExcludeEachOther(t *testing.T) {
	eachServer(t, func(f *fixture) {
		table := f.table("locked", "id INT")
		for _, scope := range []locks.Scope{f.scope("", "locked"), f.scope("1/2")} {
			conn, releaseOld, _ := f.lockAsFirstRelease()
			_, err := f.tryScope(f.db, 0, scope)
			f.refuses(err, "another apply")
			releaseOld()
			f.must(conn.Close())

			release := f.lockScope(f.db, scope)
			f.must(f.db.Exec(f.Context(), providers.Statement{SQL: f.standaloneHook("")}))
			f.load(into(table, providers.Append), lines("1"))
			if f.firstReleaseLocks() {
				f.Fatal("the first release got the lock too")
			}
			f.must(release())
			if !f.firstReleaseLocks() {
				f.Fatal("the commits left a share of the lock behind")
			}
		}
	})
}

func TestARunThatWaitsHoldsNoLock(t *testing.T) {
	each(t, func(f *fixture) {
		release := f.lockScope(f.db, f.scope("", "b"))
		waiter, both, got := f.open(providers.Connection{}), f.scope("", "a", "b"), make(chan error)
		go func() {
			release, err := f.tryScope(waiter, time.Minute, both)
			if err == nil {
				err = release()
			}
			got <- err
		}()
		time.Sleep(300 * time.Millisecond)
		f.must(f.db.(locks.Locker).LockMore(f.Context(), both.Things))
		_, err := f.tryScope(f.open(providers.Connection{}), 0, f.scope("", "a"))
		f.refuses(err, "the table")
		f.must(release())
		f.must(<-got)
	})
}

func TestNoRunGetsATableBetweenTheProofAndTheCommit(t *testing.T) {
	eachServer(t, func(f *fixture) {
		table, rival := f.table("fenced", "id INT"), f.db
		relay, lost := f.throughRelay(), make(chan error, 1)
		db := f.open(providers.Connection{Trace: when("COMMIT", func() {
			relay.CutFirst()
			f.refuses(<-lost, "lost its lock")
			for _, scope := range []locks.Scope{f.scope("", "fenced"), f.scope("0/2", "fenced"), f.scope("1/3", "fenced"), f.scope("")} {
				_, err := f.tryScope(rival, 0, scope)
				f.refuses(err, "another apply")
			}
			f.must(f.lockScope(rival, f.scope("", "unrelated"))())
		})})
		db.(providers.LockWatcher).OnLockLost(func(loss error) { lost <- loss })
		f.lockScope(db, f.scope("0/2", "fenced"))
		commit := f.commits(table)["load"]
		f.must(commit(f.Context(), db))
		f.refuses(commit(f.Context(), db), "lost its lock")
		f.holds(table, "1")
	})
}

// No primary key stands in the way of a second row here.
func TestShardsThatMergeOneKeyStoreItOnce(t *testing.T) {
	each(t, func(f *fixture) {
		table := f.table("merged", "id INT")
		table.Key = []string{"id"}
		const shards, keys = 3, 10
		var want []string
		for key := range keys {
			want = append(want, fmt.Sprint(key))
		}
		var running sync.WaitGroup
		for index := range shards {
			db := f.open(providers.Connection{LockTimeout: time.Minute})
			f.lockScope(db, f.scope(fmt.Sprintf("%d/%d", index, shards), "merged"))
			running.Go(func() {
				for _, key := range want {
					if _, err := db.Load(f.Context(), f.loadOf(into(table, providers.Merge), lines(key))); err != nil {
						f.Error(err)
					}
				}
			})
		}
		running.Wait()
		f.holds(table, want...)
	})
}

// Package locks names what a run locks when it does not keep a database to itself.
// The names are a protocol between releases, and must never change.
package locks

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/internal/shard"
	"github.com/decant/decant/providers/schema"
)

// Locker is a database that can take several runs at once.
type Locker interface {
	// LockScope is Lock for a part of the database. It takes all of the locks, or none.
	LockScope(ctx context.Context, wait time.Duration, scope Scope) (release func() error, err error)
	// LockMore adds things to the Scope. It never waits: the run that has them may be waiting for this one.
	LockMore(ctx context.Context, things []Thing) error
}

// Scope is what a run locks.
type Scope struct {
	Shard shard.Shard
	// Whole, which needs a Shard, locks the database for the shards together, and Things not one by one.
	Whole  bool
	Things []Thing
}

// Thing is what a Lock guards, in the words of a message.
type Thing string

// Table is the Thing for a physical table.
func Table(name schema.Name) Thing { return Thing("the table " + strings.ToLower(name.String())) }

// Key is a lock's number.
type Key int64

// Database is the lock that every release takes. Each provider has its own name for it.
const Database Key = 0

// Gate is held alone while a run takes its locks, so that it finds and takes them in one step.
var Gate = KeyOf("gate")

// KeyOf numbers the lock with a name.
func KeyOf(name ...string) Key {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", name))
	return Key(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// Lock is held in a shared mode, so that the run's transactions can claim it too.
type Lock struct {
	Key Key
	// Group is the same for the runs that may have the Key together, and 0 where none may.
	Group int
	Thing Thing // empty for the locks on the database
	// Subject and Remedy are for the error of a run that finds it taken.
	Subject, Remedy string
}

// Marker is a second key that the runs of a Group can hold, to show each other who has the first.
func (l Lock) Marker() Key { return KeyOf("group", fmt.Sprint(l.Key), fmt.Sprint(l.Group)) }

// byTables is the Group of the runs that lock tables. Shards have those above it.
const byTables = 1

// Locks lists those of the scope, beginning with the Database.
func (s Scope) Locks() []Lock {
	if s.Whole {
		return s.ofShard("", Database, "this database")
	}
	database := Lock{Key: Database, Group: byTables, Subject: "this database", Remedy: `Runs work side by side only if all have lock = "tables".`}
	return append([]Lock{database}, s.LocksOn(s.Things)...)
}

// LocksOn lists the locks that the scope needs for things.
func (s Scope) LocksOn(things []Thing) (all []Lock) {
	for _, thing := range slices.Compact(slices.Sorted(slices.Values(things))) {
		key := KeyOf("thing", string(thing))
		switch {
		case s.Whole:
		case s.Shard.IsSet():
			all = append(all, s.ofShard(thing, key, string(thing))...)
		default:
			all = append(all, Lock{Key: key, Thing: thing, Subject: string(thing)})
		}
	}
	return all
}

// ofShard shares key with the other shards of the same count, and not with a second copy of this one.
func (s Scope) ofShard(thing Thing, key Key, subject string) []Lock {
	remedy := fmt.Sprintf("A shard of %d works only beside other shards of %[1]d.", s.Shard.Count)
	return []Lock{
		{Key: key, Group: byTables + s.Shard.Count, Thing: thing, Subject: subject, Remedy: remedy},
		{Key: KeyOf("shard", string(thing), s.Shard.String()), Thing: thing, Subject: fmt.Sprintf("shard %s of %s", s.Shard, subject)},
	}
}

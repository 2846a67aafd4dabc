package postgres

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/locks"
	"github.com/decant/decant/providers/internal/sqlrun"
)

// number is that of an advisory lock. The database's is "decant" in ASCII.
func number(key locks.Key) string { return strconv.FormatInt(int64(cmp.Or(key, 110386621804148)), 10) }

var withKey = strings.NewReplacer("KEY", number(locks.Database)).Replace

// patience is a table of one row. The heartbeat keeps the session from idling for
// minutes, so that limit ends only the lock of a run whose machine has vanished.
const patience = `(SELECT count(set_config(name, '5min', false)) FROM pg_settings WHERE name = 'idle_session_timeout') AS patience`

// takeLock leaves the session with two shares. Held gives one back and takes it
// again, which only a holder can, while the other keeps the lock.
var takeLock = withKey(`SELECT CASE WHEN NOT pg_try_advisory_lock(KEY) THEN false
	WHEN pg_try_advisory_lock_shared(KEY) AND pg_try_advisory_lock_shared(KEY) THEN pg_advisory_unlock(KEY) END
	FROM ` + patience)

var advisoryLock = sqlrun.LockSQL{
	Take:    func(time.Duration) string { return takeLock },
	Held:    withKey("SELECT CASE WHEN pg_advisory_unlock_shared(KEY) THEN pg_try_advisory_lock_shared(KEY) ELSE false END"),
	Claims:  claims([]locks.Lock{{Key: locks.Database}}),
	Release: "SELECT pg_advisory_unlock_all()",
	Holder:  holder,
	Scope: sqlrun.ScopeSQL{
		Take: takeScope, Claims: claims, Turn: takeTurn,
		Release: func([]locks.Lock) string { return "SELECT pg_advisory_unlock_all() FROM " + gate },
	},
}

func holder(key locks.Key) string {
	return `SELECT concat('session ', l.pid, ' of user ' || a.usename, ' from ' || host(a.client_addr),
			', connected since ' || to_char(a.backend_start, 'YYYY-MM-DD HH24:MI:SS "UTC"'))
		FROM pg_locks AS l LEFT JOIN pg_stat_activity AS a ON a.pid = l.pid
		WHERE l.locktype = 'advisory' AND l.granted AND l.objsubid = 1 AND (l.classid::bigint << 32 | l.objid::bigint) = ` + number(key) + `
			AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
		ORDER BY a.backend_start LIMIT 1`
}

// forEach is a query that calls function for keys in their order, and yields the aggregate of the results.
func forEach(aggregate, function string, keys []locks.Key) string {
	return fmt.Sprintf("SELECT %s(%s(k)) FROM unnest('{%s}'::bigint[]) AS k", aggregate, function, sqlrun.Join(keys, number))
}

func claims(held []locks.Lock) sqlrun.Claims {
	keys := each.Map(held, func(lock locks.Lock) locks.Key { return lock.Key })
	claims := sqlrun.Claims{
		Claim:        forEach("bool_and", "pg_try_advisory_xact_lock_shared", keys),
		SessionClaim: forEach("bool_and", "pg_try_advisory_lock_shared", keys),
		Unclaim:      forEach("bool_and", "pg_advisory_unlock_shared", keys),
	}
	// A marker says that no other group has the key, which a run that has lost its lock cannot know.
	var markers []locks.Key
	for _, lock := range held {
		if lock.Group != 0 {
			markers = append(markers, lock.Marker())
		}
	}
	if len(markers) > 0 {
		claims.Proven = forEach("count", "pg_try_advisory_xact_lock_shared", markers)
	}
	return claims
}

// gate is a table of one row. The statement that reads it has the gate until it ends.
var gate = "(SELECT pg_advisory_xact_lock(" + number(locks.Gate) + ") OFFSET 0) AS gate"

// takeScope finds a key free by having it alone until the statement ends. A
// key that is not free may be shared with the runs that hold its marker.
func takeScope(wanted []locks.Lock) string {
	var cases strings.Builder
	var keys []locks.Key
	for i, lock := range wanted {
		refusal := fmt.Sprintf("NOT pg_try_advisory_xact_lock(%s)", number(lock.Key))
		keys = append(keys, lock.Key)
		if lock.Group != 0 {
			refusal = fmt.Sprintf("CASE WHEN pg_try_advisory_xact_lock(%s) THEN %s END", number(lock.Marker()), refusal)
			keys = append(keys, lock.Marker())
		}
		if lock.Key == locks.Database {
			// A run that locks the whole database passes no gate, so it is kept out from the start.
			fmt.Fprintf(&cases, "WHEN NOT pg_try_advisory_xact_lock_shared(%s) THEN %d ", number(lock.Key), i+1)
			keys = append(keys, lock.Key) // the second share, for Held
		}
		fmt.Fprintf(&cases, "WHEN %s THEN %d ", refusal, i+1)
	}
	return fmt.Sprintf("SELECT CASE %sELSE 0 * (%s) END FROM %s, %s", &cases, forEach("count", "pg_advisory_lock_shared", keys), gate, patience)
}

// takeTurn waits for as long as the session's lock_timeout says.
func takeTurn(keys []locks.Key, _ time.Duration) string {
	return "SELECT (" + forEach("count", "pg_advisory_xact_lock", keys) + ") > 0"
}

package sqlserver

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/internal/locks"
	"github.com/decant/decant/providers/internal/sqlrun"
)

const databaseLock = "N'decant:' + DB_NAME()"

// lockVariables names two application locks. Every release of decant asks for
// @database exclusively. A session cannot turn an exclusive lock into a shared
// one, so a run lets go and asks again, while @run keeps its rivals out.
const lockVariables = "DECLARE @database NVARCHAR(255) = " + databaseLock + "; DECLARE @run NVARCHAR(255) = N'decant-run:' + DB_NAME(); DECLARE @result INT; "

const lockGranted = "SELECT CASE WHEN @result >= 0 THEN 1 ELSE 0 END"

const (
	// briefTry is the shortest wait for a lock.
	briefTry = 10 * time.Millisecond
	// claimWait outlasts the tries of an earlier release, behind which a claim queues.
	claimWait = 3 * time.Second
)

func getLock(resource, mode, owner string, wait time.Duration) string {
	return fmt.Sprintf("EXEC @result = sp_getapplock @Resource = %s, @LockMode = '%s', @LockOwner = '%s', @LockTimeout = %d; ",
		resource, mode, owner, sqlrun.Milliseconds(wait))
}

func releaseLock(resource string) string {
	return "EXEC sp_releaseapplock @Resource = " + resource + ", @LockOwner = 'Session'; "
}

// takeLock waits in the server, which serves the waiting applies in order.
func takeLock(wait time.Duration) string {
	wait = max(wait, briefTry)
	return lockVariables + getLock("@run", "Exclusive", "Session", wait) +
		"IF @result >= 0 BEGIN " + getLock("@database", "Exclusive", "Session", wait) +
		"IF @result >= 0 BEGIN " + releaseLock("@database") + getLock("@database", "Shared", "Session", briefTry) + "END; " +
		"IF @result < 0 " + releaseLock("@run") +
		"END; " + lockGranted
}

var applicationLock = sqlrun.LockSQL{
	Take:    takeLock,
	Held:    lockVariables + "SELECT CASE WHEN APPLOCK_MODE('public', @database, 'Session') IN ('Shared', 'IntentExclusive') THEN 1 ELSE 0 END",
	Claims:  claims([]locks.Lock{{Key: locks.Database}}),
	Release: lockVariables + releaseLock("@database") + releaseLock("@run"),
	Holder:  holder,
	Scope:   sqlrun.ScopeSQL{Take: takeScope, Claims: claims, Release: releaseScope, Turn: takeTurn},
}

// IsLocked reports whether any apply is at work in the database. The test takes no lock, and needs no permission.
func (db *database) IsLocked(ctx context.Context) (bool, error) {
	return db.FindsLock(ctx, "SELECT 1 WHERE APPLOCK_TEST('public', "+databaseLock+", 'Exclusive', 'Session') = 0")
}

// holder needs VIEW SERVER STATE or, on Azure, VIEW DATABASE STATE. The view has the first 32 characters of a name.
func holder(key locks.Key) string {
	name := "decant:"
	if key != locks.Database {
		name = keyName(key)
	}
	return `SELECT TOP (1) CONCAT('session ', s.session_id, ' of login ', s.login_name, ' on ' + s.host_name,
			', connected since ', CONVERT(VARCHAR(19), s.login_time, 120), ' by the server''s clock')
		FROM sys.dm_tran_locks AS l JOIN sys.dm_exec_sessions AS s ON s.session_id = l.request_session_id
		WHERE l.resource_type = 'APPLICATION' AND l.resource_database_id = DB_ID() AND l.request_status = 'GRANT'
			AND l.resource_description LIKE '%` + name + `%'
		ORDER BY s.login_time`
}

func keyName(key locks.Key) string { return fmt.Sprintf("decant-%016x", int64(key)) }

// share is one of the application locks that make up a locks.Lock.
type share struct {
	resource string // an expression
	mode     string
}

// Each of these modes goes with itself, and not with the other.
const shared, intent = "Shared", "IntentExclusive"

func resourceOf(key locks.Key, suffix string) string {
	if key == locks.Database && suffix == "" {
		return "@database"
	}
	return "N'" + keyName(key) + suffix + ":' + DB_NAME()"
}

// sharesOf spells a Group in the modes of further locks, one for each bit and one before it that says
// whether a bit follows. So the runs of a group agree in all modes, and those of two groups clash in one.
func sharesOf(lock locks.Lock) []share {
	if lock.Group == 0 {
		return []share{{resourceOf(lock.Key, ""), shared}}
	}
	shares := []share{{resourceOf(lock.Key, ""), intent}}
	spell := func(bit int) {
		suffix := "-" + strconv.Itoa(len(shares))
		shares = append(shares, share{resourceOf(lock.Key, suffix), []string{shared, intent}[bit]})
	}
	for rest := lock.Group; rest > 1; rest /= 2 {
		spell(1)
		spell(rest % 2)
	}
	spell(0)
	return shares
}

func allShares(held []locks.Lock) (shares []share) {
	for _, lock := range held {
		shares = append(shares, sharesOf(lock)...)
	}
	return shares
}

// sessionShares adds @run, so that a run which wants the whole database waits
// there. Claims would queue behind one that waited for @database.
func sessionShares(lock locks.Lock) []share {
	if lock.Key == locks.Database {
		return append([]share{{"@run", shared}}, sharesOf(lock)...)
	}
	return sharesOf(lock)
}

const scopeVariables = lockVariables + "DECLARE @name NVARCHAR(255); SET @result = 0; "

// getAll stops at the first that is refused.
func getAll(shares []share, owner string) string {
	var text strings.Builder
	for _, s := range shares {
		fmt.Fprintf(&text, "SET @name = %s; IF @result >= 0 %s", s.resource, getLock("@name", s.mode, owner, claimWait))
	}
	return text.String()
}

func releaseAll(shares []share) string {
	var text strings.Builder
	for _, s := range shares {
		fmt.Fprintf(&text, "SET @name = %s; %s", s.resource, releaseLock("@name"))
	}
	return text.String()
}

func claims(held []locks.Lock) sqlrun.Claims {
	shares := allShares(held)
	return sqlrun.Claims{
		Claim:        scopeVariables + getAll(shares, "Transaction") + lockGranted,
		SessionClaim: scopeVariables + getAll(shares, "Session") + lockGranted,
		Unclaim:      scopeVariables + releaseAll(shares),
	}
}

// gateWait outlasts a thousand shards that start at once.
const gateWait = time.Minute

// takeScope tests every lock before it takes any. Only a run that wants the whole
// database passes no gate, so only the first lock can be refused after its test.
func takeScope(wanted []locks.Lock) string {
	var tests strings.Builder
	var shares []share
	for i, lock := range wanted {
		for _, s := range sessionShares(lock) {
			shares = append(shares, s)
			if lock.Group == 0 {
				s.mode = "Exclusive"
			}
			fmt.Fprintf(&tests, "IF @busy = 0 SET @busy = %d * (1 - APPLOCK_TEST('public', %s, '%s', 'Session')); ", i+1, s.resource, s.mode)
		}
	}
	return scopeVariables + "DECLARE @busy INT = 0; DECLARE @gate NVARCHAR(255) = " + resourceOf(locks.Gate, "") + "; " +
		getLock("@gate", "Exclusive", "Session", gateWait) +
		"IF @result >= 0 BEGIN " + tests.String() + "IF @busy = 0 BEGIN " + getAll(shares, "Session") + "END; " + releaseLock("@gate") + "END; " +
		"SELECT CASE WHEN @result < 0 THEN 1 ELSE @busy END"
}

func releaseScope(held []locks.Lock) string {
	var shares []share
	for _, lock := range held {
		shares = append(shares, sessionShares(lock)...)
	}
	return scopeVariables + releaseAll(shares)
}

// takeTurn has variables of its own, as a claim may be in the same batch.
func takeTurn(keys []locks.Key, wait time.Duration) string {
	text := "DECLARE @turn NVARCHAR(255); DECLARE @granted INT = 0; "
	for _, key := range keys {
		text += fmt.Sprintf("SET @turn = %s; IF @granted >= 0 EXEC @granted = sp_getapplock @Resource = @turn, @LockMode = 'Exclusive', @LockOwner = 'Transaction', @LockTimeout = %d; ",
			resourceOf(key, ""), sqlrun.Milliseconds(wait))
	}
	return text + "SELECT CASE WHEN @granted >= 0 THEN 1 ELSE 0 END"
}

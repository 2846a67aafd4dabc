package sqlserver

import (
	"fmt"
	"time"

	"github.com/decant/decant/providers/internal/sqlrun"
)

// lockVariables names two application locks. Every release of decant asks for
// @database exclusively. A session cannot turn an exclusive lock into a shared
// one, so a run lets go and asks again, while @run keeps its rivals out.
const lockVariables = "DECLARE @database NVARCHAR(255) = N'decant:' + DB_NAME(); DECLARE @run NVARCHAR(255) = N'decant-run:' + DB_NAME(); DECLARE @result INT; "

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
	Take:         takeLock,
	Held:         lockVariables + "SELECT CASE WHEN APPLOCK_MODE('public', @database, 'Session') = 'Shared' THEN 1 ELSE 0 END",
	Claim:        lockVariables + getLock("@database", "Shared", "Transaction", claimWait) + lockGranted,
	SessionClaim: lockVariables + getLock("@database", "Shared", "Session", claimWait) + lockGranted,
	Unclaim:      lockVariables + releaseLock("@database"),
	Release:      lockVariables + releaseLock("@database") + releaseLock("@run"),
	// These views need VIEW SERVER STATE or, on Azure, VIEW DATABASE STATE.
	Holder: `SELECT TOP (1) CONCAT('session ', s.session_id, ' of login ', s.login_name, ' on ' + s.host_name,
			', connected since ', CONVERT(VARCHAR(19), s.login_time, 120), ' by the server''s clock')
		FROM sys.dm_tran_locks AS l JOIN sys.dm_exec_sessions AS s ON s.session_id = l.request_session_id
		WHERE l.resource_type = 'APPLICATION' AND l.resource_database_id = DB_ID() AND l.request_status = 'GRANT'
			AND l.resource_description LIKE '%decant:%'
		ORDER BY s.login_time`,
}

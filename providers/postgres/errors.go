package postgres

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/decant/decant/providers/internal/sqlrun"
)

// The SQLSTATE codes that decant acts on.
const (
	notSupported     = "0A000"
	uniqueViolation  = "23505"
	wrongObjectType  = "42809"
	notPermitted     = "42501"
	notAuthorized    = "28000"
	invalidPassword  = "28P01"
	unknownDatabase  = "3D000"
	lockNotAvailable = "55P03"
)

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// passingStates are a serialisation failure, a deadlock, a server that is
// shutting down, has crashed or is starting, and a session ended for idling.
var passingStates = []string{"40001", "40P01", "57P01", "57P02", "57P03", "57P05", "25P03"}

func passing(err error) bool {
	return slices.Contains(passingStates, sqlState(err)) || errors.Is(err, pgconn.ErrConnClosed) || sqlrun.ConnectionLost(err)
}

func (backend) Refusal(err error) sqlrun.Refusal {
	switch sqlState(err) {
	case uniqueViolation:
		return sqlrun.RepeatedKey
	case notPermitted:
		return sqlrun.NotPermitted
	}
	return sqlrun.OtherRefusal
}

// explain adds the server's detail and hint, which the driver leaves out.
func (db *database) explain(err error) error {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err
	case failure.Code == lockNotAvailable:
		return sqlrun.LockTimeout(err, db.lockTimeout)
	}
	for _, more := range []string{failure.Detail, failure.Hint} {
		if more != "" {
			err = fmt.Errorf("%w\n%s", err, more)
		}
	}
	return err
}

func explainConnecting(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unreachable := errors.AsType[net.Error](err)
	var advice string
	switch state := sqlState(err); {
	case state == invalidPassword:
		advice = "Check the user and password in the url."
	case state == notAuthorized:
		advice = "Check the user in the url, and that the server's pg_hba.conf admits it from this machine."
	case state == unknownDatabase:
		advice = "Check the database's name at the end of the url; decant does not create databases."
	case untrusted:
		advice = "Name the server's CA certificate with sslrootcert=FILE in the url."
	case strings.Contains(err.Error(), "server refused TLS"):
		advice = "Turn on TLS in the server or, on a network you trust, put sslmode=disable in the url."
	case unreachable:
		advice = "Check the host and port in the url, that the server is running, and any firewall between."
	default:
		return err
	}
	return fmt.Errorf("%w\n%s", err, advice)
}

package postgres

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/decant/decant/providers/internal/sqlrun"
)

// The SQLSTATE codes of a refused connection.
const (
	notAuthorized   = "28000"
	invalidPassword = "28P01"
	unknownDatabase = "3D000"
)

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

var faults = map[string]sqlrun.Fault{
	"40001": sqlrun.Passing, // a serialisation failure
	"40P01": sqlrun.Passing, // a deadlock
	"57P01": sqlrun.Passing, // the server is shutting down
	"57P02": sqlrun.Passing, // it has crashed
	"57P03": sqlrun.Passing, // it is starting
	"57P05": sqlrun.Passing, // it ended an idle session
	"25P03": sqlrun.Passing, // it ended an idle transaction
	"55P03": sqlrun.LockBusy,
	"23505": sqlrun.RepeatedKey,
	"42501": sqlrun.NotPermitted,
	"0A000": sqlrun.NoCopy, // a table with row security
	"42809": sqlrun.NoCopy, // a view
}

func (backend) Classify(err error) sqlrun.Fault {
	if errors.Is(err, pgconn.ErrConnClosed) || sqlrun.ConnectionLost(err) {
		return sqlrun.Passing
	}
	return faults[sqlState(err)]
}

// Explain adds the server's detail and hint, which the driver leaves out.
func (backend) Explain(err error) error {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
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

package sqlserver

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/databasetest"
	"github.com/decant/decant/providers/internal/sqlrun"
)

func serverError(numbers ...int32) error {
	var all []mssql.Error
	for _, number := range numbers {
		all = append(all, mssql.Error{Number: number, Message: fmt.Sprint("message ", number)})
	}
	last := all[len(all)-1]
	last.All = all
	return fmt.Errorf("wrapped: %w", last)
}

func says(t *testing.T, err error, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestErrorsGiveTheWayOut(t *testing.T) {
	db := &sqlrun.Runner{Backend: backend{}, LockTimeout: time.Minute}
	says(t, db.Explain(serverError(5074, 4922)), "message 5074", "message 4922")
	says(t, db.Explain(serverError(1222, 3621)), "lock_timeout (1m0s)")
	settings := msdsn.Config{Database: "dw"}
	says(t, explainConnecting(serverError(40615), settings), "firewall rules")
	says(t, explainConnecting(serverError(4060, 18456), settings), `database "dw" exists`)
	says(t, explainConnecting(serverError(18456), settings), "user and password")
	says(t, explainConnecting(serverError(18456), msdsn.Config{Password: "{pw}"}), "braces around the password")
	says(t, explainConnecting(errors.New("TLS Handshake failed: x509: certificate signed by unknown authority"), settings), "certificate=FILE.pem")
}

func TestOnlyPassingFaultsAreRetried(t *testing.T) {
	for number, want := range map[int32]bool{1205: true, 40613: true, 40501: true, 2627: false, 1222: false, 18456: false, 40615: false} {
		if passing := (backend{}).Classify(serverError(number, 3621)) == sqlrun.Passing; passing != want {
			t.Errorf("%d: want %v", number, want)
		}
	}
}

func TestAnAbsentServerIsExplained(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
	_, err = Open(t.Context(), providers.Connection{URL: "sqlserver://me:pw@" + listener.Addr().String()})
	says(t, err, "Check the host and port")
}

func TestARefusedLoginIsExplained(t *testing.T) {
	server := databasetest.New(t, "sqlserver").URL
	_, err := Open(t.Context(), providers.Connection{URL: strings.Replace(server, "decant_test_", "mistyped_", 1)})
	says(t, err, `Check that the database "mistyped_`)
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	address.User = url.UserPassword("decant_nobody", "mistyped")
	_, err = Open(t.Context(), providers.Connection{URL: address.String()})
	says(t, err, "Check the user and password")
}

// Package databasetest gives tests and benchmarks fresh, empty databases: a
// temporary file for SQLite, and a new database on the servers behind
// DECANT_TEST_SQLSERVER_URL and DECANT_TEST_POSTGRES_URL.
package databasetest

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite" // the driver "sqlite"
)

// ErrNoServer is wrapped by Create when the provider's variable is not set.
var ErrNoServer = errors.New("no server to test on")

// Database is an empty database.
type Database struct {
	Provider string
	URL      string  // as a configuration takes it
	DB       *sql.DB // straight to the driver, for reading back
}

// Each runs test as a subtest for each provider.
func Each(t *testing.T, test func(t *testing.T, db Database)) {
	t.Helper()
	for _, provider := range Providers {
		t.Run(provider, func(t *testing.T) { test(t, New(t, provider)) })
	}
}

// New returns a database that is dropped when the test ends. It skips the
// test when there is no server.
func New(tb testing.TB, provider string) Database {
	tb.Helper()
	db, drop, err := Create(provider)
	if errors.Is(err, ErrNoServer) {
		tb.Skipf("NOT TESTED on %s: %v", provider, err)
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := drop(); err != nil {
			tb.Errorf("dropping the test database: %v", err)
		}
	})
	return db
}

// Create returns a database and the function that drops it. Close other
// connections to it first.
func Create(provider string) (db Database, drop func() error, err error) {
	if provider == "sqlite" {
		return createFile()
	}
	variable := "DECANT_TEST_" + strings.ToUpper(provider) + "_URL"
	server := os.Getenv(variable)
	if server == "" {
		return db, nil, fmt.Errorf("%w: %s is not set", ErrNoServer, variable)
	}
	address, err := url.Parse(server)
	if err != nil {
		return db, nil, fmt.Errorf("%s is not a URL", variable)
	}
	name := "decant_test_" + strings.ToLower(rand.Text()[:12])
	kind := servers[provider]
	kind.choose(address, name)
	direct := *address
	direct.RawQuery = strings.Trim(direct.RawQuery+"&"+kind.directOptions, "&")
	handle, err := sql.Open(kind.driver, direct.String())
	if err != nil {
		return db, nil, err
	}
	if err := administer(kind.driver, server, "CREATE DATABASE "+name); err != nil {
		return db, nil, errors.Join(err, handle.Close())
	}
	return Database{provider, address.String(), handle}, func() error {
		return errors.Join(handle.Close(), administer(kind.driver, server, "DROP DATABASE "+name+kind.dropOptions))
	}, nil
}

func createFile() (Database, func() error, error) {
	dir, err := os.MkdirTemp("", "decant-test-")
	if err != nil {
		return Database{}, nil, err
	}
	path := filepath.ToSlash(filepath.Join(dir, "test.db"))
	handle, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(30000)")
	if err != nil {
		return Database{}, nil, errors.Join(err, os.RemoveAll(dir))
	}
	return Database{"sqlite", "sqlite:" + path, handle}, func() error {
		return errors.Join(handle.Close(), os.RemoveAll(dir))
	}, nil
}

// administer runs a statement on the server. It tries for a while, since a
// database stays in use for a moment after its last client has left.
func administer(driver, server, statement string) error {
	admin, err := sql.Open(driver, server)
	if err != nil {
		return err
	}
	defer admin.Close()
	if err := admin.Ping(); err != nil {
		return err
	}
	for pause := 50 * time.Millisecond; ; pause *= 2 {
		_, err = admin.Exec(statement)
		if err == nil || pause > 5*time.Second {
			return err
		}
		time.Sleep(pause)
	}
}

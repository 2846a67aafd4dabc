// Package sqlite is the embedded database provider.
package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
)

// writerPragmas set up the one connection that writes. With a write-ahead log
// readers never wait for it, and a commit needs no flush to be atomic.
var writerPragmas = []string{
	"journal_mode(WAL)", "synchronous(NORMAL)", "foreign_keys(1)",
	"cache_size(-4000)", "temp_store(FILE)", "journal_size_limit(67108864)",
	"wal_autocheckpoint(10000)", // pages: many small commits write the same ones again and again
	"secure_delete(FAST)",       // or a credential taken out of a checkpoint would stay in its page
}

type database struct {
	*sqlrun.Runner
	writers *sql.DB // nil when read-only; the Pool cannot write
	session *session
	path    string // as configured
	file    string // absolute
}

// Open opens the file that a URL such as sqlite:decant.db names. Unless the
// connection is read-only, it creates the file and its directory.
func Open(ctx context.Context, c providers.Connection) (providers.Database, error) {
	path := strings.TrimPrefix(strings.TrimPrefix(c.URL, "sqlite:"), "//")
	if path == "" || path == ":memory:" {
		return nil, errors.New("a SQLite URL needs the path of a file, as in sqlite:decant.db")
	}
	db := &database{Runner: sqlrun.New(dialect, c), path: filepath.Clean(path)}
	db.Backend = backend{sqlrun.Standard{Bytewise: "BINARY"}, db}
	// The path as configured survives moving the checkout.
	db.ID = sqlrun.Digest("sqlite", filepath.ToSlash(db.path))
	if err := db.connect(ctx); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("cannot open %s: %w", db.path, db.Explain(err))
	}
	return db, nil
}

func (db *database) connect(ctx context.Context) error {
	path, err := filepath.Abs(db.path)
	if err != nil {
		return err
	}
	// Unlike mode=ro, this lets the last reader remove the log's files.
	readers, err := db.connector(path, "rw", "query_only(1)")
	if err != nil {
		return err
	}
	db.Pool = sql.OpenDB(emptyUntilCreated{readers, path})
	db.file = path
	if !db.ReadOnly {
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return err
		}
		writers, err := db.connector(path, "rwc", writerPragmas...)
		if err != nil {
			return err
		}
		db.writers = sql.OpenDB(writers)
		return db.writers.PingContext(ctx)
	}
	if missing(path) {
		db.Pool.SetMaxIdleConns(0)
	}
	_, err = db.Pool.ExecContext(ctx, "SELECT count(*) FROM sqlite_schema")
	return err
}

func (db *database) connector(path, mode string, pragmas ...string) (driver.Connector, error) {
	busyTimeout := fmt.Sprintf("busy_timeout(%d)", sqlrun.Milliseconds(db.LockTimeout))
	options := url.Values{"mode": {mode}, "_txlock": {"immediate"}, "_dqs": {"0"}, "_pragma": append([]string{busyTimeout}, pragmas...)}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	return sqlite.NewConnector(file.String())
}

// emptyUntilCreated reads a file that does not exist yet as an empty database.
type emptyUntilCreated struct {
	driver.Connector
	path string
}

func (c emptyUntilCreated) Connect(ctx context.Context) (driver.Conn, error) {
	if missing(c.path) {
		return c.Driver().Open(":memory:?_pragma=query_only(1)&_dqs=0")
	}
	return c.Connector.Connect(ctx)
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (db *database) Close() error {
	if db.session != nil {
		db.session.end()
	}
	var errs []error
	for _, pool := range []*sql.DB{db.Pool, db.writers} {
		if pool != nil {
			errs = append(errs, pool.Close())
		}
	}
	return errors.Join(errs...)
}

// Classify finds no fault Passing: a wait for another process is bounded by lock_timeout.
func (backend) Classify(err error) sqlrun.Fault {
	switch code := resultCode(err); {
	case code&0xff == sqlite3.SQLITE_BUSY:
		return sqlrun.LockBusy
	case code == sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY, code == sqlite3.SQLITE_CONSTRAINT_UNIQUE:
		return sqlrun.RepeatedKey
	}
	return sqlrun.OtherFault
}

func (b backend) Explain(err error) error {
	switch resultCode(err) & 0xff {
	case sqlite3.SQLITE_NOTADB:
		return fmt.Errorf("%w; check the path in the database's url", err)
	case sqlite3.SQLITE_CANTOPEN:
		return fmt.Errorf("%w; check that the path is a file, in a directory that you may write to", err)
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("%w; free some space beside %s and in the temporary directory", err, b.db.path)
	}
	return err
}

func resultCode(err error) int {
	if fromDriver, ok := errors.AsType[*sqlite.Error](err); ok {
		return fromDriver.Code()
	}
	if own, ok := errors.AsType[failure](err); ok {
		return own.code
	}
	return sqlite3.SQLITE_OK
}

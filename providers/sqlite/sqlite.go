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
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/internal/sqltext"
)

// writerPragmas set up the one connection that writes. With a write-ahead log
// readers never wait for it, and a commit needs no flush to be atomic.
var writerPragmas = []string{
	"journal_mode(WAL)", "synchronous(NORMAL)", "foreign_keys(1)",
	"cache_size(-4000)", "temp_store(FILE)", "journal_size_limit(67108864)",
	"secure_delete(FAST)", // or a credential taken out of a checkpoint would stay in its page
}

type database struct {
	*sqlrun.Runner
	pool        *sql.DB // cannot write
	writers     *sql.DB // nil when read-only
	session     *session
	path        string // as configured
	file        string // absolute
	lockTimeout time.Duration
	trace       func(string)
}

// Open opens the file that a URL such as sqlite:decant.db names. Unless the
// connection is read-only, it creates the file and its directory.
func Open(ctx context.Context, c providers.Connection) (providers.Database, error) {
	path := strings.TrimPrefix(strings.TrimPrefix(c.URL, "sqlite:"), "//")
	if path == "" || path == ":memory:" {
		return nil, errors.New("a SQLite URL needs the path of a file, as in sqlite:decant.db")
	}
	db := &database{Runner: sqlrun.New(sqltext.SQLite, c), path: filepath.Clean(path), lockTimeout: c.LockTimeout}
	db.Backend, db.OneWriter, db.NullsDiffer, db.trace = backend{db: db}, true, true, db.Trace
	if err := db.connect(ctx); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("cannot open %s: %w", db.path, db.explain(err))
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
	db.pool = sql.OpenDB(emptyUntilCreated{readers, path})
	db.Readers, db.file = db.pool, path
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
		db.pool.SetMaxIdleConns(0)
	}
	_, err = db.pool.ExecContext(ctx, "SELECT count(*) FROM sqlite_schema")
	return err
}

func (db *database) connector(path, mode string, pragmas ...string) (driver.Connector, error) {
	busyTimeout := fmt.Sprintf("busy_timeout(%d)", sqlrun.Milliseconds(db.lockTimeout))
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

// Identity follows the path as configured, so it survives moving the checkout.
func (db *database) Identity() string { return sqlrun.Digest("sqlite", filepath.ToSlash(db.path)) }

func (db *database) Close() error {
	if db.session != nil {
		db.session.end()
	}
	var errs []error
	for _, pool := range []*sql.DB{db.pool, db.writers} {
		if pool != nil {
			errs = append(errs, pool.Close())
		}
	}
	return errors.Join(errs...)
}

// explain adds the way out to an error that has one.
func (db *database) explain(err error) error {
	switch resultCode(err) & 0xff {
	case sqlite3.SQLITE_BUSY:
		return sqlrun.LockTimeout(err, db.lockTimeout)
	case sqlite3.SQLITE_NOTADB:
		return fmt.Errorf("%w; check the path in the database's url", err)
	case sqlite3.SQLITE_CANTOPEN:
		return fmt.Errorf("%w; check that the path is a file, in a directory that you may write to", err)
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("%w; free some space beside %s and in the temporary directory", err, db.path)
	}
	return err
}

func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()
	}
	return sqlite3.SQLITE_OK
}

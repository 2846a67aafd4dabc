// Package sqlrun runs queries, hooks and loads. It holds all that the SQL
// databases have in common; each provider supplies a Dialect and a Backend.
// To follow a load, begin with commit.go and modes.go.
package sqlrun

import (
	"context"
	"database/sql"
	"io"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqltext"
	"github.com/decant/decant/providers/schema"
)

// Runner is all of a providers.Database but Inspect, Matches and the Migrator.
type Runner struct {
	Dialect
	Backend     Backend
	Pool        *sql.DB // for queries and the lock
	ID          string  // the Identity
	Name        string  // the database's on its server; empty for a file
	Trace       func(string)
	ReadOnly    bool
	LockTimeout time.Duration
	// Impatient is set when the server ends a statement, transaction or session
	// that takes long. A load then begins only once all its rows have arrived.
	Impatient bool
	// Socket finds the network connection under a driver's, where there is one.
	Socket func(driverConn any) io.Closer
	// Reset gives a server's connection the session of a new one. Nothing else does.
	Reset func(context.Context, *sql.Conn) error

	ownSchema       string                  // of decant's own tables; empty for the default
	held            atomic.Pointer[holding] // nil while there is no lock
	onLoss          atomic.Pointer[func(error)]
	turn            turn
	live            sync.Map // of Live, by table and key
	checkpointsMade atomic.Bool
	mayHaveAltered  atomic.Bool // a migration or hook has run, so a Target's Stored may be out of date
}

// New returns a Runner that has yet to be given its Backend, Pool and ID.
func New(dialect Dialect, c providers.Connection) *Runner {
	r := &Runner{Dialect: dialect, Trace: c.Trace, ReadOnly: c.ReadOnly, LockTimeout: c.LockTimeout, turn: make(turn, 1)}
	if r.Trace == nil {
		r.Trace = func(string) {}
	}
	return r
}

// Identity tells this database from others.
func (r *Runner) Identity() string { return r.ID }

// DatabaseName is Name, for those who know only an interface.
func (r *Runner) DatabaseName() string { return r.Name }

// Mirrors makes a Runner a providers.Mirror.
func (r *Runner) Mirrors() {}

// Close closes the Pool.
func (r *Runner) Close() error { return r.Pool.Close() }

// Backend is what differs between databases.
type Backend interface {
	Comparisons
	// Exists is a query for 1 when the table exists, else 0.
	Exists(table schema.Name) (query string, name string)
	// Bind turns a command's @names into the driver's parameters.
	Bind(command sqltext.Command, fields []providers.Field) (query string, args []any)
	// Standalone reports whether a command cannot run inside decant's transaction.
	Standalone(command sqltext.Command) bool
	// Decode prepares a scanned value for being written as text, and says what it is.
	Decode(value any, typeName string) (any, schema.Kind)
	// Connect pins a connection that can write.
	Connect(ctx context.Context) (*sql.Conn, Session, error)
	Classify(err error) Fault
	// Explain adds the server's details and the way out.
	Explain(err error) error
}

// Fault is a kind of error that a Runner acts on.
type Fault int

// The faults.
const (
	OtherFault  Fault = iota
	Passing           // the same work may succeed when it is tried again
	LockBusy          // lock_timeout has passed
	RepeatedKey       // in a primary key or unique index
	NotPermitted
	NoCopy // the table takes no Copy
)

// Session is a pinned connection with its staging tables. It is Remote or Embedded.
type Session interface {
	// Describe reads what a load must know of a live table.
	Describe(ctx context.Context, table schema.Table) (Live, error)
	// Close ends a job. After a failure the connection's state is unknown, so it is not used again.
	Close(failed bool)
}

// Copier is a Session that can copy rows straight into a table as they
// arrive, without keeping its readers waiting.
type Copier interface {
	Copy(ctx context.Context, table schema.Table, rows Batches) error
}

// Embedded is a Session of a database that runs in decant's own process.
type Embedded interface {
	// Exec runs one of decant's own statements, and returns how many rows it
	// changed, leaving out those of triggers.
	Exec(ctx context.Context, statement string, args ...any) (int64, error)
	// Stage copies rows into an empty temporary table, outside any transaction,
	// and returns its name as SQL has it.
	Stage(ctx context.Context, stage Stage, rows Batches) (string, error)
	// Index lets staged rows be sought by columns, since there are no hash joins.
	Index(ctx context.Context, stage string, columns []string) error
	// Brief runs one of decant's own statements about one row. It returns the
	// text that a query found, and how many rows were found or changed.
	Brief(ctx context.Context, statement string, parameters ...string) (value string, rows int64, err error)
}

// Nesting is a Session whose hooks can begin and end transactions of their own.
type Nesting interface {
	// Balanced fails unless decant's transaction, and no other, is open.
	Balanced(ctx context.Context) error
}

// Batches yields rows, which are valid until the next are asked for.
type Batches = iter.Seq2[[]providers.Row, error]

// Stage describes a staging table, all of whose columns are nullable.
type Stage struct {
	Columns []schema.Column // with the Collation of the live column that each is bound for
	Titles  []string        // the declared names of the first Columns, for messages
	Joined  []string        // the columns that will be joined on
}

// Package sqlrun runs queries, hooks and loads. It holds all that the SQL
// databases have in common; each provider supplies a Backend.
package sqlrun

import (
	"context"
	"database/sql"
	"io"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqltext"
	"github.com/decant/decant/providers/schema"
)

// Runner is a providers.Dialect, and most of a Reader and a Writer.
type Runner struct {
	Dialect
	Backend  Backend
	Readers  *sql.DB
	Trace    func(string)
	ReadOnly bool
	// OneWriter is set when a Session excludes all others, and so takes the
	// turn from Connect to Close. Otherwise only a transaction takes it.
	OneWriter bool
	// NullsDiffer is set when a unique index takes any number of NULLs.
	NullsDiffer bool
	// Impatient is set when the server ends a statement, transaction or session
	// that takes long. A load then begins only once all its rows have arrived.
	Impatient bool
	// QueryOptions are the driver's, for the small statements that every commit makes.
	QueryOptions []any
	// Socket finds the network connection under a driver's, where there is one.
	Socket func(driverConn any) io.Closer

	held            holding
	turn            turn
	live            sync.Map // of Live, by table and key
	checkpointsMade atomic.Bool
	replaced        map[schema.Name][]census // under this lock; only the writer whose turn it is uses it
}

// New returns a Runner that has yet to be given its Backend and Readers.
func New(syntax sqltext.Syntax, c providers.Connection) *Runner {
	r := &Runner{Dialect: Dialect{Syntax: syntax}, Trace: c.Trace, ReadOnly: c.ReadOnly, turn: make(turn, 1)}
	if r.Trace == nil {
		r.Trace = func(string) {}
	}
	return r
}

// Backend is what differs between databases.
type Backend interface {
	Spelling
	UserSQL
	// Connect pins a connection that can write.
	Connect(ctx context.Context) (Session, error)
	// Passing reports whether work that failed with err may succeed unchanged.
	Passing(err error) bool
	// Refusal says why the database refused a statement.
	Refusal(err error) Refusal
	// Explain adds the server's details and the way out.
	Explain(err error) error
}

// Refusal is a kind of error that a load may be able to avoid.
type Refusal int

// The refusals.
const (
	OtherRefusal Refusal = iota
	RepeatedKey          // in a primary key or unique index
	NotPermitted
)

// UserSQL is how a database takes users' own statements.
type UserSQL interface {
	// Bind turns a command's @names into the driver's parameters.
	Bind(command sqltext.Command, fields []providers.Field) (query string, args []any)
	// Writes names the keyword that keeps a command from being a query, if any.
	Writes(command sqltext.Command) string
	// Standalone reports whether a command cannot run inside decant's transaction.
	Standalone(command sqltext.Command) bool
	// Decode prepares a scanned value for spelling, and says what it is.
	Decode(value any, typeName string) (any, schema.Kind)
}

// Session is a pinned connection with its staging tables.
type Session interface {
	Conn() *sql.Conn
	// Exec runs one of decant's own statements, and returns how many rows it
	// changed, leaving out those of triggers.
	Exec(ctx context.Context, statement string, args ...any) (int64, error)
	// Describe reads what a load must know of a live table.
	Describe(ctx context.Context, table schema.Table) (Live, error)
	// Stage copies rows into a new temporary table, outside any transaction,
	// and returns its name as SQL spells it.
	Stage(ctx context.Context, stage Stage, rows Batches) (string, error)
	// Close removes the staging tables. After a failure the connection's state
	// is unknown, so it is not used again.
	Close(failed bool)
}

// Copier is a Session that can copy rows straight into a table as they
// arrive, without keeping its readers waiting.
type Copier interface {
	Copy(ctx context.Context, table schema.Table, rows Batches) error
	// NeedsStaging reports whether staging could avoid an error from Copy, as
	// it does a repeated key.
	NeedsStaging(err error) bool
}

// Indexer is a Session that has no hash joins, and so needs an index to seek
// staged rows by.
type Indexer interface {
	Index(ctx context.Context, stage string, columns []string) error
}

// Preparer is a Session that parses each of decant's queries only once.
type Preparer interface {
	Query(ctx context.Context, query string, args ...any) (*sql.Rows, error)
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
	Number  int             // differs between the stages of one Session
	Columns []schema.Column // with the Collation of the live column that each is bound for
	Titles  []string        // the declared names of the first Columns, for messages
	Joined  []string        // the columns that will be joined on
}

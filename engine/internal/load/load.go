// Package load runs one source: it fetches for each control row, spools the
// rows, and publishes them in control order.
package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/cursor"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/engine/internal/unread"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/secret"
	"github.com/decant/decant/state"
)

// Job is one source's load. Its tables exist.
type Job struct {
	Source   *config.Source
	Reader   providers.Source
	Database providers.Database
	Layout   *Layout
	Run      providers.Run
	Secrets  *secret.Set
	Spool    *spool.Store

	FullRefresh bool
	// Sweep reads an incremental source again from its start, whether or not sweep_every
	// says that it is time. It empties nothing, and moves no cursor back.
	Sweep bool
	// AllowDelete has the addresses of the tables whose min_rows and max_deleted are lifted.
	AllowDelete []string
	Backfill    *Backfill // nil unless it is one
	// Owed, when it has any, keeps the load to those control rows of an earlier Result.
	Owed []string
	// Behind are the columns whose stored values were read with other settings,
	// and Unfilled those of them that were added after rows were stored.
	Behind, Unfilled map[*config.Column]bool
	// Notes go into the checkpoints with the first commit that stores anything.
	Notes map[string]string
	// Shared is set when another source may use the database meanwhile.
	Shared bool
	// Checkpoints is where the source resumes. New ones are committed to Stream,
	// unless that is zero, and then to Book, which is nil without checkpoints.
	Checkpoints map[string]string
	Stream      providers.Stream
	Book        Book

	Report func(Progress)
	Warn   func(string)
	// Retrying takes the warnings that a request is sent again.
	Retrying func(string)
	Print    func(hook, message string)
}

// Result is what a Job committed, and what went wrong.
type Result struct {
	Tables            []state.TableRun
	Requests, Retries int64
	Errors            []error
	// ReadAll is set when a sweep has read every record again, and Resumed when earlier runs read some.
	ReadAll, Resumed bool
	// Repeats counts, by the table's address, the rows that Tables counts twice because a sweep read them twice.
	Repeats map[string]int64
	// Owed has the keys of the control rows that failed or were not reached, unless a retry
	// must run them all. OwedNames spells the first few.
	Owed      []string
	OwedNames string
	// IsRetry is set when Job.Owed has left control rows out.
	IsRetry bool
}

type run struct {
	Job
	program          *extract.Program // nil for an action
	known            *unread.Known    // nil without new_fields
	cursor           *cursor.Cursor
	spans            []cursor.Span // for each unit, with a cursor
	sweeps           bool          // some unit does
	isReadingAgain   bool          // the sweeps have come to their second reading
	seen             seenKeys      // for a last commit, which removes the missing ones
	pre, post        hooks
	checks           checks
	parts            int
	commitsOnce      bool
	pagesInFlight    int
	hooksReadRejects bool
	whyWhole         string       // a retry requests every control row
	waitingBytes     atomic.Int64 // spooled, and not yet released
	partsMade        atomic.Int64
	tally            tally
	workers          chan struct{} // holds one token for each fetch in flight
	stopCause        atomic.Pointer[error]

	resolveOnce  sync.Once
	resolvedKeys map[string]string // the checkpoint key of each loaded file, by its resolved name

	// The publisher alone touches these.
	counts  map[*Table]providers.Counts
	written map[*config.Table]int64
	stored  ledger
	losses  map[guarded]loss
	lacks   map[lack]string  // why nothing counted as missing
	doubts  map[*unit]string // why a control row's listings may lack keys
	// unconfirmed are the listings that are read again before a key counts as missing.
	unconfirmed map[*unit][]rereading
	coverage    coverage
	errors      []error
}

// Run loads until the source is done, has failed, or ctx ends.
func Run(ctx context.Context, job Job) Result {
	r := &run{Job: job, counts: map[*Table]providers.Counts{}, written: map[*config.Table]int64{}, lacks: map[lack]string{}}
	r.unconfirmed = map[*unit][]rereading{}
	r.workers = make(chan struct{}, max(1, job.Source.Parallelism))
	defer r.seen.release(job.Spool)
	r.tally.report, r.coverage.repeats = job.Report, map[string]int64{}
	var owed []string
	var owedNames string
	if err := r.load(ctx); err != nil { // which is no control row's, so no retry of some would mend it
		r.errors = append(r.errors, err)
	} else if len(r.errors) > 0 {
		owed, owedNames = r.owed()
	}
	r.tally.update(true, func() {})
	return Result{
		Tables: r.tableRuns(), Requests: r.tally.requests, Retries: r.tally.retries, Errors: r.errors,
		ReadAll: r.readAll(), Resumed: r.coverage.resumed, Repeats: r.coverage.repeats,
		Owed: owed, OwedNames: owedNames, IsRetry: r.Layout.isRetry,
	}
}

func (r *run) load(ctx context.Context) (err error) {
	defer CatchPanic(&err)
	groups, err := r.prepare()
	if err != nil {
		return err
	}
	r.stored = newLedger(r.Book, r.Checkpoints)
	if err := r.maskStoredLabels(ctx); err != nil {
		return err
	}
	if err := r.forgetDisplaced(ctx); err != nil {
		return err
	}
	if !r.Source.OnlyNew { // whose fetches look up files there
		r.Checkpoints = nil // or each cursor would be held twice
	}
	if err := r.execute(ctx, "pre_sql", r.pre.once, nil); err != nil {
		return err
	}
	if table := r.wholeReplaced(); r.parts == 0 && table != nil {
		r.Warn(fmt.Sprintf("there are no control rows, so nothing was published and %s keeps its rows", table.Address()))
		return nil
	}
	r.tally.ControlRowsDone = r.Layout.unchangedRows()
	r.fetchAndPublish(ctx, groups)
	err = r.mirror(ctx)
	r.warnOfFailedChecks()
	r.warnOfNewFields()
	if err != nil || len(r.errors) > 0 {
		return err
	}
	r.warnOfSurprises()
	r.warnOfUnfinished()
	if r.commitsOnce {
		return nil
	}
	if err := r.execute(ctx, "post_sql", r.post.once, nil); err != nil {
		return fmt.Errorf("the rows were committed, and then %w", err)
	}
	return r.runChecks(ctx, r.Database.Query, r.checks.once, nil, committed, r.Warn)
}

func (r *run) prepare() (grouping, error) {
	var programErr, preErr, postErr, checkErr, spanErr error
	if len(r.Source.Tables) > 0 {
		r.program, programErr = extract.Compile(r.Source, r.Secrets)
		if r.Source.NewFields != "" {
			r.known = unread.Of(r.Source)
		}
	}
	r.pre, preErr = r.sortHooks(r.Source.PreSQL)
	r.post, postErr = r.sortHooks(r.Source.PostSQL)
	r.checks, checkErr = r.sortChecks()
	spanErr = r.findSpans()
	groups, groupErr := r.groups()
	if err := errors.Join(programErr, preErr, postErr, checkErr, spanErr, groupErr, r.Layout.checkKeys()); err != nil {
		return nil, err
	}
	r.keepToOwed(groups)
	r.parts = len(r.Layout.units) - int(r.Layout.unchangedRows())
	for i, span := range r.spans {
		if !r.Layout.units[i].unchanged {
			r.parts += span.Windows - 1
		}
	}
	only := onlyGroup(groups)
	r.commitsOnce = only != nil && (r.parts == 1 || !r.windowsCommitAlone(only))
	r.commitsOnce = r.commitsOnce && !r.Layout.isRetry && !slices.ContainsFunc(r.Layout.units, (*unit).readsAgain)
	r.hooksReadRejects = r.readsRejectsByRun()
	r.pagesInFlight = max(1, r.Source.Parallelism/max(1, r.parts))
	return groups, nil
}

// wholeReplaced returns a table whose rows all control rows together replace.
func (r *run) wholeReplaced() *config.Table {
	for _, table := range r.Source.Tables {
		if table.Parent == nil && r.replaces(table) && len(table.Partition) == 0 && !table.NameUsesEach {
			return table
		}
	}
	return nil
}

func (r *run) tableRuns() []state.TableRun {
	rejected := map[*Table]int64{}
	for _, u := range r.Layout.units {
		for block, table := range r.Source.Tables {
			if table.IsRejects {
				rejected[u.tables[slices.Index(r.Source.Tables, r.rejecting(table))]] = r.counts[u.tables[block]].Inserted
			}
		}
	}
	var runs []state.TableRun
	for _, table := range r.Layout.Tables {
		if counts, committed := r.counts[table]; committed && !table.Declared.IsRejects {
			counts.Versions += table.aligned
			runs = append(runs, state.TableRun{
				Address: table.Declared.Address(), Name: table.Definition.Name,
				Mode: r.Backfill.Mode(table.Declared, r.FullRefresh), Counts: counts, Rejected: rejected[table],
			})
		}
	}
	return runs
}

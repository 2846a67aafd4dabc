package testrun

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/testfile"
	"github.com/decant/decant/internal/web"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/rest"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

// bench is the engine.Providers of one run. It opens no database but those
// in its scratch folder, and no source that could reach past its stage.
type bench struct {
	config  *config.Config
	run     *testfile.Run
	scratch string
	open    opener
	trace   func(string)
	http    *rest.Client
	// refuse says why a source must not be opened, if it must not.
	refuse func(*config.Source) error
}

type opener func(context.Context, providers.Connection) (providers.Database, error)

func (s Settings) newBench(cfg *config.Config, run *testfile.Run, scratch string, stage web.Stage) *bench {
	b := &bench{config: cfg, run: run, scratch: scratch, open: s.open, refuse: refuseNetwork}
	if b.open == nil {
		b.open = kinds.DatabaseNamed("sqlite").Open
	}
	if s.Trace != nil {
		b.trace = func(line string) { s.Trace(cfg.Secrets.Scrub(line)) }
	}
	b.http = rest.NewClient(rest.Options{Secrets: cfg.Secrets, Trace: b.trace, UserAgent: s.UserAgent, Stage: stage})
	return b
}

// OpenDatabase takes only a file's name from db, so that no URL can lead out of the scratch folder.
func (b *bench) OpenDatabase(ctx context.Context, db *config.Database, readOnly bool) (providers.Database, error) {
	url := "sqlite:" + filepath.Join(b.scratch, filepath.Base(strings.TrimPrefix(db.URL, "sqlite:")))
	return b.open(ctx, providers.Connection{URL: url, LockTimeout: time.Minute, ReadOnly: readOnly, Secrets: b.config.Secrets, Trace: b.trace})
}

func (b *bench) OpenSource(source *config.Source, db providers.Database) (providers.Source, error) {
	if err := b.refuse(source); err != nil {
		return nil, err
	}
	opened, err := source.Open(kinds.Env{Secrets: b.config.Secrets, HTTP: b.http, Database: db})
	if err != nil || b.run.Sample == 0 {
		return opened, err
	}
	return &sample{Source: opened, size: b.run.Sample}, nil
}

// isStaged reports whether a source reads only from the stage, the scratch database or files.
func isStaged(source *config.Source) bool {
	return source.HTTP != nil || source.Files != nil || source.Query != nil
}

func refuseNetwork(source *config.Source) error {
	if isStaged(source) {
		return nil
	}
	return fmt.Errorf("a test has no network, so it cannot read a source %q. Name a folder of files in the run's blobs, or leave the source out with target", source.Kind)
}

// skipHooks takes away a source's hooks and the queries of its checks, and reports whether it had any.
func skipHooks(source *config.Source) (hadAny bool) {
	hadAny = len(source.PreSQL)+len(source.PostSQL) > 0
	source.PreSQL, source.PostSQL = nil, nil
	for _, table := range source.Tables {
		checks := len(table.Checks)
		table.Checks = slices.DeleteFunc(table.Checks, func(check *config.Check) bool { return check.Query != nil })
		hadAny = hadAny || len(table.Checks) < checks
	}
	return hadAny
}

// withDatabase lends a connection of its own to a scratch database.
func (b *bench) withDatabase(ctx context.Context, url string, work func(providers.Database) error) error {
	db, err := b.OpenDatabase(ctx, &config.Database{URL: url}, false)
	if err != nil {
		return err
	}
	return errors.Join(work(db), db.Close())
}

// outcome is what an apply said.
type outcome struct {
	errors   []string // those of the sources that failed, or one for the whole apply
	warnings []string
	sources  []state.SourceRun
}

// apply runs the engine, one request at a time so that their order is always the same.
func (b *bench) apply(ctx context.Context) (o outcome) {
	defer clock.Fix(b.run.At)()
	file, err := state.Lock(ctx, filepath.Join(b.scratch, state.DefaultPath), "test", 0)
	if err != nil {
		return outcome{errors: []string{err.Error()}}
	}
	for _, source := range b.config.Sources {
		source.Parallelism = 1
		if b.run.SkipHooks {
			skipHooks(source)
		}
		for _, table := range source.Tables {
			if b.run.Sample > 0 {
				table.MinRows = 0
			}
		}
	}
	e := &engine.Engine{Config: b.config, State: file, Providers: b, Notify: func(event engine.Event) {
		if warning, ok := event.(engine.Warning); ok && !warning.IsRetry {
			o.warnings = append(o.warnings, strings.TrimPrefix(warning.Source+": "+warning.Message, ": "))
		}
	}}
	options := engine.Options{Targets: b.run.Targets, Backfill: b.run.Backfill, FullRefresh: b.run.FullRefresh}
	record, err := e.PlanAndApply(ctx, options, engine.ApplyOptions{Parallelism: 1}, func(plan *engine.Plan) error {
		o.warnings = append(o.warnings, plan.Warnings...)
		return nil
	})
	if record != nil {
		o.sources = record.Sources
	}
	if errors.Is(err, engine.ErrLoadsFailed) && ctx.Err() == nil {
		for _, source := range o.sources {
			if source.Outcome == state.Failed {
				o.errors, err = append(o.errors, errorsOf(source)...), nil
			}
		}
	}
	if err == nil && len(o.sources) == 0 {
		err = errors.New("no source was loaded, so there is nothing to test")
	}
	if err := errors.Join(err, e.Close(), file.Close()); err != nil {
		o.errors = append(o.errors, err.Error())
	}
	return o
}

var onlyCounts = lazy.Regexp(`^and \d+ more$`)

// errorsOf keeps a source's errors apart, so that an expected one does not hide that of another control row.
func errorsOf(source state.SourceRun) (messages []string) {
	for _, message := range source.Errors {
		if last := len(messages) - 1; last >= 0 && onlyCounts.MatchString(message) {
			messages[last] += "\n" + message
		} else {
			messages = append(messages, source.Address+": "+message)
		}
	}
	return messages
}

// firstRows collects the rows of a query, up to a limit.
type firstRows struct {
	limit   int
	columns []string
	rows    [][]schema.Raw
	more    bool
}

func (r *firstRows) takeHeader(columns []string) error {
	r.columns = columns
	return nil
}

func (r *firstRows) takeRow(values []schema.Raw) error {
	r.more = len(r.rows) == r.limit
	if r.more {
		return errSampled
	}
	r.rows = append(r.rows, slices.Clone(values))
	return nil
}

func (b *bench) query(ctx context.Context, query *testfile.SQL, limit int) (firstRows, error) {
	r := firstRows{limit: limit}
	err := b.withDatabase(ctx, query.Database, func(db providers.Database) error {
		statement, err := query.Render(db, providers.Scope{})
		if err != nil {
			return err
		}
		return db.Query(ctx, statement, r.takeHeader, r.takeRow)
	})
	if errors.Is(err, errSampled) {
		return r, nil
	}
	return r, err
}

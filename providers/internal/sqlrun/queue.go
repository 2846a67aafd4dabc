package sqlrun

import (
	"context"
	"database/sql"
	"errors"
	"slices"
)

// A job queues its statements, and sends them together when it needs an answer.
// So a count is known only after the next flush, and work that reads one goes in
// then. Whatever uses the connection itself must flush first.

// Statement is one of decant's own, with what becomes of its answer.
type Statement struct {
	SQL  string
	Args []any
	// Prepares is set for one without parameters whose effect lasts in the session, such as BEGIN.
	Prepares bool
	// Each row of a query is scanned into Targets, and then Visit, if set, is called.
	Targets []any
	Visit   func()
	// Check, if set, judges the answer.
	Check func() error
	// Changed is set to how many rows it changed, leaving out those of triggers.
	Changed int64

	after   []func() error
	explain func(error) error
}

// Take reads one row of a query.
func (s *Statement) Take(scan func(...any) error) error {
	err := scan(s.Targets...)
	if err == nil && s.Visit != nil {
		s.Visit()
	}
	return err
}

// Refused is the error of a Send that ran nothing, because of s.
func (s *Statement) Refused(err error) error {
	if s.explain == nil {
		return err
	}
	return queuedError{s.explain(err)}
}

// queue is what the copies of one job share.
type queue struct {
	waiting    []*Statement // not sent yet
	ranUserSQL bool         // on the session
}

// enqueue leaves statements for the next flush. An embedded database runs them at once.
func (j job) enqueue(ctx context.Context, statements ...*Statement) error {
	for _, statement := range statements {
		if embedded, ok := j.session.(Embedded); ok {
			if err := j.runEmbedded(ctx, embedded, statement); err != nil {
				return err
			}
		} else {
			statement.explain = explanation(ctx)
			j.queue.waiting = append(j.queue.waiting, statement)
		}
		if statement.Check == nil {
			continue
		}
		if err := j.then(ctx, statement.Check); err != nil {
			return err
		}
	}
	return nil
}

// prepare queues a server's statement that Prepares, ahead of all that do not.
func (j job) prepare(ctx context.Context, text string) {
	place := 0
	for place < len(j.queue.waiting) && j.queue.waiting[place].Prepares {
		place++
	}
	j.queue.waiting = slices.Insert(j.queue.waiting, place, &Statement{SQL: text, Prepares: true, explain: explanation(ctx)})
}

// then runs work once all that is queued so far has been answered. Its error fails the job.
func (j job) then(ctx context.Context, work func() error) error {
	if len(j.queue.waiting) == 0 {
		return work()
	}
	last, explain := j.queue.waiting[len(j.queue.waiting)-1], explanation(ctx)
	last.after = append(last.after, func() error {
		if err := work(); err != nil {
			return explain(err)
		}
		return nil
	})
	return nil
}

// flush sends what is queued, and gives each answer to whoever waits for it.
func (j job) flush(ctx context.Context) error {
	statements := j.queue.waiting
	j.queue.waiting = nil
	if len(statements) == 0 {
		return nil
	}
	done, err := j.session.(Remote).Send(ctx, statements)
	for _, statement := range statements[:done] {
		for _, work := range statement.after {
			if err := work(); err != nil {
				return queuedError{err}
			}
		}
	}
	if _, explained := errors.AsType[queuedError](err); explained || err == nil {
		return err
	}
	return statements[min(done, len(statements)-1)].Refused(err)
}

func (j job) runEmbedded(ctx context.Context, embedded Embedded, statement *Statement) (err error) {
	j.Trace(statement.SQL)
	if statement.Targets == nil {
		statement.Changed, err = embedded.Exec(ctx, statement.SQL, statement.Args...)
		return err
	}
	return EachRow(ctx, j.conn.QueryContext, statement.SQL, statement.Args, statement.Targets, func() {
		if statement.Visit != nil {
			statement.Visit()
		}
	})
}

// change queues a statement. By the next flush, the rows that it changed are added to count, unless that is nil.
func (j job) change(ctx context.Context, count *int64, text string, args ...any) error {
	statement := &Statement{SQL: text, Args: args}
	if err := j.enqueue(ctx, statement); err != nil || count == nil {
		return err
	}
	return j.then(ctx, func() error {
		*count += statement.Changed
		return nil
	})
}

// lookUp queues a query for one number, which by the next flush is added to n.
func (j job) lookUp(ctx context.Context, n *int64, query string) error {
	var found sql.NullInt64
	return j.enqueue(ctx, &Statement{SQL: query, Targets: []any{&found}, Visit: func() { *n += found.Int64 }})
}

// exec is change and flush.
func (j job) exec(ctx context.Context, statement string) (changed int64, err error) {
	err = j.change(ctx, &changed, statement)
	if err == nil {
		err = j.flush(ctx)
	}
	return changed, err
}

// number is lookUp and flush.
func (j job) number(ctx context.Context, query string) (n int64, err error) {
	err = j.lookUp(ctx, &n, query)
	if err == nil {
		err = j.flush(ctx)
	}
	return n, err
}

// finds reports whether there is any row in what follows FROM.
func (j job) finds(ctx context.Context, from string) (bool, error) {
	n, err := j.number(ctx, j.First(1, "1 FROM "+from))
	return n > 0, err
}

// count counts the rows in what follows FROM.
func (j job) count(ctx context.Context, from string) (int64, error) {
	return j.number(ctx, "SELECT COUNT(*) FROM "+from)
}

type explanationKey struct{}

// explaining passes work's error through explain, even that of a statement
// which work only queued, and which fails when other work flushes it.
func explaining(ctx context.Context, explain func(error) error, work func(context.Context) error) error {
	outer := explanation(ctx)
	err := work(context.WithValue(ctx, explanationKey{}, func(err error) error { return outer(explain(err)) }))
	if err != nil {
		return explain(err)
	}
	return nil
}

func explanation(ctx context.Context) func(error) error {
	if explain, ok := ctx.Value(explanationKey{}).(func(error) error); ok {
		return explain
	}
	return func(err error) error { return err }
}

// queuedError was explained where its statement was queued.
type queuedError struct{ error }

func (e queuedError) Unwrap() error { return e.error }

// asQueued drops what the work that flushed a statement has added to its error.
func asQueued(err error) error {
	if queued, ok := errors.AsType[queuedError](err); ok {
		return queued.error
	}
	return err
}

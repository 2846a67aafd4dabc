package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/decant/decant/providers"
)

// A commit with fewer bytes of rows is complete before the database hears of it.
const overlapFrom = 256 << 10

// publisher takes a source's commits in order.
type publisher struct {
	*run
	stopFetching func()
	stopped      bool
}

func (p *publisher) take(ctx context.Context, c *commit) {
	// After a failure an action's requests in flight end, and their post_sql
	// records them: they were sent, and must not be sent again.
	isAction := p.program == nil
	if p.stopped && !isAction || c.group[0].halted.Load() {
		return
	}
	replaced := p.askAgain(ctx, c)
	if replaced {
		return
	}
	if p.mustWait(c) {
		c.group[0].halted.Store(true)
	}
	if c.group[0].halted.Load() {
		return
	}
	publishCtx := ctx
	if isAction {
		var done func()
		publishCtx, done = outlive(ctx) // nor does an interrupt unsend them
		defer done()
	}
	err := p.publish(publishCtx, c)
	if err != nil {
		c.update(func() { c.failure = cmp.Or(c.failure, errAbandoned) })
		failures := p.explain(ctx, c, err)
		for _, u := range c.group {
			u.halted.Store(true)
		}
		p.errors = append(p.errors, failures...)
		if len(failures) > 0 && !p.Source.ContinueOnError || ctx.Err() != nil {
			p.stopped = true
			p.stopFor(err)
			if !isAction {
				p.stopFetching()
			}
		}
	}
	if err != nil || c.parts[len(c.parts)-1].last {
		p.tally.update(false, func() { p.tally.ControlRowsDone += int64(len(c.group)) })
	}
}

// outlive returns a context that ends a while after ctx does: long enough for a
// hook, but not for ever if the database has stopped answering.
func outlive(ctx context.Context) (longer context.Context, done func()) {
	const grace = 5 * time.Second
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

func (r *run) publish(ctx context.Context, c *commit) (err error) {
	defer CatchPanic(&err)
	load := providers.Load{
		Rows: c, Stream: r.Stream, Reset: r.FullRefresh && r.Stream != providers.Stream{},
		Shared: r.Shared || len(r.pre.perRow) > 0 || r.Source.Query != nil,
	}
	if c.tables, load.Targets, err = r.targets(c.group); err != nil {
		return err
	}
	if load.PostSQL, err = r.postSQL(c.group); err != nil {
		return err
	}
	if err := c.waitFor(func() bool { return c.pending == 0 || c.spooled >= overlapFrom }); err != nil || len(load.Targets)+len(load.PostSQL) == 0 {
		return err
	}
	counts, err := r.write(ctx, c, load)
	if errors.Is(err, errRewound) {
		// The second attempt waits for everything, so that there is no third.
		c.waitForParts()
		c.update(func() { c.rewound = false })
		counts, err = r.write(ctx, c, load)
	}
	if err != nil {
		return err
	}
	arrival, err := c.settle()
	if err != nil {
		return err
	}
	for _, warning := range c.warnings {
		r.Warn(warning)
	}
	r.warnOfIgnored(c, counts)
	for i, table := range c.tables {
		sum, added := r.counts[table], counts[i]
		r.counts[table] = providers.Counts{
			Inserted: sum.Inserted + added.Inserted, Updated: sum.Updated + added.Updated,
			Unchanged: sum.Unchanged + added.Unchanged, Deleted: sum.Deleted + added.Deleted,
		}
		r.written[table.Declared] += arrival.Rows[i]
	}
	return r.Committed(arrival.Checkpoints)
}

// settle checks a commit whose parts have ended, and says what it stores.
func (r *run) settle(c *commit) (arrival providers.Arrival, err error) {
	if err := r.checkCommitRejects(c); err != nil {
		return arrival, err
	}
	if err := r.judgeRejects(c); err != nil {
		return arrival, err
	}
	arrival.Rows = c.rowCounts()
	arrival.Checkpoints, arrival.StartedFrom, err = r.settleCheckpoints(c)
	return arrival, err
}

// explain turns an unpublished commit into errors, and warns of skipped control rows.
func (p *publisher) explain(ctx context.Context, c *commit, err error) (failures []error) {
	if errors.Is(err, providers.ErrUnconfirmed) {
		return []error{err} // it may have been published after all
	}
	if ctx.Err() != nil {
		if p.stopped {
			return nil
		}
		if p.program == nil {
			return []error{errors.New("interrupted: a request that had no answer yet may still have reached the API")}
		}
		return []error{errors.New("interrupted: what was not yet committed was rolled back")}
	}
	var cause error
	c.update(func() { cause = c.failure })
	fromPart := errors.Is(err, cause)
	if fromPart && (p.Source.ContinueOnError || errors.Is(cause, providers.ErrSkipped)) {
		c.waitForParts() // to list them all
	}
	if fromPart && errors.Is(cause, errUnchanged) && !p.FullRefresh && c.isUnchanged() {
		return nil
	}
	c.update(func() {
		for _, part := range c.parts {
			switch {
			case !fromPart, part.err == nil, errors.Is(part.err, errAbandoned):
			case errors.Is(part.err, providers.ErrSkipped):
				p.Warn(p.Layout.inRow(part.unit, part.err).Error())
			case p.Source.ContinueOnError || len(failures) == 0:
				failures = append(failures, p.Layout.inRow(part.unit, part.err))
			}
		}
	})
	if !fromPart && len(c.group) == 1 {
		failures = append(failures, p.Layout.inRow(c.group[0], err))
	} else if !fromPart {
		failures = append(failures, err)
	}
	if table := p.wholeReplaced(); table != nil && (len(c.group) > 1 || len(failures) == 0) {
		p.Warn(fmt.Sprintf("nothing was published, and %s keeps its rows: a replace needs every request to succeed", table.Address()))
	} else if len(c.group) > 1 {
		p.Warn(fmt.Sprintf("nothing was published for the %d control rows that replace the same rows as control row %d", len(c.group), c.group[0].number))
	}
	if errors.Is(cause, errUnchanged) && len(c.group) > 1 && !p.FullRefresh {
		p.Warn("only some control rows were unchanged. Give the table a partition, so that each can keep or replace its own rows")
	}
	return failures
}

package load

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/decant/decant/providers"
)

// The database starts on a commit once it has this many bytes of rows, and so
// writes while the rest is fetched. A smaller commit is fetched whole first.
const overlapFrom = 256 << 10

func (c *commit) isWorthStarting() bool { return c.pending == 0 || c.bytes >= overlapFrom }

// publisher takes a source's commits in order.
type publisher struct {
	*run
	stopFetching func()
	stopped      bool
	backlog      <-chan struct{}
	// mayRest is false after a fetched commit could not join the last transaction.
	// If that is usual, a rest for each would leave the database ever further behind.
	mayRest bool
}

func (p *publisher) take(ctx context.Context, c *commit) {
	// An action's requests cannot be taken back. So after a failure or an interrupt,
	// post_sql still records those that were answered, or they would be sent again.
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
	err := p.publish(ctx, c)
	if errors.Is(err, errUnchanged) {
		err = cmp.Or(p.rememberUnchanged(ctx, c), err)
	}
	if err != nil {
		p.giveUp(ctx, c, err)
	}
	p.noteDone(c, err)
}

// noteDone counts c's control rows, unless more of their windows are to come.
func (p *publisher) noteDone(c *commit, err error) {
	if err == nil && !c.parts[len(c.parts)-1].last {
		return
	}
	p.tally.update(false, func() { p.tally.ControlRowsDone += int64(len(c.group)) })
	for _, u := range c.group {
		u.isDone = u.isDone || err == nil
	}
}

// giveUp ends c's control rows after err, and the whole source unless on_error says to go on.
func (p *publisher) giveUp(ctx context.Context, c *commit, err error) {
	c.update(func() { c.failure = cmp.Or(c.failure, errAbandoned) })
	failures := p.explain(ctx, c, err)
	for _, u := range c.group {
		u.halted.Store(true)
		u.isDone = len(failures) == 0 && ctx.Err() == nil && errors.Is(err, providers.ErrSkipped)
	}
	p.errors = append(p.errors, failures...)
	if ctx.Err() == nil && (len(failures) == 0 || p.Source.ContinueOnError) {
		return
	}
	p.stopped = true
	p.stopFor(err)
	if p.program != nil {
		p.stopFetching()
	}
}

func (r *run) publish(ctx context.Context, c *commit) (err error) {
	defer CatchPanic(&err)
	if r.program == nil {
		// An action outlives an interrupt: long enough for a hook, but not for ever
		// if the database has stopped answering.
		const grace = 5 * time.Second
		longer, cancel := WithGrace(ctx, grace)
		defer cancel()
		ctx = longer
	}
	load := providers.Load{
		Rows: c, Stream: r.Stream, Reset: r.FullRefresh && r.Stream != providers.Stream{},
		Shared: r.Shared || len(r.pre.perRow) > 0 || r.Source.Query != nil,
		Warn:   r.Warn,
	}
	c.newRejects = func(table *Table, p *part, rows []providers.Row) []providers.Row {
		return r.newRejects(ctx, table, p, rows)
	}
	c.arrival = sync.OnceValues(func() (providers.Arrival, error) { return r.arrivalOf(c) })
	findListed := func() (map[int]providers.Listing, error) { return r.listedIn(c) }
	c.listed = sync.OnceValues(findListed)
	c.tables, load.Targets, err = r.targets(c.group)
	if err != nil {
		return err
	}
	r.guard(c, load.Targets)
	load.Verify = r.verifier(c)
	load.PostSQL, err = r.postSQL(c.group)
	if err != nil {
		return err
	}
	err = c.waitFor(c.isWorthStarting)
	if err != nil || len(load.Targets)+len(load.PostSQL) == 0 && c.group[0].version == "" {
		return err
	}
	counts, err := r.Database.Load(ctx, load)
	if errors.Is(err, errRewound) {
		// The second attempt waits for everything, so that there is no third.
		c.waitForParts()
		c.update(func() { c.rewound = false })
		counts, err = r.Database.Load(ctx, load)
	}
	// Commits that share a transaction are taken one by one after this error.
	if errors.Is(err, providers.ErrTentative) && c.parts[0].commit == c {
		if err := r.confirm(ctx, c.group, &c.seen); err != nil {
			return err
		}
		c.listed = sync.OnceValues(findListed)
		counts, err = r.Database.Load(ctx, load)
	}
	if err != nil {
		return err
	}
	c.isCommitted = true
	return r.record(c, counts)
}

// record takes note of a commit that has succeeded.
func (r *run) record(c *commit, counts []providers.Counts) error {
	arrival, err := c.arrival()
	if err != nil {
		return err
	}
	for _, warning := range slices.Concat(c.warnings, c.checkWarnings) {
		r.Warn(warning)
	}
	r.warnOfIgnored(c, counts)
	r.warnOfRejectedRows(c, counts)
	r.noteCoverage(c, counts)
	r.dropStoredNotes(arrival)
	r.recordLosses(c)
	for i, table := range c.tables {
		added := counts[i]
		if table.Declared.IsRejects {
			added.Inserted = arrival.Rows[i] // also those that were stored already
		}
		r.counts[table] = r.counts[table].Plus(added)
		r.written[table.Declared] += arrival.Rows[i]
	}
	return r.stored.commit(arrival.Checkpoints)
}

// settle checks a commit whose parts have ended, and finds the checkpoints that it stores.
func (r *run) settle(c *commit) error {
	if err := r.checkCommitRejects(c); err != nil {
		return err
	}
	if err := r.judgeRejects(c); err != nil {
		return err
	}
	r.noteEvidence(c)
	for _, p := range c.parts {
		if err := r.settleCheckpoints(p); err != nil {
			return err
		}
	}
	c.hasAdvanced = r.stored.hasAdvanced
	return nil
}

func (r *run) arrivalOf(c *commit) (arrival providers.Arrival, err error) {
	if err := c.settle(); err != nil {
		return arrival, err
	}
	arrival.Rows = c.rowCounts()
	arrival.Checkpoints, arrival.StartedFrom = sumUp(c.moves)
	if c.hasAdvanced { // notes speak of checkpoints, so a source that has none gets none
		r.addNotes(arrival)
	}
	return arrival, nil
}

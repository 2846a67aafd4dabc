package load

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/providers"
)

// A transaction costs several round trips, however few its rows. So small
// commits that are waiting share one, wherever that gives the tables that they
// would give one by one. Only a key that changes its partition may be counted otherwise.

const (
	mostBytesTogether = 1 << 20
	// longestWait is how long a commit that has been fetched waits for others to join it.
	// Without that, a near database would spend its time on transactions of a row or two.
	longestWait = 100 * time.Millisecond
)

// batch is commits that may share a transaction.
type batch struct {
	commits []*commit
	bytes   int
	keys    map[rowKey]*commit
}

type rowKey struct {
	table  *Table
	values string
}

// batches yields the commits of queue in order, each with those behind it that can join it.
func (p *publisher) batches(queue <-chan *commit) iter.Seq[[]*commit] {
	return func(yield func([]*commit) bool) {
		for first := range queue {
			for first != nil {
				var commits []*commit
				commits, first = p.gather(first, queue)
				if !yield(commits) {
					return
				}
			}
		}
	}
}

// gather also returns the commit that it took from queue and that could not join.
func (p *publisher) gather(first *commit, queue <-chan *commit) (commits []*commit, leftOver *commit) {
	mayRest := p.mayRest
	p.mayRest = false
	if cap(queue) == 1 || p.stopped || !p.sharesTransactions() || first.group[0].halted.Load() {
		return []*commit{first}, nil
	}
	b := batch{keys: map[rowKey]*commit{}}
	if first.waitFor(first.isWorthStarting) != nil || !p.add(&b, first) {
		return []*commit{first}, nil
	}
	patience, stop := context.WithTimeout(context.Background(), longestWait)
	defer stop()
	// Being woken for each commit would cost more than taking it.
	if mayRest && !p.hasBacklog(queue) {
		receive(patience, p.backlog)
	}
	for {
		if len(b.commits) >= cap(queue)/2 { // the fetches need the other places meanwhile
			stop()
		}
		next := receive(patience, queue)
		if next == nil {
			p.mayRest = true
			return b.commits, nil
		}
		receive(patience, next.ended)
		if !p.add(&b, next) {
			next.update(func() { p.mayRest = next.pending > 0 })
			return b.commits, next
		}
	}
}

// hasBacklog reports whether enough commits wait to fill a transaction.
func (r *run) hasBacklog(queue <-chan *commit) bool {
	return len(queue) >= cap(queue)/2 || r.waitingBytes.Load() >= mostBytesTogether
}

// receive takes what from has ready, and otherwise waits until ctx ends.
func receive[T any](ctx context.Context, from <-chan T) (value T) {
	if len(from) > 0 {
		return <-from
	}
	select {
	case value = <-from:
	case <-ctx.Done():
	}
	return value
}

// sharesTransactions is false where something looks at the tables after each control row.
func (r *run) sharesTransactions() bool {
	return r.program != nil && len(r.pre.perRow)+len(r.post.perRow) == 0 && !r.isGuarded()
}

// add puts c in b, unless c needs a transaction of its own.
func (r *run) add(b *batch, c *commit) bool {
	if !r.isRoutine(c) || b.bytes+c.bytes > mostBytesTogether || !b.claimKeys(c) {
		return false
	}
	b.commits, b.bytes = append(b.commits, c), b.bytes+c.bytes
	return true
}

// isRoutine reports whether c has been fetched, and leaves nothing to decide or to explain.
func (r *run) isRoutine(c *commit) bool {
	var fetched bool
	c.update(func() { fetched = c.pending == 0 && c.failure == nil })
	if !fetched || len(c.parts) > 1 {
		return false
	}
	p := c.parts[0]
	ignoringMatters := p.ignoredStatus != 0 && (r.cursor != nil || r.replacesAny())
	isHeldUp := p.unit.halted.Load() || p.trail.held || len(p.trail.ignored) > 0
	return !ignoringMatters && !isHeldUp && !p.inDoubt && len(p.contents.rejects) == 0 && len(c.seen.byTable) == 0
}

// claimKeys reports whether c's keys are new to b. Within a transaction the last
// row of a key wins, which is not so from one commit of an append to the next.
func (b *batch) claimKeys(c *commit) bool {
	decoder := decoders.Get().(*spool.Decoder)
	defer decoders.Put(decoder)
	p, areNew := c.parts[0], true
	for block, table := range p.unit.tables {
		if len(table.Declared.Key) == 0 || !areNew {
			continue
		}
		c.replay(p, block, decoder, func(rows []providers.Row, err error) bool {
			for _, row := range rows {
				key := rowKey{table, looseKey(table, row)}
				areNew = areNew && (b.keys[key] == nil || b.keys[key] == c)
				b.keys[key] = c
			}
			areNew = areNew && err == nil
			return areNew
		})
	}
	return areNew
}

// looseKey is the same for keys that a collation may take for one.
func looseKey(table *Table, row providers.Row) string {
	key := make([]byte, 0, 64)
	for _, name := range table.Declared.Key {
		value := row.Values[columnIndex(table.Declared, name)]
		text := strings.Map(withoutCaseOrAccent, norm.NFKD.String(value.Text))
		key = strconv.AppendInt(key, value.Int, 10)
		key = strconv.AppendQuote(key, strings.TrimRight(text, " ")) // as SQL Server compares
	}
	return string(key)
}

func withoutCaseOrAccent(r rune) rune {
	if unicode.IsMark(r) {
		return -1
	}
	return unicode.ToLower(r)
}

// takeAll publishes commits in one transaction. If that fails it takes them one
// by one, so that the failure falls on the control row that caused it.
func (p *publisher) takeAll(ctx context.Context, commits []*commit) {
	if len(commits) > 1 {
		all := p.join(commits)
		err := p.publish(ctx, all)
		if err == nil {
			for _, c := range commits {
				p.noteDone(c, nil)
			}
			return
		}
		if all.isCommitted || errors.Is(err, providers.ErrUnconfirmed) {
			for _, u := range all.group {
				u.halted.Store(true)
			}
			first, last := all.group[0], all.group[len(all.group)-1]
			p.giveUp(ctx, commits[0], fmt.Errorf("the commit of control rows %d to %d: %w", first.number, last.number, err))
			return
		}
	}
	for _, c := range commits {
		p.take(ctx, c)
	}
}

// join makes one commit of several, which keep their rows.
func (r *run) join(commits []*commit) *commit {
	all := &commit{store: r.Spool}
	all.changed.L = &all.mu
	for _, c := range commits {
		all.group, all.parts = append(all.group, c.group...), append(all.parts, c.parts...)
	}
	all.group = slices.Compact(all.group) // a control row's windows
	all.settle = sync.OnceValue(func() error {
		all.moves = make([]move, 0, len(commits))
		for _, c := range commits {
			// A commit settles only once, and keeps what that found in case it is then taken alone.
			if err := c.settle(); err != nil {
				return err
			}
			all.moves, all.hasAdvanced = append(all.moves, c.moves...), c.hasAdvanced
			all.warnings = append(all.warnings, c.warnings...)
		}
		return nil
	})
	return all
}

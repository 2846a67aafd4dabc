package load

import (
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/decant/decant/engine/internal/spool"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers"
)

// errRewound ends a Load that has read rows which a retried request took back.
var errRewound = errors.New("a response was fetched again")

// commit is the rows of one transaction, which implement providers.Rows. Its
// parts fill it while the database reads it.
type commit struct {
	group  []*unit
	parts  []*part
	tables []*Table // for each target
	store  *spool.Store
	ended  chan struct{} // closed once its parts have ended
	// settle makes the last checks before the transaction commits, and enters its checkpoints in the ledger. It runs only once.
	settle func() error
	moves  []move // which settle finds
	// hasAdvanced is set if the source has a checkpoint once moves are stored.
	hasAdvanced bool
	// arrival, which publish sets, settles and says what the commit stores.
	arrival func() (providers.Arrival, error)
	// listed gives the targets whose missing keys go. It follows arrival, and runs only once too.
	listed func() (map[int]providers.Listing, error)
	seen   seenKeys // of its rejected records
	// newRejects leaves out those of a part's rejects that table has already.
	newRejects  func(table *Table, p *part, rows []providers.Row) []providers.Row
	warnings    []string // to print once it has committed
	isCommitted bool
	// What the guards and checks found in the last attempt.
	losses        map[guarded]loss
	checkWarnings []string

	mu      sync.Mutex // guards what follows, and each part's rows and result
	changed sync.Cond
	pending int   // parts that have not ended
	bytes   int   // spooled so far
	failure error // the first of a part
	rewound bool
}

var decoders = sync.Pool{New: func() any { return new(spool.Decoder) }}

// spooledRows is one part's rows for one table block.
type spooledRows struct {
	chunks []spool.Chunk
	read   int // how many of chunks the database has been handed
}

// waitFor blocks until ready, which is asked under the lock, or until the commit cannot go on.
func (c *commit) waitFor(ready func() bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		switch {
		case c.failure != nil:
			return c.failure
		case c.rewound:
			return errRewound
		case ready():
			return nil
		}
		c.changed.Wait()
	}
}

func (c *commit) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.changed.Broadcast()
}

// waitForParts blocks until every part has ended, well or not.
func (c *commit) waitForParts() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.pending > 0 {
		c.changed.Wait()
	}
}

func (c *commit) Of(target int) iter.Seq2[[]providers.Row, error] {
	table := c.tables[target]
	return func(yield func([]providers.Row, error) bool) {
		decoder := decoders.Get().(*spool.Decoder)
		defer decoders.Put(decoder)
		for _, p := range c.parts {
			block := slices.Index(p.unit.tables, table)
			yieldNew := func(rows []providers.Row, err error) bool {
				if err == nil && table.Declared.IsRejects {
					rows = c.newRejects(table, p, rows)
				}
				return err == nil && len(rows) == 0 || yield(rows, err)
			}
			if block >= 0 && !c.replay(p, block, decoder, yieldNew) {
				return
			}
		}
	}
}

// replay yields a part's rows for one table block, and reports whether the reader wants more.
func (c *commit) replay(p *part, block int, decoder *spool.Decoder, yield func([]providers.Row, error) bool) bool {
	s := &p.spooled[block]
	for next := 0; ; next++ {
		var chunk spool.Chunk
		err := c.waitFor(func() bool {
			if next < len(s.chunks) {
				chunk, s.read = s.chunks[next], max(s.read, next+1)
				return true
			}
			return p.ended
		})
		var rows []providers.Row
		if err == nil && chunk.Rows == 0 {
			return true
		} else if err == nil {
			rows, err = decoder.Decode(c.store, chunk, len(p.unit.tables[block].Definition.Columns))
		}
		if !yield(rows, err) || err != nil {
			return false
		}
	}
}

func (c *commit) Wait() (providers.Arrival, error) {
	if err := c.waitFor(func() bool { return c.pending == 0 }); err != nil {
		return providers.Arrival{}, err
	}
	arrival, err := c.arrival()
	if err == nil {
		arrival.Listed, err = c.listed()
	}
	return arrival, err
}

func (c *commit) warnAfterwards(text string) { c.warnings = append(c.warnings, text) }

// rowCounts is the number of rows for each target. The parts have ended.
func (c *commit) rowCounts() []int64 {
	rows := map[*Table]int64{}
	for _, p := range c.parts {
		for block, table := range p.unit.tables {
			rows[table] += p.rowCount(block)
		}
	}
	return each.Map(c.tables, func(table *Table) int64 { return rows[table] })
}

// isUnchanged reports whether a 304 answered every part. They have ended.
func (c *commit) isUnchanged() bool {
	return !slices.ContainsFunc(c.parts, func(p *part) bool { return !errors.Is(p.err, errUnchanged) })
}

// release frees c's spooled rows, once its parts have ended.
func (r *run) release(c *commit) {
	r.waitingBytes.Add(-int64(c.bytes))
	c.seen.release(c.store)
	for _, p := range c.parts {
		for _, s := range p.spooled {
			c.store.Release(s.chunks)
		}
		c.store.Release(p.takenBack)
	}
}

package report

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/state"
)

const (
	day = 24 * time.Hour
	// MaxDays is the longest period whose bars the widest step keeps within maxBars.
	MaxDays      = 3650
	maxBars      = 62
	loadsKept    = 5
	messagesKept = 3
)

// steps are the times that one bar may stand for. Each divides the next, so that bars can be merged.
var steps = [...]time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour, day, 7 * day, 28 * day, 84 * day}

// Past sums up loads as they are read, in any order, so that a long log need not fit in memory.
type Past struct {
	now, first time.Time
	step       int // in steps
	all        *series
	bySource   map[string]*series
	lastDay    tally
	seenRuns   map[string]bool // those whose own warnings are counted
}

// NewPast returns a Past that ends at now.
func NewPast(now time.Time) *Past {
	return &Past{now: now, first: now, all: newSeries(), bySource: map[string]*series{}, seenRuns: map[string]bool{}}
}

// series is the past of one source. That of all sources has the warnings that are no source's.
type series struct {
	bars             map[time.Time]tally // by their start
	loads            []runs.Record       // newest first
	errors, warnings messages
}

func newSeries() *series { return &series{bars: map[time.Time]tally{}} }

// Add counts a load of the source that now has the given address.
func (p *Past) Add(source string, load runs.Record) {
	at := load.StartedAt
	if at.After(p.now) { // another machine's clock is ahead
		at = p.now
	}
	p.reach(at)
	if p.bySource[source] == nil {
		p.bySource[source] = newSeries()
	}
	own, counted, start := p.bySource[source], tallyOf(load), p.barOf(at)
	own.bars[start] = own.bars[start].plus(counted)
	p.all.bars[start] = p.all.bars[start].plus(counted)
	if p.now.Sub(at) <= day {
		p.lastDay = p.lastDay.plus(counted)
	}
	own.loads = keepNewest(own.loads, load, loadsKept, func(r runs.Record) time.Time { return r.StartedAt })
	own.errors.add(load.Errors, at)
	own.warnings.add(warningsOf(load), at)
	if len(load.Run.Warnings) > 0 && !p.seenRuns[load.Run.ID] {
		p.seenRuns[load.Run.ID] = true
		p.all.warnings.add(load.Run.Warnings, at)
	}
}

func (p *Past) barOf(at time.Time) time.Time { return at.UTC().Truncate(steps[p.step]) }

func (p *Past) barCount() int { return int(p.barOf(p.now).Sub(p.barOf(p.first))/steps[p.step]) + 1 }

// reach widens the bars until they go back as far as at.
func (p *Past) reach(at time.Time) {
	if at.Before(p.first) {
		p.first = at
	}
	for p.barCount() > maxBars && p.step < len(steps)-1 {
		p.step++
		p.regroup(p.all)
		for _, s := range p.bySource {
			p.regroup(s)
		}
	}
}

func (p *Past) regroup(s *series) {
	wider := map[time.Time]tally{}
	for start, bar := range s.bars {
		start = p.barOf(start)
		wider[start] = wider[start].plus(bar)
	}
	s.bars = wider
}

// keepNewest adds item to a list that has the newest first. Of two at one time, the later to come is the newer.
func keepNewest[T any](list []T, item T, count int, at func(T) time.Time) []T {
	list = slices.Insert(list, 0, item)
	slices.SortStableFunc(list, func(a, b T) int { return at(b).Compare(at(a)) })
	return list[:min(count, len(list))]
}

// tally is the sum of some loads.
type tally struct {
	loads, failed, warned        int
	timed                        int // the loads that have a duration
	written, unchanged, rejected int64
	total, longest               time.Duration
}

func tallyOf(load runs.Record) tally {
	t := tally{loads: 1}
	if load.Outcome != state.Succeeded && load.Outcome != runs.Running {
		t.failed = 1
	}
	if len(warningsOf(load)) > 0 {
		t.warned = 1
	}
	if load.Outcome == state.Succeeded || load.Outcome == state.Failed {
		t.timed, t.total, t.longest = 1, load.Duration, load.Duration
	}
	for _, table := range load.Tables {
		t.written += table.Inserted + table.Updated
		t.unchanged += table.Unchanged
		t.rejected += table.Rejected
	}
	return t
}

// warningsOf adds the rejects, which an apply only counts.
func warningsOf(load runs.Record) []string {
	warnings := slices.Clone(load.Warnings)
	for _, table := range load.Tables {
		if table.Rejected > 0 {
			warnings = append(warnings, table.Address+" rejected records, which its table of rejects has with the reasons")
		}
	}
	return slices.Compact(warnings) // control rows may name many tables of one block
}

func (t tally) plus(o tally) tally {
	return tally{
		loads: t.loads + o.loads, failed: t.failed + o.failed, warned: t.warned + o.warned, timed: t.timed + o.timed,
		written: t.written + o.written, unchanged: t.unchanged + o.unchanged, rejected: t.rejected + o.rejected,
		total: t.total + o.total, longest: max(t.longest, o.longest),
	}
}

func (t tally) mean() time.Duration { return t.total / time.Duration(max(1, t.timed)) }

// messages counts every text by its hash, and keeps only the latest few.
type messages struct {
	seed   maphash.Seed
	counts map[uint64]int
	latest []message
}

type message struct {
	text string
	at   time.Time // when it last came
}

func (m *messages) add(texts []string, at time.Time) {
	for _, text := range slices.Backward(texts) { // so that a load's first message leads
		if m.counts == nil {
			m.seed, m.counts = maphash.MakeSeed(), map[uint64]int{}
		}
		m.counts[maphash.String(m.seed, text)]++
		i := slices.IndexFunc(m.latest, func(kept message) bool { return kept.text == text })
		if i >= 0 && m.latest[i].at.After(at) {
			continue
		}
		if i >= 0 {
			m.latest = slices.Delete(m.latest, i, i+1)
		}
		m.latest = keepNewest(m.latest, message{text, at}, messagesKept, func(m message) time.Time { return m.at })
	}
}

func (m *messages) count(text string) int { return m.counts[maphash.String(m.seed, text)] }

package runs

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/state"
)

// Freshness is a source's freshness block. A zero limit is none.
type Freshness struct {
	LoadedWithin, NewestWithin time.Duration
}

// Condition sums up a source in a word.
type Condition string

// The conditions, worst first. Those up to Stale need attention.
const (
	Failed     Condition = "failed"
	WasKilled  Condition = "killed"
	Skipped    Condition = "skipped"
	Incomplete Condition = "incomplete" // some shard has no record
	Stale      Condition = "stale"
	NeverRun   Condition = "never_run"
	Disabled   Condition = "disabled"
	Well       Condition = "ok"
)

var worstFirst = []Condition{Failed, WasKilled, Skipped, Incomplete, Stale, NeverRun, Disabled, Well}

// Rank sorts conditions, worst first.
func (c Condition) Rank() int { return slices.Index(worstFirst, c) }

// NeedsAttention reports whether c makes decant status exit with 2.
func (c Condition) NeedsAttention() bool { return c.Rank() <= Stale.Rank() }

// Status is how a source stands.
type Status struct {
	Source    string // its address
	Condition Condition
	// Problems are the reasons for a Condition that needs attention, as sentences. They may hold an API's text.
	Problems []string
	// IsStale is also set where the Condition is a worse one.
	IsStale, IsRunning bool
	Limits             Freshness
	// RanAt is when its last load began, LoadedAt when the last successful one ended, and NewestAt
	// the furthest that a cursor of it has come, if that has a limit. Each may be zero.
	RanAt, LoadedAt, NewestAt time.Time
	Shards                    int // 0 unless it last ran in shards
	Owed                      int // control rows, where those are known
	Warnings                  []string
	FromLog                   bool // its database keeps a run log
}

// UnreadableError says that a database could not tell how its sources stand.
type UnreadableError struct{ Cause error }

func (e UnreadableError) Error() string { return e.Cause.Error() }
func (e UnreadableError) Unwrap() error { return e.Cause }

// shardsNamed keeps a thousand shards out of a message.
const shardsNamed = 10

// Judge completes s, which has its Source, Limits, NewestAt and FromLog.
func (s Status) Judge(latest Latest, now time.Time) Status {
	s.Condition, s.LoadedAt = Well, latest.loadedAt()
	if len(latest.ended()) == 0 {
		s.Condition = NeverRun
	}
	for _, record := range latest {
		s.IsRunning = s.IsRunning || record.Outcome == Running
		if record.StartedAt.After(s.RanAt) {
			s.RanAt = record.StartedAt
		}
	}
	var absent []string
	for i, record := range latest.byShard() {
		if record == nil {
			absent = append(absent, strconv.Itoa(i))
		} else {
			s.judgeLoad(*record)
		}
	}
	// While some shards run, others may be waiting for their turn.
	if len(absent) > 0 && !s.IsRunning {
		problem := describeAbsent(absent, s.Shards)
		if !s.FromLog {
			problem += ". Shards that run elsewhere show only with run_log = true in the database block"
		}
		s.note(Incomplete, problem)
	}
	s.judgeAge("loaded_within", s.Limits.LoadedWithin, now, s.LoadedAt, "it last loaded %s ago", "no load of all of it has succeeded")
	s.judgeAge("newest_within", s.Limits.NewestWithin, now, s.NewestAt, "its cursor is %s old", "its cursor has not moved yet")
	return s
}

func describeAbsent(absent []string, shards int) string {
	noun := "shard"
	if len(absent) > 1 {
		noun = "shards"
	}
	absent = words.Abridge(absent, shardsNamed, "%d more")
	return fmt.Sprintf("it last ran in %d shards, and there is no record of %s %s", shards, noun, suggest.List(absent, "and"))
}

func (s *Status) judgeLoad(r Record) {
	s.Shards, s.Owed, s.Warnings = r.Shards, s.Owed+r.OwedCount, append(s.Warnings, r.Warnings...)
	var problem string
	if r.Shards > 0 {
		problem = fmt.Sprintf("shard %d/%d: ", r.Shard, r.Shards)
	}
	if len(r.Errors) > 0 {
		problem += r.Errors[0]
	}
	if len(r.Errors) > 1 {
		problem += " (and more errors, which decant history lists)"
	}
	switch r.Outcome {
	case state.Succeeded, Running:
	case Killed:
		s.note(WasKilled, problem+"the run that began at "+r.Run.StartedAt.UTC().Format(time.DateTime)+" UTC ended without recording an outcome")
	case state.Skipped:
		s.note(Skipped, problem)
	default:
		s.note(Failed, problem)
	}
}

func (s *Status) judgeAge(name string, limit time.Duration, now, at time.Time, old, never string) {
	if limit == 0 || !at.IsZero() && now.Sub(at) <= limit {
		return
	}
	problem := never
	if !at.IsZero() {
		problem = fmt.Sprintf(old, Age(now.Sub(at)))
	}
	s.IsStale = true
	s.note(Stale, fmt.Sprintf("%s, and %s is %s", problem, name, Age(limit)))
}

func (s *Status) note(condition Condition, problem string) {
	s.Problems = append(s.Problems, problem)
	s.Condition = slices.MinFunc([]Condition{s.Condition, condition}, func(a, b Condition) int { return cmp.Compare(a.Rank(), b.Rank()) })
}

// Age spells a duration in its two largest units, as in 3d4h or 45s.
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	units := []time.Duration{day, time.Hour, time.Minute, time.Second}
	for i, unit := range units {
		if d < unit {
			continue
		}
		text := fmt.Sprintf("%d%c", d/unit, "dhms"[i])
		if i+1 < len(units) && d%unit >= units[i+1] {
			text += fmt.Sprintf("%d%c", d%unit/units[i+1], "dhms"[i+1])
		}
		return text
	}
	return "0s"
}

// Summary counts statuses by their condition, as in "3 sources: 1 failed, 2 ok".
func Summary(statuses []Status) string {
	counts := map[Condition]int{}
	for _, status := range statuses {
		counts[status.Condition]++
	}
	text, separator := words.Count(len(statuses), "source"), ": "
	for _, condition := range worstFirst {
		if counts[condition] > 0 {
			text, separator = fmt.Sprintf("%s%s%d %s", text, separator, counts[condition], condition.Words()), ", "
		}
	}
	return text
}

// Words is c as people read it.
func (c Condition) Words() string {
	if c == NeverRun {
		return "never run"
	}
	return string(c)
}

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/state"
)

type source struct {
	ID, Name, Status, Tone string
	Marks                  []string // beside its Status
	Problems               []string
	// Command is what to run next, for a source that needs attention, and Purpose what for.
	Command, Purpose string
	Loaded, Ran      moment
	Facts            []figure
	Charts           *charts
	Loads            []load
	Errors           remarks

	condition runs.Condition
}

type load struct {
	Started, Outcome, Tone string
	Numbers                []string
}

// problemsShown keeps the failures of a thousand shards off the page.
const problemsShown = 4

// sources lists the worst first.
func (b *builder) sources() []*source {
	var all []*source
	for i, status := range b.Statuses {
		all = append(all, b.source(b.Sources[i], status))
	}
	slices.SortStableFunc(all, func(a, b *source) int { return cmp.Compare(rank(a.condition), rank(b.condition)) })
	return all
}

// rank puts the sources that are not loading last, since they have nothing to show.
func rank(c runs.Condition) int {
	if c == runs.NeverRun || c == runs.Disabled {
		return runs.Well.Rank() + c.Rank()
	}
	return c.Rank()
}

func (b *builder) source(declared *config.Source, status runs.Status) *source {
	s := &source{
		ID: b.anchors[status.Source], Name: b.text(status.Source), condition: status.Condition,
		Status: status.Condition.Words(), Tone: tone(status.Condition), Facts: b.facts(declared, status),
		Problems: each.Map(status.Problems, b.text), Loaded: b.moment(status.LoadedAt), Ran: b.moment(status.RanAt),
	}
	if more := len(s.Problems) - problemsShown; more > 1 {
		s.Problems = append(s.Problems[:problemsShown], fmt.Sprintf("and %d more, which decant status lists", more))
	}
	if status.IsStale && status.Condition != runs.Stale {
		s.Marks = append(s.Marks, "stale")
	}
	if status.IsRunning {
		s.Marks = append(s.Marks, "running")
	}
	s.Command, s.Purpose = b.nextStep(declared, status)
	if past := b.Past.bySource[status.Source]; past != nil {
		s.Charts, s.Loads, s.Errors = b.Past.charts(s.ID, past), each.Map(past.loads, b.load), b.remarks(past.errors)
	}
	return s
}

func (b *builder) nextStep(declared *config.Source, status runs.Status) (command, purpose string) {
	target := b.Console.Inline(address.Argument(status.Source))
	isOverdue := status.Limits.LoadedWithin > 0 && b.Past.now.Sub(status.LoadedAt) > status.Limits.LoadedWithin
	switch {
	case !status.Condition.NeedsAttention():
		return "", ""
	case status.IsRunning:
		return "decant status -target=" + target, "It is loading now. See how that ended:"
	case status.Condition == runs.Stale && !isOverdue && !status.LoadedAt.IsZero() && len(declared.Tables) > 0:
		table := b.Console.Inline(address.Argument(declared.Tables[0].Address()))
		return "decant preview " + table, "Its last load succeeded, but found nothing recent. Look at what it gets:"
	case status.Condition == runs.Stale:
		return "decant apply -target=" + target, "Check its schedule, and load it now:"
	case b.stoppedRereading(status.Source):
		purpose = "This was a backfill or a full refresh: repeat its own command to finish it. For an ordinary load:"
	case status.Owed > 0:
		purpose = "It owes " + words.Count(status.Owed, "control row") + ". Once the cause is mended:"
	case status.Condition == runs.Failed || status.Condition == runs.Skipped:
		purpose = "Once the cause is mended, load it again:"
	default:
		purpose = "Load it again:"
	}
	return "decant apply -retry-failed -target=" + target, purpose
}

// stoppedRereading reports whether a source's last load is one that -retry-failed would not repeat.
func (b *builder) stoppedRereading(source string) bool {
	past := b.Past.bySource[source]
	if past == nil {
		return false
	}
	last := past.loads[0]
	return last.Outcome != state.Succeeded && slices.Contains([]string{runs.Backfill, runs.FullRefresh, runs.Range}, last.Kind)
}

func (b *builder) facts(declared *config.Source, status runs.Status) (facts []figure) {
	add := func(name, value string, isKnown bool) {
		if isKnown {
			facts = append(facts, figure{Name: name, Value: b.text(value)})
		}
	}
	after := each.Map(declared.DependsOn, (*config.Source).Address)
	add("From", declared.Summary, declared.Summary != "")
	add("Loads after", strings.Join(after, ", "), len(after) > 0)
	add("Tags", strings.Join(declared.Tags, ", "), len(declared.Tags) > 0)
	add("Shards", humanize.Comma(int64(status.Shards)), status.Shards > 0)
	add("Must load within", runs.Age(status.Limits.LoadedWithin), status.Limits.LoadedWithin > 0)
	add("Cursor", b.moment(status.NewestAt).Time+" UTC", !status.NewestAt.IsZero())
	add("Cursor must be within", runs.Age(status.Limits.NewestWithin), status.Limits.NewestWithin > 0)
	return facts
}

func (b *builder) load(r runs.Record) load {
	counted := tallyOf(r)
	l := load{Started: b.moment(r.StartedAt).Time, Outcome: string(r.Outcome), Tone: "idle"}
	switch {
	case counted.failed > 0:
		l.Tone = "bad"
	case r.Outcome == state.Succeeded:
		l.Tone = "good"
	}
	if r.Kind != "" {
		l.Outcome += ", " + strings.ReplaceAll(r.Kind, "_", " ")
	}
	if r.Shards > 0 {
		l.Outcome += fmt.Sprintf(", shard %d/%d", r.Shard, r.Shards)
	}
	l.Outcome = b.text(l.Outcome)
	var removed int64
	for _, table := range r.Tables {
		removed += table.Deleted + table.Marked
	}
	numbers := each.Map([]int64{counted.written, counted.unchanged, removed, counted.rejected, r.Requests, r.Retries}, humanize.Comma)
	l.Numbers = append(numbers, counted.duration(r.Duration))
	return l
}

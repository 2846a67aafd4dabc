package report

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/cmd/internal/flow"
	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/inventory"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
	"github.com/decant/decant/state"
)

var now = time.Date(2026, time.March, 4, 7, 30, 0, 0, time.UTC)

func newReport() Report {
	return Report{Console: &view.Console{Secrets: &secret.Set{}}, Days: 30, Past: NewPast(now)}
}

// declare adds a source with one table.
func (r *Report) declare(label string, status runs.Status) *config.Source {
	source := &config.Source{Label: label}
	source.Tables = []*config.Table{{Label: label, Source: source, Mode: providers.Merge}}
	status.Source = source.Address()
	r.Sources, r.Statuses = append(r.Sources, source), append(r.Statuses, status)
	return source
}

func loadAt(at time.Time, rows int64, took time.Duration) runs.Record {
	tables := []state.TableRun{{Counts: providers.Counts{Inserted: rows, Unchanged: rows}}}
	return runs.Record{StartedAt: at, SourceRun: state.SourceRun{Outcome: state.Succeeded, Duration: took, Tables: tables}}
}

func written(t *testing.T, r Report) string {
	t.Helper()
	var page strings.Builder
	if err := r.Write(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestBarsAreToScale(t *testing.T) {
	past := NewPast(now)
	failed := loadAt(now.Add(-2*time.Minute), 0, time.Second)
	failed.Outcome = state.Failed
	skipped := runs.Record{StartedAt: now, SourceRun: state.SourceRun{Outcome: state.Skipped}}
	for _, load := range []runs.Record{failed, loadAt(now.Add(-time.Minute), 1, time.Second), loadAt(now, 1000, 3*time.Second), loadAt(now.Add(time.Hour), 0, time.Second), skipped} {
		past.Add("source.a", load)
	}
	got := past.charts("a", past.bySource["source.a"])
	want := &charts{
		ID: "a", Bars: 12, From: "Mar 4 07:19", Middle: "Mar 4 07:25", To: "Mar 4 07:30", Summary: "5 loads, 2 did not succeed",
		Rows:      plot{Whole: "M10 0v-2M11 0v-99", Part: "M10 0v-2M11 0v-50", Top: "2,000"},
		Durations: plot{Whole: "M9 0v-33M10 0v-33M11 0v-99", Part: "M9 0v-33M10 0v-33M11 0v-66", Top: "3s"},
		Well:      "M9 0v-40M10 0v-40M11 0v-40", Failed: "M9 0v-99M11 0v-46",
		Tips: []string{
			9:  "Mar 4 07:28: 1 load, 1 did not succeed\n0 written, 0 unchanged\nmean 1s, longest 1s",
			10: "Mar 4 07:29: 1 load\n1 written, 1 unchanged\nmean 1s, longest 1s",
			11: "Mar 4 07:30: 3 loads, 1 did not succeed\n1,000 written, 1,000 unchanged\nmean 2s, longest 3s",
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheOrderOfLoadsChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, span := range []time.Duration{time.Hour, 5 * time.Hour, day, 12 * day, 30 * day, 365 * day, MaxDays * day} {
		var loads []runs.Record
		for i := range 300 {
			load := loadAt(now.Add(-span/300*time.Duration(i+1)), random.Int64N(1000), time.Duration(random.Int64N(int64(time.Minute))))
			load.Warnings = []string{fmt.Sprint("warning ", random.IntN(6))}
			loads = append(loads, load)
		}
		var pages []string
		for range 2 {
			r := newReport()
			source := r.declare("a", runs.Status{Condition: runs.Well})
			for _, i := range random.Perm(len(loads)) {
				r.Past.Add(source.Address(), loads[i])
			}
			if c := r.Past.charts("", r.Past.all); c.Bars > maxBars || c.Summary != "300 loads, 300 warned" {
				t.Errorf("over %s, %d bars hold %s", span, c.Bars, c.Summary)
			}
			pages = append(pages, written(t, r))
		}
		if diff := cmp.Diff(pages[0], pages[1]); diff != "" {
			t.Errorf("over %s: %s", span, diff)
		}
	}
}

func TestAYearOfManySourcesStaysSmall(t *testing.T) {
	r := newReport()
	for i := range 200 {
		source := r.declare(fmt.Sprint("source_", i), runs.Status{Condition: runs.Failed, Problems: []string{"status 500"}})
		for age := time.Duration(0); age < 365*day; age += 3 * day { // enough to fill every bar
			load := loadAt(now.Add(-age), 123456, time.Minute)
			load.Warnings = []string{fmt.Sprint("a warning that is never the same: ", age)}
			r.Past.Add(source.Address(), load)
		}
	}
	page := written(t, r)
	if len(page) > 3<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
	for _, want := range []string{"194 more need attention", "175 more sources", "194 more with warnings", "And 119 more", "A bar is 7 days"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestEveryTextIsMaskedAndEscaped(t *testing.T) {
	const text = "<x-tag> s3cr&t-Value \u202e\x1b\xff"
	r := newReport()
	r.Console.Secrets.Add("s3cr&t-Value")
	cutInTheSecret := strings.Repeat("-", longestText-6) + "s3cr&t-Value"
	source := r.declare(text, runs.Status{Condition: runs.Failed, Problems: []string{text, cutInTheSecret}})
	source.Summary, source.Tags = text, []string{text}
	r.declare("later", runs.Status{Condition: runs.Well}).DependsOn = []*config.Source{source}
	load := loadAt(now, 1, time.Second)
	load.Errors, load.Warnings, load.Run.Warnings, load.Kind = []string{text}, []string{text}, []string{text}, text
	r.Past.Add(source.Address(), load)
	table := inventory.Table{
		Address: source.Tables[0].Address(), Name: schema.Name{Schema: text, Table: text}, Description: text,
		Columns: []inventory.Column{{Name: text, Type: text, Description: text}},
	}
	r.Title, r.Notes, r.Failure, r.Tables = text, []string{text}, errors.New(text), []inventory.Table{table, table}
	page := written(t, r)
	if found := regexp.MustCompile(`.{0,60}(<x-tag|s3cr|\x{202e}|\x1b)`).FindAllString(page, -1); found != nil {
		t.Errorf("the page has %q", found)
	}
	if count := strings.Count(page, "&lt;x-tag&gt;"); count < 20 {
		t.Errorf("the page shows the text only %d times", count)
	}
}

func TestTheCommandFitsTheProblem(t *testing.T) {
	recently, limits := now.Add(-time.Minute), runs.Freshness{LoadedWithin: time.Hour, NewestWithin: time.Hour}
	for want, statuses := range map[string][]runs.Status{
		"": {{Condition: runs.Well}, {Condition: runs.NeverRun}, {Condition: runs.Disabled}},
		"decant apply -retry-failed -target=source.a": {
			{Condition: runs.Failed, IsStale: true}, {Condition: runs.WasKilled}, {Condition: runs.Skipped}, {Condition: runs.Incomplete, Shards: 4},
		},
		"decant apply -target=source.a": {
			{Condition: runs.Stale, Limits: limits, LoadedAt: now.Add(-day)}, {Condition: runs.Stale, Limits: runs.Freshness{NewestWithin: time.Hour}},
		},
		"decant preview table.a":         {{Condition: runs.Stale, Limits: limits, LoadedAt: recently}},
		"decant status -target=source.a": {{Condition: runs.Failed, IsRunning: true}},
	} {
		for _, status := range statuses {
			r := newReport()
			r.declare("a", status)
			if got := newBuilder(r).sources()[0].Command; got != want {
				t.Errorf("%+v: got %q, want %q", status, got, want)
			}
		}
	}
}

func TestAFailedBackfillIsNotLeftToARetry(t *testing.T) {
	r := newReport()
	load := loadAt(now, 0, time.Second)
	load.Outcome, load.Kind = state.Failed, runs.Backfill
	r.Past.Add(r.declare("a", runs.Status{Condition: runs.Failed}).Address(), load)
	if got := newBuilder(r).sources()[0].Purpose; !strings.Contains(got, "repeat its own command") {
		t.Errorf("the advice is %q", got)
	}
}

func TestBoxesFollowTheirArrowsAndNeverOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var nodes []flow.Node
		for i := range 1 + random.IntN(25) {
			node := flow.Node{Address: fmt.Sprint(i, strings.Repeat("x", random.IntN(50))), From: []string{"not selected"}}
			for range random.IntN(min(i+1, 3)) {
				node.From = append(node.From, nodes[random.IntN(i)].Address)
			}
			nodes = append(nodes, node)
		}
		drawn := 0
		for _, d := range newBuilder(newReport()).diagrams(nodes) {
			drawn += len(d.Boxes)
			earlier := map[string]*box{}
			for _, b := range d.Boxes {
				if b.X+b.Width > d.Width || b.Y+boxHeight > d.Height {
					t.Fatalf("%s is outside the diagram of %v", b.Address, nodes)
				}
				for _, from := range b.From[1:] {
					if first := earlier[from]; first == nil || first.X+first.Width >= b.X {
						t.Fatalf("%s is not left of %s in %v", from, b.Address, nodes)
					}
				}
				for _, other := range earlier {
					if other.X == b.X && other.Y == b.Y {
						t.Fatalf("%s covers %s in %v", b.Address, other.Address, nodes)
					}
				}
				earlier[b.Address] = b
			}
		}
		if drawn != len(nodes) {
			t.Fatalf("%d boxes for %v", drawn, nodes)
		}
	}
}

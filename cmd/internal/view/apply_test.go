package view

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

func mixedRun() state.Run {
	return state.Run{
		ID: "run-1", StartedAt: time.Date(2026, 12, 24, 10, 0, 0, 0, time.UTC), Duration: 26 * time.Second, Added: 1,
		Sources: []state.SourceRun{
			{Address: "source.orders", Outcome: state.Succeeded, Duration: 25040 * time.Millisecond, Requests: 31, Retries: 1, Tables: []state.TableRun{
				{Address: "table.orders", Name: stage("orders"), Mode: providers.Merge, Counts: providers.Counts{Inserted: 12000, Updated: 2, Unchanged: 3, Deleted: 4}, Rejected: 5},
			}},
			{Address: "source.refunds", Outcome: state.Failed, Duration: 12 * time.Millisecond, Requests: 1, Errors: []string{"GET /refunds: 500\nthe body: {}"}},
			{Address: "source.ack", Outcome: state.Skipped, Errors: []string{"source.refunds failed"}},
		},
	}
}

// playApply runs an apply of 25 s on the test's own clock.
func playApply(c *Console) {
	run := mixedRun()
	apply := c.StartApply()
	apply.Notify(engine.Altered{Database: "dw", Table: schema.TableChange{Address: "table.orders", Name: stage("orders"), Action: schema.Create}})
	apply.Notify(engine.LoadStarted{Source: "source.orders"})
	apply.Notify(engine.LoadStarted{Source: "source.refunds"})
	apply.Notify(engine.LoadFinished{SourceRun: run.Sources[1]})
	apply.Notify(engine.LoadFinished{SourceRun: run.Sources[2]})
	apply.Notify(engine.Progress{Source: "source.orders", Pages: 12, Records: 1200, Rows: 4800, TotalRecords: 3000})
	time.Sleep(15 * time.Second)
	apply.Notify(engine.Warning{Source: "source.orders", Message: "GET /orders: 503; retrying"})
	apply.Notify(engine.Progress{Source: "source.orders", Pages: 20, Rows: 8000, WaitUntil: time.Now().Add(8 * time.Second), WaitReason: "status 429"})
	time.Sleep(10 * time.Second)
	apply.Notify(engine.LoadFinished{SourceRun: run.Sources[0]})
	apply.Stop()
	c.Run(run, false, engine.ErrLoadsFailed)
}

func TestApplyInALog(t *testing.T) {
	for golden, mode := range map[string]Mode{"apply.txt": Human, "apply.ndjson": JSONLines} {
		synctest.Test(t, func(t *testing.T) {
			s := newScreen(mode)
			playApply(s.Console)
			s.golden(t, golden)
		})
	}
}

func TestApplyOnATerminalErasesEveryStatusLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScreen(Human)
		s.Out.Size = func() (int, int) { return 100, 24 }
		playApply(s.Console)

		drawn := s.out.String()
		if want := "source.orders  ██████░░░░░░░░░░  40%  12s, 12 pages, 4,800 rows, 400 rows/s\n"; !strings.Contains(drawn, want) {
			t.Errorf("never drew %q", want)
		}
		var left string
		for piece := range strings.SplitAfterSeq(drawn, "\r\x1b[1A\x1b[J") {
			if before, erased := strings.CutSuffix(piece, "\n\r\x1b[1A\x1b[J"); erased {
				piece = before[:strings.LastIndex(before, "\n")+1]
			}
			left += piece
		}
		if strings.Contains(left, "pages") || strings.Contains(left, "\x1b") || !strings.Contains(left, "source.orders: Load complete") {
			t.Errorf("the screen ends as:\n%s", left)
		}
	})
}

func TestStatusLinesFitTheTerminal(t *testing.T) {
	const width, height = 30, 5
	s := newScreen(Human)
	s.Out.Size = func() (int, int) { return width, height }
	var loads []*runningLoad
	for range 10 {
		loads = append(loads, &runningLoad{Progress: engine.Progress{Source: "source.注文注文", Pages: 9, TotalPages: 2}, started: time.Now()})
	}
	lines := s.statusLines(loads, time.Now())
	if len(lines) >= height || lines[len(lines)-1] != "  and 7 more\n" {
		t.Errorf("got %q", lines)
	}
	for _, line := range lines {
		if ansi.StringWidth(line) >= width {
			t.Errorf("%q would wrap", line)
		}
	}
}

func TestRunReportsAFailureBesideTheLoads(t *testing.T) {
	s := newScreen(Human)
	s.Run(mixedRun(), false, errors.Join(engine.ErrLoadsFailed, errors.New("cannot save the state")))
	if !strings.Contains(s.err.String(), "cannot save the state") {
		t.Errorf("got %q", s.err.String())
	}
}

func TestHistory(t *testing.T) {
	runs := []state.Run{mixedRun(), {ID: "run-0", StartedAt: mixedRun().StartedAt.Add(-time.Hour), Duration: 90 * time.Second, Changed: 2}}
	for golden, mode := range map[string]Mode{"history.txt": Human, "history.json": JSONDocument} {
		s := newScreen(mode)
		s.History(runs)
		s.golden(t, golden)
	}
}

func TestState(t *testing.T) {
	remembered := state.State{Lineage: "lineage", Serial: 3, Databases: []*state.Database{{
		Label: "dw", Identity: "identity",
		Tables: []state.Table{{Address: "table.orders", PreventDestroy: true, Definition: schema.Table{
			Name: stage("orders"),
			Columns: []schema.Column{
				{Name: "id", Type: schema.Type{Kind: schema.BigInt}},
				{Name: "city", Type: schema.Type{Kind: schema.NVarChar, Length: 50}, Nullable: true, Collation: "Latin1_General_CI_AS"},
			},
			Key:     []string{"id"},
			Indexes: []schema.Index{{Name: "by_city", Columns: []string{"city", "id"}, Unique: true}},
		}}},
		Cursors: map[providers.Stream]map[string]string{{Source: "orders"}: {
			"1": `{"for":"shop=B","type":"number","value":"7"}`,
			"2": `{"for":"shop=A","type":"number","value":"9007199254740993"}`,
		}},
	}}}
	for golden, mode := range map[string]Mode{"state.txt": Human, "state.json": JSONDocument} {
		s := newScreen(mode)
		s.State(remembered)
		s.golden(t, golden)
	}
}

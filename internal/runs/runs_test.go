package runs_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/state"
)

var start = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func same(address string) string { return address }

// history reads loads such as "1/4 failed retry a,b", which are an hour apart. The last two words may be left out.
func history(loads string) (all []state.Run) {
	for i, load := range strings.Split(loads, "; ") {
		words := append(strings.Fields(load), "-", "-")
		source := state.SourceRun{Address: "source.s", Outcome: state.Outcome(words[1]), Kind: strings.Trim(words[2], "-")}
		_, _ = fmt.Sscanf(words[0], "%d/%d", &source.Shard, &source.Shards) // "all" leaves both 0
		if words[3] != "-" {
			source.Owed = strings.Split(words[3], ",")
		}
		all = append(all, state.Run{ID: fmt.Sprint(i), StartedAt: start.Add(time.Duration(i) * time.Hour), Sources: []state.SourceRun{source}})
	}
	return all
}

func latestOf(all []state.Run) runs.Latest { return runs.FromState(all, same)["source.s"] }

func TestConditions(t *testing.T) {
	const never = -1
	for _, c := range []struct {
		loads    string
		want     runs.Condition
		loadedAt int // the hour
	}{
		{"all failed; all succeeded", runs.Well, 1},
		{"all succeeded; all failed", runs.Failed, 0},
		{"all succeeded; all killed", runs.WasKilled, 0},
		{"all succeeded; all running", runs.Well, 0},
		{"all failed; all running", runs.Failed, never},
		{"all running", runs.NeverRun, never},
		{"all succeeded; all failed; all succeeded range; all succeeded some_tables", runs.Failed, 0},
		{"all succeeded; all failed some_tables", runs.Failed, 0},
		{"0/2 succeeded", runs.Incomplete, never},
		{"0/2 succeeded; 1/2 succeeded; 0/2 succeeded", runs.Well, 1},
		{"0/2 succeeded; 1/2 skipped; 0/2 succeeded", runs.Skipped, never},
		{"0/2 failed; 1/2 failed; all succeeded", runs.Well, 2},
		{"0/2 succeeded; 1/2 succeeded; all failed; 0/2 succeeded", runs.Incomplete, never},
		{"all succeeded; 0/2 running", runs.Well, 0},
	} {
		got := runs.Status{}.Judge(latestOf(history(c.loads)), start)
		var loadedAt time.Time
		if c.loadedAt != never {
			loadedAt = start.Add(time.Duration(c.loadedAt) * time.Hour)
		}
		if got.Condition != c.want || !got.LoadedAt.Equal(loadedAt) {
			t.Errorf("%s: got %s, loaded at %v; want %s, at %v", c.loads, got.Condition, got.LoadedAt, c.want, loadedAt)
		}
	}
}

func TestALimitMayBeReachedButNotPassed(t *testing.T) {
	latest := latestOf(history("all succeeded"))
	for _, limits := range []runs.Freshness{{LoadedWithin: time.Hour}, {NewestWithin: time.Hour}} {
		status := runs.Status{Limits: limits, NewestAt: start}
		at, past := status.Judge(latest, start.Add(time.Hour)), status.Judge(latest, start.Add(time.Hour+time.Second))
		if at.Condition != runs.Well || past.Condition != runs.Stale {
			t.Errorf("%+v: %s at the limit, and %s past it", limits, at.Condition, past.Condition)
		}
	}
}

func TestDebts(t *testing.T) {
	for _, c := range []struct {
		loads        string
		shard, count int
		want         string
	}{
		{"all failed - a; all succeeded", 0, 0, "nothing"},
		{"all failed - a,b; all failed retry b", 0, 0, "[b]"},
		{"all failed - a; all running", 0, 0, "whole"},
		{"all failed - a; all skipped", 0, 0, "whole"},
		{"all failed - a; all succeeded range", 0, 0, "[a]"},
		{"0/2 failed - a; 1/2 succeeded", 0, 2, "[a]"},
		{"0/2 failed - a; 1/2 succeeded", 1, 2, "nothing"},
		{"0/2 failed - a; 1/2 failed - b", 0, 0, "[a b]"},
		{"0/2 failed - a; 1/2 killed", 0, 0, "whole"},
		{"0/2 succeeded", 1, 2, "whole"},
		{"0/2 succeeded; 1/2 failed - a", 0, 3, "whole"},
		{"all failed - a", 0, 1, "whole"},
		{"all failed - a; 0/2 succeeded", 1, 2, "whole"},
	} {
		got := "nothing"
		if debt := latestOf(history(c.loads)).Debt(c.shard, c.count); debt != nil && len(debt.Rows) == 0 {
			got = "whole"
		} else if debt != nil {
			got = fmt.Sprint(debt.Rows)
		}
		if got != c.want {
			t.Errorf("%s, as %d/%d: got %s, want %s", c.loads, c.shard, c.count, got, c.want)
		}
	}
}

func TestPruningChangesNoStatusAndNoDebt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 6))
	outcomes := []string{"succeeded", "succeeded range", "failed", "failed - a", "skipped", "killed"}
	for range 300 {
		shards := [][]string{{"all"}, {"0/3", "1/3", "2/3"}}[random.IntN(2)]
		var loads []string
		for range 30 {
			loads = append(loads, shards[random.IntN(len(shards))]+" "+outcomes[random.IntN(len(outcomes))])
		}
		all := history(strings.Join(loads, "; "))
		var kept []state.Run
		for _, run := range all {
			kept = runs.Prune(append(kept, run), 2, same, map[string]bool{"source.s": true})
		}
		want, got := latestOf(all), latestOf(kept)
		if !reflect.DeepEqual(runs.Status{}.Judge(got, start), runs.Status{}.Judge(want, start)) || !reflect.DeepEqual(got.Debt(0, 0), want.Debt(0, 0)) {
			t.Fatalf("after %q:\ngot  %+v\nwant %+v", loads, got, want)
		}
		if len(kept) > 2+2*len(shards) || !slices.ContainsFunc(kept, func(run state.Run) bool { return run.ID == "29" }) {
			t.Fatalf("after %q it keeps %+v", loads, kept)
		}
	}
}

package view

import (
	"slices"
	"strconv"
	"time"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/runs"
)

// Status prints a line for each source, and then why those that need attention do.
func (c *Console) Status(statuses []runs.Status, now time.Time) {
	isWell := !slices.ContainsFunc(statuses, func(s runs.Status) bool { return s.Condition.NeedsAttention() })
	if c.Mode == JSONDocument {
		c.printDocument("status", field("ok", isWell), field("sources", each.Map(statuses, statusJSON)))
		return
	}
	p := c.page(&c.Out)
	table := Table{Header: []string{"Source", "Status", "Last run", "Last success", "Cursor", "Shards", "Owed rows", "Warnings"}, Right: []int{2, 3, 4, 5, 6, 7}}
	var problems []string
	for _, s := range statuses {
		table.Rows = append(table.Rows, statusRow(s, now))
		for _, problem := range s.Problems {
			problems = append(problems, s.Source+": "+problem)
		}
	}
	p.table(withoutZeros(table, "Cursor", "Shards", "Owed rows", "Warnings"))
	p.list(bold, "Problems", problems)
	if slices.ContainsFunc(statuses, func(s runs.Status) bool { return s.Condition == runs.NeverRun && !s.FromLog }) {
		p.heading(plain, "Without run_log = true in the database block, decant knows only the runs in this state file.")
	}
	colour := boldRed
	if isWell {
		colour = boldGreen
	}
	p.heading(colour, runs.Summary(statuses)+".")
	p.flush()
}

func statusRow(s runs.Status, now time.Time) []string {
	condition := s.Condition.Words()
	if s.IsStale && s.Condition != runs.Stale {
		condition += ", stale"
	}
	if s.IsRunning {
		condition += ", running"
	}
	ages := each.Map([]time.Time{s.RanAt, s.LoadedAt, s.NewestAt}, func(at time.Time) string {
		if at.IsZero() {
			return blank
		}
		return runs.Age(now.Sub(at)) + " ago"
	})
	shards := blank
	if s.Shards > 0 {
		shards = strconv.Itoa(s.Shards)
	}
	return slices.Concat([]string{s.Source, condition}, ages, []string{shards, strconv.Itoa(s.Owed), strconv.Itoa(len(s.Warnings))})
}

func statusJSON(s runs.Status) object {
	return object{
		field("source", s.Source),
		field("status", s.Condition),
		field("stale", s.IsStale),
		field("running", s.IsRunning),
		field("problems", s.Problems),
		field("warnings", s.Warnings),
		optionalTime("last_run_at", s.RanAt),
		optionalTime("last_success_at", s.LoadedAt),
		optionalTime("cursor_at", s.NewestAt),
		optional("loaded_within_ms", s.Limits.LoadedWithin.Milliseconds()),
		optional("newest_within_ms", s.Limits.NewestWithin.Milliseconds()),
		optional("shards", s.Shards),
		optional("owed_control_rows", s.Owed),
		field("run_log", s.FromLog),
	}
}

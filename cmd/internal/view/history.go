package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/state"
)

// History prints runs in the order given.
func (c *Console) History(past []state.Run) {
	if c.Mode == JSONDocument {
		described := each.Map(past, func(run state.Run) object { return runJSON(run, nil) })
		c.printDocument("history", field("runs", described))
		return
	}
	if len(past) == 0 {
		c.Printf("The state records no runs. Each \"decant apply\" adds one.\n")
		return
	}
	p := c.page(&c.Out)
	p.table(withoutZeros(Table{
		Header: []string{"Started (UTC)", "Outcome", "Tables", "Shard", "Inserted", "Updated", "Deleted", "Marked", "Versions", "Rejected", "Requests", "Retries", "Time"},
		Right:  []int{3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
		Rows:   each.Map(past, historyRow),
	}, "Shard", "Marked", "Versions"))
	for _, run := range past {
		messages := sourceErrors(run)
		if run.Error != "" {
			messages = append(messages, run.Error)
		}
		p.list(bold, "Errors of "+runName(run), messages)
		warnings := sourceMessages(run, func(source state.SourceRun) []string { return source.Warnings })
		p.list(bold, "Warnings of "+runName(run), slices.Concat(run.Warnings, warnings))
	}
	p.flush()
}

func startedAt(run state.Run) string { return run.StartedAt.UTC().Format(time.DateTime) }

func runName(run state.Run) string {
	name := "the run"
	if shard := shardOf(run); shard != "" {
		name = "shard " + shard
	}
	return fmt.Sprintf("%s at %s (%s)", name, startedAt(run), run.ID)
}

// shardOf is empty unless one of the run's sources was divided.
func shardOf(run state.Run) string { return cmp.Or(each.Map(run.Sources, shardText)...) }

func historyRow(run state.Run) []string {
	var sum providers.Counts
	var rejected, requests, retries int64
	for _, source := range run.Sources {
		requests += source.Requests
		retries += source.Retries
		for _, table := range source.Tables {
			sum = sum.Plus(table.Counts)
			rejected += table.Rejected
		}
	}
	figures := each.Map([]int64{sum.Inserted, sum.Updated, sum.Deleted, sum.Marked, sum.Versions, rejected, requests, retries}, humanize.Comma)
	figures = append(figures, Duration(run.Duration))
	outcome := runOutcome(run, nil)
	if outcome == runs.Running || outcome == runs.Killed { // a load is counted when it ends, and may have committed rows before
		figures = slices.Repeat([]string{blank}, len(figures))
	}
	tables := fmt.Sprintf("+%d ~%d -%d", run.Added, run.Changed, run.Destroyed)
	return append([]string{startedAt(run), string(outcome), tables, cmp.Or(shardOf(run), blank)}, figures...)
}

package view

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/state"
)

// History prints runs in the order given.
func (c *Console) History(runs []state.Run) {
	if c.Mode == JSONDocument {
		c.printDocument(struct {
			envelope
			Runs []runJSON `json:"runs"`
		}{c.envelope("history"), each.Map(runs, newRunJSON)})
		return
	}
	if len(runs) == 0 {
		c.Printf("The state records no runs. Each \"decant apply\" adds one.\n")
		return
	}
	p := c.page(&c.Out)
	p.table(Table{
		Header: []string{"Started (UTC)", "Outcome", "Tables", "Inserted", "Updated", "Deleted", "Rejected", "Requests", "Retries", "Time"},
		Right:  []int{3, 4, 5, 6, 7, 8, 9},
		Rows:   each.Map(runs, historyRow),
	})
	for _, run := range runs {
		messages := sourceErrors(run)
		if run.Error != "" {
			messages = append(messages, run.Error)
		}
		p.list(bold, fmt.Sprintf("Errors of the run at %s (%s)", startedAt(run), run.ID), messages)
	}
	p.flush()
}

func startedAt(run state.Run) string { return run.StartedAt.UTC().Format(time.DateTime) }

func historyRow(run state.Run) []string {
	var inserted, updated, deleted, rejected, requests, retries int64
	for _, source := range run.Sources {
		requests += source.Requests
		retries += source.Retries
		for _, table := range source.Tables {
			inserted += table.Inserted
			updated += table.Updated
			deleted += table.Deleted
			rejected += table.Rejected
		}
	}
	return slices.Concat(
		[]string{startedAt(run), string(runOutcome(run)), fmt.Sprintf("+%d ~%d -%d", run.Added, run.Changed, run.Destroyed)},
		each.Map([]int64{inserted, updated, deleted, rejected, requests, retries}, humanize.Comma),
		[]string{duration(run.Duration)},
	)
}

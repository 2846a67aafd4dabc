package view

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/state"
)

// Run reports how an apply ended, given its error: what it committed, then
// what went wrong.
func (c *Console) Run(run state.Run, destroy bool, err error) {
	failed := err != nil
	if c.Mode == JSONLines {
		c.runErrors(run, err)
		result := newRunJSON(run)
		if failed {
			result.Outcome = word(state.Failed)
		}
		c.printJSON(struct {
			stamp
			runJSON
		}{newStamp("result"), result})
		return
	}

	p := c.page(&c.Out)
	if counts := rowCounts(run); len(counts.Rows) > 0 {
		p.printf("\n")
		p.table(counts)
	}
	p.printf("\n")
	p.flush()
	c.runErrors(run, err)

	verb, tables := "Apply", fmt.Sprintf("Tables: %d added, %d changed, %d destroyed.", run.Added, run.Changed, run.Destroyed)
	if destroy {
		verb, tables = "Destroy", fmt.Sprintf("Tables: %d destroyed.", run.Destroyed)
	}
	if failed {
		p.line(boldRed, verb+" failed. "+tables+loadOutcomes(run))
	} else {
		p.line(boldGreen, verb+" complete! "+tables+loadOutcomes(run))
	}
	p.flush()
}

func (c *Console) runErrors(run state.Run, err error) {
	for _, message := range sourceErrors(run) {
		c.Error(errors.New(message))
	}
	// By itself ErrLoadsFailed adds nothing; joined, it comes with another failure.
	if err != nil && err.Error() != engine.ErrLoadsFailed.Error() {
		c.Error(err)
	}
}

func sourceErrors(run state.Run) []string {
	var messages []string
	for _, source := range run.Sources {
		for _, message := range source.Errors {
			messages = append(messages, source.Address+": "+message)
		}
	}
	return messages
}

// rowCounts gives each table its source's time: they are loaded in one pass.
func rowCounts(run state.Run) Table {
	table := Table{
		Header: []string{"Table", "Mode", "Inserted", "Updated", "Unchanged", "Deleted", "Rejected", "Time"},
		Right:  []int{2, 3, 4, 5, 6, 7},
	}
	for _, source := range run.Sources {
		for _, t := range source.Tables {
			counts := each.Map([]int64{t.Inserted, t.Updated, t.Unchanged, t.Deleted, t.Rejected}, humanize.Comma)
			table.Rows = append(table.Rows, slices.Concat([]string{t.Name.String(), string(t.Mode)}, counts, []string{duration(source.Duration)}))
		}
	}
	return table
}

func loadOutcomes(run state.Run) string {
	counts := map[state.Outcome]int{}
	for _, source := range run.Sources {
		counts[source.Outcome]++
	}
	var parts []string
	for _, outcome := range []state.Outcome{state.Succeeded, state.Failed, state.Skipped} {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], outcome))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " Loads: " + strings.Join(parts, ", ") + "."
}

func runOutcome(run state.Run) state.Outcome {
	unfinished := func(source state.SourceRun) bool { return source.Outcome != state.Succeeded }
	if run.Error != "" || slices.ContainsFunc(run.Sources, unfinished) {
		return state.Failed
	}
	return state.Succeeded
}

package view

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/state"
)

// Run reports how an apply ended, given its error: what it committed, then
// what went wrong.
func (c *Console) Run(run state.Run, destroy bool, err error) {
	if c.Mode == JSONLines {
		c.runErrors(run, err)
		c.printEvent("result", runJSON(run, err)...)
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
	if run.Moved > 0 {
		tables += fmt.Sprintf(" Moves: %d made.", run.Moved)
	}
	if destroy {
		verb, tables = "Destroy", fmt.Sprintf("Tables: %d destroyed.", run.Destroyed)
	}
	if err != nil {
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
	// ErrLoadsFailed alone only repeats the lines above. errors.Is would also hide a failure joined to it.
	if err != nil && err.Error() != engine.ErrLoadsFailed.Error() {
		c.Error(err)
	}
}

func sourceErrors(run state.Run) []string {
	return sourceMessages(run, func(source state.SourceRun) []string { return source.Errors })
}

// sourceMessages begins each message with its source's address.
func sourceMessages(run state.Run, of func(state.SourceRun) []string) []string {
	var messages []string
	for _, source := range run.Sources {
		for _, message := range of(source) {
			messages = append(messages, source.Address+": "+message)
		}
	}
	return messages
}

// rowCounts gives each table its source's time: they are loaded in one pass.
func rowCounts(run state.Run) Table {
	table := Table{
		Header: []string{"Table", "Mode", "Inserted", "Updated", "Unchanged", "Deleted", "Marked", "Versions", "Rejected", "Time"},
		Right:  []int{2, 3, 4, 5, 6, 7, 8, 9},
	}
	for _, source := range run.Sources {
		for _, t := range source.Tables {
			counts := each.Map([]int64{t.Inserted, t.Updated, t.Unchanged, t.Deleted, t.Marked, t.Versions, t.Rejected}, humanize.Comma)
			table.Rows = append(table.Rows, slices.Concat([]string{t.Name.String(), string(t.Mode)}, counts, []string{Duration(source.Duration)}))
		}
	}
	return withoutZeros(table, "Marked", "Versions")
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

func runOutcome(run state.Run, err error) state.Outcome {
	for _, outcome := range []state.Outcome{runs.Running, runs.Killed} {
		if slices.ContainsFunc(run.Sources, func(source state.SourceRun) bool { return source.Outcome == outcome }) {
			return outcome
		}
	}
	unfinished := func(source state.SourceRun) bool { return source.Outcome != state.Succeeded }
	if err != nil || run.Error != "" || slices.ContainsFunc(run.Sources, unfinished) {
		return state.Failed
	}
	return state.Succeeded
}

func runJSON(run state.Run, err error) object {
	return object{
		field("id", run.ID),
		field("started_at", run.StartedAt.UTC()),
		field("duration_ms", run.Duration.Milliseconds()),
		field("outcome", runOutcome(run, err)),
		field("added", run.Added),
		field("changed", run.Changed),
		field("destroyed", run.Destroyed),
		optional("moved", run.Moved),
		field("sources", each.Map(run.Sources, sourceRunJSON)),
		optional("error", run.Error),
		optionalList("warnings", run.Warnings),
	}
}

func sourceRunJSON(source state.SourceRun) object {
	return object{
		field("source", source.Address),
		field("outcome", source.Outcome),
		field("duration_ms", source.Duration.Milliseconds()),
		field("requests", source.Requests),
		field("retries", source.Retries),
		field("tables", each.Map(source.Tables, tableRunJSON)),
		field("errors", source.Errors),
		optionalList("warnings", source.Warnings),
		optional("kind", source.Kind),
		optional("shard", shardText(source)),
	}
}

func shardText(source state.SourceRun) string {
	if source.Shards == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", source.Shard, source.Shards)
}

func tableRunJSON(table state.TableRun) object {
	return append(nameJSON(table.Address, table.Name),
		field("mode", table.Mode),
		field("inserted", table.Inserted),
		field("updated", table.Updated),
		field("unchanged", table.Unchanged),
		field("deleted", table.Deleted),
		optional("marked", table.Marked),
		optional("versions", table.Versions),
		field("rejected", table.Rejected),
	)
}

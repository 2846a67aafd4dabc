package view

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/providers"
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

// blank is a cell that has no value.
const blank = "-"

// withoutZeros drops those of the named columns that hold only zeros and blanks. They, and all after them, are aligned right.
func withoutZeros(table Table, columns ...string) Table {
	for _, name := range columns {
		at := slices.Index(table.Header, name)
		if slices.ContainsFunc(table.Rows, func(row []string) bool { return row[at] != "0" && row[at] != blank }) {
			continue
		}
		without := func(row []string) []string { return slices.Delete(row, at, at+1) }
		table = Table{Header: without(table.Header), Rows: each.Map(table.Rows, without), Right: table.Right[:len(table.Right)-1]}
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

func runJSON(run state.Run, err error) object {
	var moved member
	if run.Moved > 0 {
		moved = field("moved", run.Moved)
	}
	return object{
		field("id", run.ID),
		field("started_at", run.StartedAt.UTC()),
		field("duration_ms", run.Duration.Milliseconds()),
		field("outcome", runOutcome(run, err)),
		field("added", run.Added),
		field("changed", run.Changed),
		field("destroyed", run.Destroyed),
		moved,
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

func optionalList(name string, list []string) member {
	if len(list) == 0 {
		return nil
	}
	return field(name, list)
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

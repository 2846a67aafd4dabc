package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers/schema"
)

// This file words a plan, for the terminal and for Markdown alike.

const (
	driftTitle   = "Changed outside decant since the last apply"
	refusalTitle = "Apply will refuse to lose this data"
)

func refusalWayOut(plan *engine.Plan) string {
	const consent = "To accept the loss, add -allow-destroy."
	if plan.Options.Destroy || len(plan.Options.Replace) > 0 {
		return consent
	}
	if slices.ContainsFunc(plannedTables(plan), func(t plannedTable) bool { return len(address.Modules(t.Address)) > 0 }) {
		return consent + " To keep a renamed table or column, set renamed_from; for one that has another address, add a moved block."
	}
	return consent + " To keep a renamed table or column, set renamed_from."
}

type look struct {
	symbol  string
	colour  style
	meaning string // in the legend
	future  string // "will be ..."
	past    string
}

var looks = map[schema.Action]look{
	schema.Create:  {"+", green, "create", "created", "Created"},
	schema.Update:  {"~", yellow, "update in place", "updated in place", "Updated"},
	schema.Rename:  {"~", yellow, "update in place", "renamed", "Renamed"},
	schema.Drop:    {"-", red, "destroy", "destroyed", "Destroyed"},
	schema.Replace: {"-/+", red, "destroy and create again", "replaced", "Replaced"},
	schema.Forget:  {".", cyan, "forget, and leave in the database", "forgotten, and left in the database", "Forgotten"},
}

type plannedTable struct {
	schema.TableChange
	database string // empty when the plan has only one
	shared   bool   // its address has several tables
}

func plannedTables(plan *engine.Plan) []plannedTable {
	var tables []plannedTable
	uses := map[string]int{}
	for _, db := range plan.Databases {
		tables = slices.Grow(tables, len(db.Tables))
		for _, change := range db.Tables {
			table := plannedTable{TableChange: change}
			if len(plan.Databases) > 1 {
				table.database = address.Database.Named(db.Label).String()
			}
			tables = append(tables, table)
			uses[change.Address]++
		}
	}
	for i, table := range tables {
		tables[i].shared = uses[table.Address] > 1
	}
	return tables
}

func changed(tables []plannedTable) []plannedTable {
	return slices.DeleteFunc(slices.Clone(tables), func(t plannedTable) bool { return t.Action == schema.NoChange })
}

func (t plannedTable) heading() string {
	subject := t.Address
	if address.Database.Matches(t.Address) {
		subject = "decant's own table in " + t.Address
	} else if t.database != "" {
		subject += ", in " + t.database + ","
	}
	return subject + " will be " + looks[t.Action].future
}

// about makes a list item of something said about the table.
func (t plannedTable) about(text string) string {
	if t.shared {
		return fmt.Sprintf("%s (%s): %s", t.Address, t.Name, text)
	}
	return t.Address + ": " + text
}

func aboutEach(tables []plannedTable, texts func(plannedTable) []string) []string {
	var items []string
	for _, table := range tables {
		for _, text := range texts(table) {
			items = append(items, table.about(text))
		}
	}
	return items
}

func drift(tables []plannedTable) []string {
	return aboutEach(tables, func(t plannedTable) []string { return t.Drift })
}

// ErrorsOf lists why a plan cannot be applied.
func ErrorsOf(plan *engine.Plan) []string {
	return append(aboutEach(plannedTables(plan), func(t plannedTable) []string { return t.Errors }), plan.Errors...)
}

// remarks gives section each list of what a plan says besides its changes.
func remarks(plan *engine.Plan, tables []plannedTable, section func(title string, items []string)) {
	var deferred, adopted, leftAlone []string
	for _, db := range plan.Databases {
		for _, table := range db.Deferred {
			deferred = append(deferred, table+": table names (known after apply)")
		}
	}
	for _, table := range tables {
		if table.Adopted && plan.Options.Shard == "" { // a shard often has no state, and never changes a table
			adopted = append(adopted, fmt.Sprintf("%s: %s", table.Address, table.Name))
		}
		if len(table.LeftAlone) > 0 {
			leftAlone = append(leftAlone, table.about(strings.Join(table.LeftAlone, ", ")))
		}
	}
	section("Moving, with their rows and cursors", each.Map(plan.Moves(), func(move engine.Move) string { return move.From + " -> " + move.To }))
	section("Planned during apply, once the control rows are loaded", deferred)
	section("Already in the database, and adopted", adopted)
	section("Not declared, and left alone", leftAlone)
	section("Notes", aboutEach(tables, func(t plannedTable) []string { return t.Notes }))
	section("Not loaded, as they have enabled = false", plan.Disabled)
}

func subject(change schema.Change) string {
	name := change.Name
	if change.Action == schema.Rename {
		name = change.From
	}
	if name == "" {
		return change.Object
	}
	return change.Object + " " + strconv.Quote(name)
}

func detail(change schema.Change) string {
	switch {
	case change.Action == schema.Rename:
		return "-> " + strconv.Quote(change.To)
	case change.From != "" && change.To != "" && change.From != change.To:
		return change.From + " -> " + change.To
	}
	return cmp.Or(change.To, change.From)
}

func hazardText(hazard schema.Hazard) string {
	if hazard.Detail == "" {
		return string(hazard.Risk)
	}
	return string(hazard.Risk) + ": " + hazard.Detail
}

// loadFacts is what a plan says of a load besides its tables.
func loadFacts(load engine.LoadPlan) []string {
	var facts []string
	if len(load.Tables) == 0 {
		facts = append(facts, "an action: it is sent, and loads no table")
	}
	switch {
	case load.HasControl && load.ControlRows < 0:
		facts = append(facts, "for each control row (known after apply)")
	case load.OfControlRows > 0:
		facts = append(facts, fmt.Sprintf("for %s of %s", humanize.Comma(int64(load.ControlRows)), words.Count(load.OfControlRows, "control row")))
	case load.HasControl:
		facts = append(facts, "for "+words.Count(load.ControlRows, "control row"))
	}
	if len(load.After) > 0 {
		facts = append(facts, "after "+strings.Join(load.After, ", "))
	}
	if len(load.Without) > 0 {
		facts = append(facts, "without first loading "+strings.Join(load.Without, ", "))
	}
	facts = slices.Concat(facts, removalFacts(load.Removals), load.Checks)
	for _, stored := range load.AtStake {
		if stored.Rows > 0 {
			facts = append(facts, stakeText(stored, marks(load, stored.Address)))
		}
	}
	return slices.Concat(facts, backfillFacts(load), load.Resume)
}

func stakeText(stored engine.StoredRows, marks bool) string {
	fate := "all are deleted first"
	if marks {
		fate = "those that do not come again are marked"
	} else if stored.InPlace {
		fate = "those that do not come again are deleted"
	}
	if stored.Partitioned {
		fate = "in the control rows' partitions, " + fate
	}
	return fmt.Sprintf("%s has %s at stake: %s", stored.Address, words.Count(stored.Rows, "stored row"), fate)
}

func forgotten(plan *engine.Plan) int {
	return len(slices.DeleteFunc(plannedTables(plan), func(t plannedTable) bool { return t.Action != schema.Forget }))
}

func summary(plan *engine.Plan) string {
	add, change, destroy := plan.Counts()
	counts := fmt.Sprintf("Plan: %d to add, %d to change, %d to destroy", add, change, destroy)
	forget, move := forgotten(plan), len(plan.Moves())
	if move > 0 {
		counts += fmt.Sprintf(", %d to move", move)
	}
	switch {
	case plan.Failed():
		return fmt.Sprintf("This plan cannot be applied: it has %s.", words.Count(len(ErrorsOf(plan)), "error"))
	case forget > 0:
		return fmt.Sprintf("%s, %d to forget.", counts, forget)
	case add+change+destroy+move > 0:
		return counts + "."
	case plan.Options.Destroy:
		return "No changes. There are no tables to destroy."
	}
	which := "The tables"
	if slices.ContainsFunc(plan.Databases, func(db engine.DatabasePlan) bool { return len(db.Deferred) > 0 }) {
		which = "The tables known so far"
	} else if len(plan.Options.Targets) > 0 {
		which = "The targeted tables"
	} else if len(plan.Options.Tags)+len(plan.Options.Exclude) > 0 || plan.Options.LoadOnly && len(plan.Disabled) > 0 {
		which = "The selected tables"
	}
	match := "No changes. " + which + " match the configuration"
	if len(plan.Loads) > 0 {
		return match + "; apply will run " + words.Count(len(plan.Loads), "load") + "."
	}
	if plan.Options.RetryFailed {
		return match + ". Nothing is left to retry."
	}
	if plan.Options.Shard != "" {
		return "Shard " + plan.Options.Shard + " has nothing to load: no selected source has control rows, and each falls to another shard."
	}
	return match + "."
}

package view

import (
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/schema"
)

// planJSON reports the plan's warnings too.
func (c *Console) planJSON(plan *engine.Plan) object {
	c.warnings.Add(int64(len(plan.Warnings)))
	add, change, destroy := plan.Counts()
	counts := object{field("add", add), field("change", change), field("destroy", destroy), field("forget", forgotten(plan)), optional("move", len(plan.Moves()))}
	return object{
		field("applicable", !plan.Failed() && len(plan.Refusals()) == 0),
		field("summary", counts),
		field("databases", each.Map(plan.Databases, databaseJSON)),
		field("loads", each.Map(plan.Loads, loadJSON)),
		optionalList("disabled", plan.Disabled),
		field("warnings", plan.Warnings),
		field("errors", ErrorsOf(plan)),
		field("refusals", plan.Refusals()),
	}
}

func databaseJSON(db engine.DatabasePlan) object {
	moves := each.Map(db.Moves, func(move engine.Move) object { return object{field("from", move.From), field("to", move.To)} })
	return object{
		field("label", db.Label),
		field("provider", word(db.Provider)),
		field("tables", each.Map(db.Tables, tableChangeJSON)),
		field("deferred", db.Deferred),
		optionalList("moves", moves),
		field("sql", db.Script),
		optional("setup_sql", db.Setup),
	}
}

// nameJSON begins every object that is about one table.
func nameJSON(address string, name schema.Name) object {
	return object{field("address", address), field("schema", name.Schema), field("name", name.Table)}
}

func tableChangeJSON(table schema.TableChange) object {
	return append(nameJSON(table.Address, table.Name),
		field("action", table.Action),
		field("changes", each.Map(table.Changes, changeJSON)),
		field("hazards", each.Map(table.Hazards, hazardJSON)),
		field("adopted", table.Adopted),
		field("drift", table.Drift),
		field("left_alone", table.LeftAlone),
		field("notes", table.Notes),
		field("errors", table.Errors),
	)
}

func changeJSON(change schema.Change) object {
	return object{
		field("action", change.Action),
		field("object", word(change.Object)),
		field("name", change.Name),
		optional("from", change.From),
		optional("to", change.To),
		field("hazards", each.Map(change.Hazards, hazardJSON)),
	}
}

var riskWords = map[schema.Risk]word{
	schema.LosesData:     "loses_data",
	schema.RewritesTable: "rewrites_table",
	schema.BreaksReaders: "breaks_readers",
}

func hazardJSON(hazard schema.Hazard) object {
	return object{field("risk", riskWords[hazard.Risk]), field("detail", hazard.Detail)}
}

func loadJSON(load engine.LoadPlan) object {
	var controlRows *int // null without a control, and when known after apply
	if load.HasControl && load.ControlRows >= 0 {
		controlRows = &load.ControlRows
	}
	storedRows := map[string]member{} // only in a full refresh
	for _, stored := range load.AtStake {
		storedRows[stored.Address] = field("stored_rows", stored.Rows)
	}
	tables := each.Map(load.Tables, func(t engine.TableLoad) object {
		return object{field("address", t.Address), field("mode", t.Mode), storedRows[t.Address]}
	})
	return append(object{
		field("source", load.Source),
		field("summary", load.Summary),
		field("has_control", load.HasControl),
		field("control_rows", controlRows),
		field("tables", tables),
		field("after", load.After),
		optionalList("without", load.Without),
		field("resume", load.Resume),
		field("may_remove", each.Map(load.Removals, removalJSON)),
		field("checks", load.Checks),
	}, backfillJSON(load)...)
}

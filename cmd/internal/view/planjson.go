package view

import (
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/schema"
)

type planJSON struct {
	Applicable bool           `json:"applicable"`
	Summary    summaryJSON    `json:"summary"`
	Databases  []databaseJSON `json:"databases"`
	Loads      []loadJSON     `json:"loads"`
	Warnings   []string       `json:"warnings"`
	Errors     []string       `json:"errors"`
	Refusals   []string       `json:"refusals"`
}

type summaryJSON struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	Forget  int `json:"forget"`
}

type databaseJSON struct {
	Label    string            `json:"label"`
	Provider word              `json:"provider"`
	Tables   []tableChangeJSON `json:"tables"`
	Deferred []string          `json:"deferred"`
	SQL      string            `json:"sql"`
}

type nameJSON struct {
	Address string `json:"address"`
	Schema  string `json:"schema"`
	Name    string `json:"name"`
}

func newNameJSON(address string, name schema.Name) nameJSON {
	return nameJSON{address, name.Schema, name.Table}
}

type tableChangeJSON struct {
	nameJSON
	Action    word         `json:"action"`
	Changes   []changeJSON `json:"changes"`
	Hazards   []hazardJSON `json:"hazards"`
	Adopted   bool         `json:"adopted"`
	Drift     []string     `json:"drift"`
	LeftAlone []string     `json:"left_alone"`
	Notes     []string     `json:"notes"`
	Errors    []string     `json:"errors"`
}

type changeJSON struct {
	Action  word         `json:"action"`
	Object  word         `json:"object"`
	Name    string       `json:"name"`
	From    string       `json:"from,omitzero"`
	To      string       `json:"to,omitzero"`
	Hazards []hazardJSON `json:"hazards"`
}

type hazardJSON struct {
	Risk   word   `json:"risk"`
	Detail string `json:"detail"`
}

var riskWords = map[schema.Risk]word{
	schema.LosesData:     "loses_data",
	schema.RewritesTable: "rewrites_table",
	schema.BreaksReaders: "breaks_readers",
}

type loadJSON struct {
	Source      string          `json:"source"`
	Summary     string          `json:"summary"`
	HasControl  bool            `json:"has_control"`
	ControlRows *int            `json:"control_rows"` // null without a control, and when known after apply
	Tables      []tableLoadJSON `json:"tables"`
	After       []string        `json:"after"`
	Resume      []string        `json:"resume"`
}

type tableLoadJSON struct {
	Address string `json:"address"`
	Mode    word   `json:"mode"`
	// StoredRows is there only in a full refresh.
	StoredRows *int64 `json:"stored_rows,omitzero"`
}

func newPlanJSON(plan *engine.Plan) planJSON {
	add, change, destroy := plan.Counts()
	return planJSON{
		Applicable: !plan.Failed() && len(plan.Refusals()) == 0,
		Summary:    summaryJSON{add, change, destroy, forgotten(plan)},
		Databases: each.Map(plan.Databases, func(db engine.DatabasePlan) databaseJSON {
			return databaseJSON{db.Label, word(db.Provider), each.Map(db.Tables, newTableChangeJSON), db.Deferred, db.Script}
		}),
		Loads:    each.Map(plan.Loads, newLoadJSON),
		Warnings: plan.Warnings,
		Errors:   planErrors(plan),
		Refusals: plan.Refusals(),
	}
}

func newTableChangeJSON(table schema.TableChange) tableChangeJSON {
	return tableChangeJSON{
		nameJSON: newNameJSON(table.Address, table.Name),
		Action:   word(table.Action),
		Changes: each.Map(table.Changes, func(c schema.Change) changeJSON {
			return changeJSON{word(c.Action), word(c.Object), c.Name, c.From, c.To, each.Map(c.Hazards, newHazardJSON)}
		}),
		Hazards:   each.Map(table.Hazards, newHazardJSON),
		Adopted:   table.Adopted,
		Drift:     table.Drift,
		LeftAlone: table.LeftAlone,
		Notes:     table.Notes,
		Errors:    table.Errors,
	}
}

func newHazardJSON(hazard schema.Hazard) hazardJSON {
	return hazardJSON{riskWords[hazard.Risk], hazard.Detail}
}

func newLoadJSON(load engine.LoadPlan) loadJSON {
	storedRows := map[string]*int64{}
	for _, stored := range load.AtStake {
		storedRows[stored.Address] = &stored.Rows
	}
	encoded := loadJSON{
		Source:     load.Source,
		Summary:    load.Summary,
		HasControl: load.HasControl,
		Tables: each.Map(load.Tables, func(t engine.TableLoad) tableLoadJSON {
			return tableLoadJSON{t.Address, word(t.Mode), storedRows[t.Address]}
		}),
		After:  load.After,
		Resume: load.Resume,
	}
	if load.HasControl && load.ControlRows >= 0 {
		encoded.ControlRows = &load.ControlRows
	}
	return encoded
}

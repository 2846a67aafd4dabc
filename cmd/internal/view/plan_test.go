package view

import (
	"fmt"
	"testing"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

func stage(table string) schema.Name { return schema.Name{Schema: "stage", Table: table} }

func onePlan(tables ...schema.TableChange) *engine.Plan {
	return &engine.Plan{Databases: []engine.DatabasePlan{{Label: "dw", Provider: "sqlserver", Tables: tables}}}
}

// fullPlan has one of everything that a plan can say, but errors.
func fullPlan() *engine.Plan {
	plan := onePlan(
		schema.TableChange{Address: "table.items", Name: stage("items"), Action: schema.Create, Changes: []schema.Change{
			{Action: schema.Create, Object: "column", Name: "id", To: "BIGINT NOT NULL"},
			{Action: schema.Create, Object: "column", Name: "名前", To: "NVARCHAR(255)"},
			{Action: schema.Create, Object: "key", To: "(id)"},
		}},
		schema.TableChange{
			Address: "table.orders", Name: stage("orders"), Action: schema.Update,
			Changes: []schema.Change{
				{Action: schema.Rename, Object: "column", Name: "city", From: "town", To: "city", Hazards: []schema.Hazard{{Risk: schema.BreaksReaders}}},
				{Action: schema.Update, Object: "column", Name: "id", From: "INT", To: "BIGINT", Hazards: []schema.Hazard{{Risk: schema.RewritesTable, Detail: "18,204 rows"}}},
				{Action: schema.Drop, Object: "column", Name: "note", From: "NVARCHAR(50)", Hazards: []schema.Hazard{{Risk: schema.LosesData, Detail: "drops 12 values"}, {Risk: schema.BreaksReaders}}},
				{Action: schema.Replace, Object: "index", Name: "ix_dba", From: "(id)", To: "(id)"},
			},
			Drift:     []string{`column "total" was dropped`},
			LeftAlone: []string{`column "audit"`, `index "ix_dba"`},
			Notes:     []string{"renamed_from of column \"town\" can go after this apply"},
		},
		schema.TableChange{Address: "table.old", Name: stage("old"), Action: schema.Drop, Hazards: []schema.Hazard{{Risk: schema.LosesData, Detail: "drops 3 rows"}}},
		schema.TableChange{Address: "table.manual", Name: stage("manual"), Action: schema.Forget},
		schema.TableChange{Address: "table.shops", Name: stage("shops"), Action: schema.NoChange, Adopted: true},
	)
	plan.Databases[0].Deferred = []string{"table.per_shop"}
	plan.Databases[0].Script = "ALTER TABLE [stage].[orders] DROP COLUMN [note];\nGO\n"
	plan.Warnings = []string{"-target leaves out source.refunds"}
	plan.Loads = []engine.LoadPlan{
		{
			Source: "source.orders", Summary: "GET https://shop.example/${each.shop}/orders", HasControl: true, ControlRows: 500,
			Tables: []engine.TableLoad{{Address: "table.orders", Mode: providers.Merge}, {Address: "table.items", Mode: providers.Merge}},
		},
		{Source: "source.ack", Summary: "POST https://shop.example/ack", HasControl: true, ControlRows: -1, After: []string{"source.orders"}},
	}
	plan.Loads[0].Resume = []string{"some control rows are new and others are gone"}
	for shop := range 10 {
		plan.Loads[0].Resume = append(plan.Loads[0].Resume, fmt.Sprintf("shop=%d resumes at 2026-01-01", shop))
	}
	plan.Loads[0].Resume = append(plan.Loads[0].Resume, "and 490 more control rows")
	return plan
}

func failedPlan() *engine.Plan {
	plan := onePlan(schema.TableChange{
		Address: "table.orders", Name: stage("orders"), Action: schema.Update,
		Changes: []schema.Change{{Action: schema.Update, Object: "column", Name: "city", From: "NVARCHAR(255)", To: "NVARCHAR(7)"}},
		Errors:  []string{"13 rows are longer than 7"},
	})
	plan.Databases[0].Script = "ALTER TABLE half_of_it;\n"
	plan.Errors = []string{"-load-only, but 1 table needs changes"}
	plan.Loads = fullPlan().Loads
	return plan
}

func twoDatabases() *engine.Plan {
	plan := onePlan(
		schema.TableChange{Address: "table.sales", Name: stage("sales_a"), Action: schema.Replace, Drift: []string{"the key was dropped"}},
		schema.TableChange{Address: "table.sales", Name: stage("sales_b"), Action: schema.NoChange},
	)
	plan.Databases[0].Script = "DROP TABLE a;"
	plan.Databases = append(plan.Databases, engine.DatabasePlan{Label: "local", Provider: "sqlite", Script: "CREATE TABLE b (x);\n",
		Tables: []schema.TableChange{{Address: "table.b", Name: schema.Name{Table: "b"}, Action: schema.Create}}})
	return plan
}

func TestPlan(t *testing.T) {
	markup := onePlan(schema.TableChange{Address: "table.a_b_c", Name: stage("x|y<img src=x>"), Action: schema.Create, Changes: []schema.Change{
		{Action: schema.Create, Object: "column", Name: "@team #1 [a](https://b.example) `c` *d* www.e.example &lt;", To: "INT"},
	}, Notes: []string{"first\n# second"}})
	loadsOnly := onePlan()
	loadsOnly.Loads = fullPlan().Loads[1:]
	inColour := func(c *Console, plan *engine.Plan) {
		c.Out.Colour = true
		c.Plan(plan)
	}

	for golden, test := range map[string]struct {
		plan  *engine.Plan
		mode  Mode
		print func(*Console, *engine.Plan)
	}{
		"plan.txt":           {fullPlan(), Human, (*Console).Plan},
		"plan.json":          {fullPlan(), JSONDocument, (*Console).Plan},
		"plan.md":            {fullPlan(), Human, (*Console).PlanMarkdown},
		"plan.sql":           {fullPlan(), Human, (*Console).PlanSQL},
		"plan-failed.txt":    {failedPlan(), Human, (*Console).Plan},
		"plan-failed.md":     {failedPlan(), Human, (*Console).PlanMarkdown},
		"plan-failed.sql":    {failedPlan(), Human, (*Console).PlanSQL},
		"plan-databases.txt": {twoDatabases(), Human, inColour},
		"plan-databases.sql": {twoDatabases(), Human, (*Console).PlanSQL},
		"plan-markup.md":     {markup, Human, (*Console).PlanMarkdown},
		"plan-loads.txt":     {loadsOnly, Human, (*Console).Plan},
	} {
		t.Run(golden, func(t *testing.T) {
			s := newScreen(test.mode)
			test.print(s.Console, test.plan)
			s.golden(t, golden)
		})
	}
}

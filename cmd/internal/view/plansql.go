package view

import (
	"fmt"
	"strings"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/providers/schema"
)

// PlanSQL prints only the DDL on standard output, and none for a failed plan.
func (c *Console) PlanSQL(plan *engine.Plan) {
	c.planProblems(plan)
	if plan.Failed() {
		return
	}
	for _, refusal := range plan.Refusals() {
		c.Warningf("the script loses data: %s", refusal)
	}
	var scripts []string
	for _, db := range plan.Databases {
		for _, table := range db.Deferred {
			c.Warningf("%s", leftOut(table))
		}
		if db.Setup+db.Script == "" {
			continue
		}
		var remarks []string
		if len(plan.Databases) > 1 {
			remarks = append(remarks, address.Database.Named(db.Label).String())
		}
		script := c.comments(append(remarks, scriptRemarks(db)...))
		if db.Setup != "" {
			script += c.comments([]string{"decant keeps its own records in the tables that begin with _decant_. Its login needs SELECT, INSERT, UPDATE and DELETE there too."}) + db.Setup
		}
		scripts = append(scripts, strings.TrimRight(script+db.Script, "\n")+"\n")
	}
	if len(scripts) == 0 {
		return
	}
	var warnings []string
	for _, warning := range plan.Warnings {
		warnings = append(warnings, "Warning: "+warning)
	}
	script := c.comments(warnings) + strings.Join(scripts, "\n")
	if c.Safe(script) != script {
		c.Warningf("a name in the script is masked or escaped, because it holds a sensitive value or a control character; correct it before running the script")
	}
	c.Printf("%s", script)
}

func leftOut(table string) string {
	return "the script leaves out " + table + ", whose names are known after apply"
}

// scriptRemarks is what whoever runs a script should know, without having seen the plan.
func scriptRemarks(db engine.DatabasePlan) (remarks []string) {
	warn := func(about string, hazards []schema.Hazard) {
		for _, hazard := range hazards {
			remarks = append(remarks, fmt.Sprintf("Warning: %s: %s", about, hazardText(hazard)))
		}
	}
	for _, table := range db.Tables {
		warn(table.Name.String(), table.Hazards)
		for _, change := range table.Changes {
			warn(table.Name.String()+", "+subject(change), change.Hazards)
		}
		for _, note := range table.Notes {
			if table.Action != schema.NoChange {
				remarks = append(remarks, fmt.Sprintf("Note: %s: %s", table.Name, note))
			}
		}
	}
	for _, table := range db.Deferred {
		remarks = append(remarks, "Warning: "+leftOut(table))
	}
	return remarks
}

// comments keeps each text on its line, and keeps sqlcmd from reading a variable in it.
func (c *Console) comments(texts []string) (lines string) {
	for _, text := range texts {
		lines += "-- " + strings.ReplaceAll(c.Inline(text), "$(", "$ (") + "\n"
	}
	return lines
}

package view

import (
	"errors"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/schema"
)

// Plan prints a plan in the console's mode.
func (c *Console) Plan(plan *engine.Plan) {
	switch c.Mode {
	case JSONDocument:
		c.printDocument("plan", c.planJSON(plan)...)
	case JSONLines:
		c.printEvent("plan", c.planJSON(plan)...)
	default:
		p := c.page(&c.Out)
		p.plan(plan)
		p.flush()
		c.planProblems(plan)
	}
}

func (c *Console) planProblems(plan *engine.Plan) {
	for _, warning := range plan.Warnings {
		c.Warningf("%s", warning)
	}
	c.PlanErrors(plan)
}

// PlanErrors prints why a plan cannot be applied.
func (c *Console) PlanErrors(plan *engine.Plan) {
	for _, message := range ErrorsOf(plan) {
		c.Error(errors.New(message))
	}
}

func (p *page) plan(plan *engine.Plan) {
	tables := plannedTables(plan)
	p.list(boldYellow, driftTitle, drift(tables))
	p.legend(changed(tables))
	for _, table := range changed(tables) {
		p.tableChange(table)
	}
	remarks(plan, tables, func(title string, items []string) { p.list(bold, title, items) })
	p.list(boldRed, refusalTitle, plan.Refusals())
	if len(plan.Refusals()) > 0 {
		p.indented("  ", refusalWayOut(plan))
	}
	if plan.Failed() {
		p.heading(boldRed, summary(plan))
		return
	}
	p.loads(plan.Loads, plan.Options.Shard)
	p.heading(bold, summary(plan))
}

// legend explains the symbols that the plan uses.
func (p *page) legend(tables []plannedTable) {
	used := map[string]bool{}
	for _, table := range tables {
		used[looks[table.Action].symbol] = true
		for _, change := range table.Changes {
			used[looks[change.Action].symbol] = true
		}
	}
	if len(used) == 0 {
		return
	}
	p.heading(bold, "decant will make these changes:")
	for _, action := range []schema.Action{schema.Create, schema.Update, schema.Drop, schema.Replace, schema.Forget} {
		if look := looks[action]; used[look.symbol] {
			p.symbol("", action)
			p.line(plain, look.meaning)
		}
	}
}

func (p *page) symbol(indent string, action schema.Action) {
	p.printf("%s%*s", indent, 3-len(looks[action].symbol), "")
	p.styled(looks[action].colour, looks[action].symbol)
	p.printf(" ")
}

func (p *page) tableChange(table plannedTable) {
	p.heading(bold, "  # "+p.console.Inline(table.heading()))
	p.symbol("", table.Action)
	p.printf("table %q", table.Name)
	if len(table.Changes) == 0 {
		p.hazards(table.Hazards)
		return
	}
	p.printf(" {")
	p.hazards(table.Hazards)

	subjects := each.Map(table.Changes, func(change schema.Change) string { return p.console.Inline(subject(change)) })
	width := slices.Max(each.Map(subjects, ansi.StringWidth))
	for i, change := range table.Changes {
		p.symbol("    ", change.Action)
		p.printf("%s", subjects[i])
		if detail := detail(change); detail != "" {
			p.printf("%s %s", padding(subjects[i], width), p.console.Inline(detail))
		}
		p.hazards(change.Hazards)
	}
	p.line(plain, "    }")
}

// hazards ends a change's line. The first stands beside it, the others below that.
func (p *page) hazards(hazards []schema.Hazard) {
	text := p.text.String()
	column := ansi.StringWidth(text[strings.LastIndexByte(text, '\n')+1:])
	for i, hazard := range hazards {
		if i > 0 {
			p.printf("\n%*s", column, "")
		}
		colour := yellow
		if hazard.Risk == schema.LosesData {
			colour = boldRed
		}
		p.printf("  ")
		p.styled(colour, "# "+p.console.Inline(hazardText(hazard)))
	}
	p.printf("\n")
}

func (p *page) loads(loads []engine.LoadPlan, shard string) {
	if len(loads) == 0 {
		return
	}
	title := "decant will run these loads"
	if shard != "" {
		title += ", as shard " + shard
	}
	p.heading(bold, title+":")
	for _, load := range loads {
		p.gap()
		p.styled(cyan, " <= ")
		p.styled(bold, load.Source)
		p.line(plain, "  "+p.console.Inline(load.Summary))
		for _, table := range load.Tables {
			p.printf("      into %s (%s)\n", table.Address, table.Mode)
		}
		for _, fact := range loadFacts(load) {
			p.indented("      ", fact)
		}
	}
}

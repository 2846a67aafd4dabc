package view

import (
	"fmt"
	"strings"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/schema"
)

// PlanMarkdown prints a plan as a pull-request comment. Its errors and
// warnings also go to standard error, for the job's log.
func (c *Console) PlanMarkdown(plan *engine.Plan) {
	m := markdown{c.page(&c.Out)}
	tables := plannedTables(plan)

	m.printf("### decant plan\n\n**%s**\n", summary(plan))
	m.section("Errors", ErrorsOf(plan))
	m.section(refusalTitle, plan.Refusals())
	if len(plan.Refusals()) > 0 {
		m.printf("\n%s\n", refusalWayOut(plan))
	}
	m.section("Warnings", plan.Warnings)
	m.section(driftTitle, drift(tables))
	for _, table := range changed(tables) {
		m.changes(table)
	}
	remarks(plan, tables, m.section)
	if !plan.Failed() && len(plan.Loads) > 0 {
		m.loadTable(plan.Loads)
	}
	m.flush()
	c.planProblems(plan)
}

type markdown struct{ *page }

// markdownEscapes turns markup, HTML and table separators into text. A
// zero-width space keeps a name from mentioning a person or linking anywhere.
var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"&", "&amp;", "<", "&lt;", ">", "&gt;",
	"@", "@&#8203;", "#", `\#&#8203;`, "://", ":&#8203;//", "www.", "www&#8203;.",
)

func (m markdown) escaped(text string) string {
	lines := strings.Split(m.console.Safe(text), "\n")
	return strings.Join(each.Map(lines, markdownEscapes.Replace), "<br>")
}

func (m markdown) section(title string, items []string) {
	if len(items) == 0 {
		return
	}
	m.printf("\n#### %s\n\n", title)
	for _, item := range items {
		m.printf("- %s\n", m.escaped(item))
	}
}

func (m markdown) changes(table plannedTable) {
	m.printf("\n#### %s\n\n", m.escaped(table.heading()))
	m.printf("| | Object | Definition | Hazards |\n|---|---|---|---|\n")
	m.change(schema.Change{Action: table.Action, Object: "table", Name: table.Name.String(), Hazards: table.Hazards})
	for _, change := range table.Changes {
		m.change(change)
	}
}

func (m markdown) change(change schema.Change) {
	hazards := each.Map(change.Hazards, func(hazard schema.Hazard) string {
		if hazard.Risk == schema.LosesData {
			return "**" + m.escaped(hazardText(hazard)) + "**"
		}
		return m.escaped(hazardText(hazard))
	})
	m.row("`"+looks[change.Action].symbol+"`", m.escaped(subject(change)), m.escaped(detail(change)), strings.Join(hazards, "<br>"))
}

func (m markdown) loadTable(loads []engine.LoadPlan) {
	m.printf("\n#### Loads\n\n| Source | Reads | Into | Details |\n|---|---|---|---|\n")
	for _, load := range loads {
		into := each.Map(load.Tables, func(t engine.TableLoad) string { return fmt.Sprintf("%s (%s)", t.Address, t.Mode) })
		m.row(each.Map([]string{load.Source, load.Summary, strings.Join(into, "\n"), strings.Join(loadFacts(load), "\n")}, m.escaped)...)
	}
}

func (m markdown) row(cells ...string) { m.printf("| %s |\n", strings.Join(cells, " | ")) }

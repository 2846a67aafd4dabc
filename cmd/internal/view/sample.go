package view

import (
	"fmt"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/words"
)

// mostNewColumns keeps a table that takes few of many fields from burying the plan.
const mostNewColumns = 30

// SampledPlan prints a plan, followed by what the first responses say of it.
func (c *Console) SampledPlan(plan *engine.Plan, samples []engine.Sample) {
	c.countDrift(samples)
	if c.Mode == JSONDocument {
		c.printDocument("plan", append(c.planJSON(plan), field("samples", each.Map(samples, sampleJSON)))...)
		return
	}
	c.Plan(plan)
	p := c.page(&c.Out)
	for _, sample := range samples {
		p.printf("\n")
		p.line(bold, "Sample of "+sample.Source+":")
		p.items(c.findings(sample))
		for _, added := range sample.New {
			p.printf("  %s\n", newColumnsTitle(added))
			p.indented("    ", columnBlocks(added))
		}
	}
	p.flush()
}

// SamplesMarkdown follows PlanMarkdown with what the first responses say of the plan.
func (c *Console) SamplesMarkdown(samples []engine.Sample) {
	c.countDrift(samples)
	m := markdown{c.page(&c.Out)}
	for _, sample := range samples {
		m.section("Sample of "+m.escaped(sample.Source), c.findings(sample))
		for _, added := range sample.New {
			// No line of a block begins with a backtick, so none can end the fence.
			m.printf("\n%s\n\n```hcl\n%s```\n", m.escaped(newColumnsTitle(added)), columnBlocks(added))
		}
	}
	m.flush()
}

// countDrift counts as warnings what a load would fail at or warn of.
func (c *Console) countDrift(samples []engine.Sample) {
	for _, s := range samples {
		c.warnings.Add(int64(len(s.Missing) + len(s.Misfits)))
		if s.Error != "" {
			c.warnings.Add(1)
		}
	}
}

func (c *Console) findings(s engine.Sample) []string {
	switch {
	case s.Skipped != "":
		return []string{"Skipped: " + s.Skipped}
	case s.Error != "":
		return []string{"Failed: " + s.Error}
	case s.Records == 0:
		return []string{"The first response has no records to compare."}
	}
	findings := []string{fmt.Sprintf("%s from %s", words.Count(s.Records, "record"), s.Origin)}
	for _, missing := range s.Missing {
		finding := fmt.Sprintf("%s, column %q: no record has %s.", missing.Table, missing.Column, missing.Path)
		if missing.Column == "" {
			finding = fmt.Sprintf("%s, rows: no record has %s.", missing.Table, missing.Path)
		} else if missing.Column == fmt.Sprintf("field(%q)", missing.Path) {
			finding = fmt.Sprintf("%s, %s: no record has %s.", missing.Table, missing.Column, missing.Path)
		}
		if missing.Nearest != "" {
			finding += " The nearest is " + c.Inline(missing.Nearest) + "."
		}
		findings = append(findings, finding)
	}
	findings = append(findings, each.Map(s.Misfits, misfitText)...)
	if len(findings) == 1 && len(s.New) == 0 {
		findings = append(findings, "Every path matches, every value fits, and there are no other fields.")
	}
	return findings
}

func misfitText(m engine.Misfit) string {
	if m.Rule != "" {
		return fmt.Sprintf("%s, %s: %s would fail. Record %d: %s", m.Table, m.Rule, words.Count(m.Count, "row"), m.Record, m.Reason)
	}
	return fmt.Sprintf("%s, column %q: %s would not fit. Record %d has %q: %s",
		m.Table, m.Column, words.Count(m.Count, "value"), m.Record, m.Value, m.Reason)
}

func newColumnsTitle(added engine.NewColumns) string {
	return fmt.Sprintf("%s has no column for %s. To add:", added.Table, words.Count(len(added.Columns), "field"))
}

func columnBlocks(added engine.NewColumns) string {
	shown := added.Columns[:min(len(added.Columns), mostNewColumns)]
	blocks := strings.Join(each.Map(shown, config.DraftColumn.HCL), "")
	if left := len(added.Columns) - len(shown); left > 0 {
		blocks += fmt.Sprintf("# and %d more, which -json lists\n", left)
	}
	return blocks
}

func sampleJSON(s engine.Sample) object {
	status := word("sampled")
	if s.Skipped != "" {
		status = "skipped"
	} else if s.Error != "" {
		status = "failed"
	}
	var newFields []object
	for _, added := range s.New {
		for _, column := range added.Columns {
			newFields = append(newFields, object{
				field("table", added.Table),
				field("column", column.Name),
				field("type", word(column.Type.String())),
				field("hcl", column.HCL()),
			})
		}
	}
	missing := each.Map(s.Missing, func(m engine.MissingPath) object {
		return object{field("table", m.Table), optional("column", m.Column), field("path", m.Path), optional("nearest", m.Nearest)}
	})
	return object{
		field("source", s.Source),
		field("status", status),
		optional("reason", s.Skipped+s.Error),
		optional("request", s.Origin),
		field("records", s.Records),
		field("missing_paths", missing),
		field("bad_values", each.Map(s.Misfits, misfitJSON)),
		field("new_fields", newFields),
	}
}

func misfitJSON(m engine.Misfit) object {
	return object{
		field("table", m.Table),
		field("column", m.Column),
		field("count", m.Count),
		field("record", m.Record),
		field("value", m.Value),
		field("reason", m.Reason),
		optional("rule", m.Rule),
	}
}

// PreviewNotes follows a preview's rows, on standard error.
func (c *Console) PreviewNotes(preview *engine.Preview) {
	if preview.More {
		c.Notef("The first response has more rows than these %d; -limit=0 shows all.\n", len(preview.Rows))
	}
	if preview.LeftOut > 0 {
		c.Notef("where left out %s.\n", words.Count(preview.LeftOut, "row"))
	}
	if len(preview.Unmatched) > 0 {
		c.Warningf("no record has the path of %s; decant plan -sample names the nearest fields", strings.Join(preview.Unmatched, ", "))
	}
	for _, misfit := range preview.Misfits {
		c.Warningf("%s", misfitText(misfit))
	}
}

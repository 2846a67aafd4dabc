package view

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/state"
)

const (
	controls = "\x1b\a\r\x00\x7f\u009b\u202e\u2028"
	hostile  = "a" + controls + planted + "\xff|z"
)

func printRows(rows Rows, header []string, values ...[]schema.Raw) error {
	err := rows.Header(header)
	for _, row := range values {
		err = errors.Join(err, rows.Row(row))
	}
	rows.Close()
	return err
}

func text(value string) schema.Raw   { return schema.Raw{Kind: schema.Text, Text: value} }
func number(value string) schema.Raw { return schema.Raw{Kind: schema.Number, Text: value} }

func TestNoViewPrintsASecretOrAControlCharacter(t *testing.T) {
	name, list := schema.Name{Schema: hostile, Table: hostile}, []string{hostile}
	hazards := []schema.Hazard{{Risk: schema.LosesData, Detail: hostile}}
	table := schema.TableChange{
		Address: hostile, Name: name, Action: schema.Update, Hazards: hazards, Adopted: true, Drift: list, LeftAlone: list, Notes: list,
		Changes: []schema.Change{{Action: schema.Update, Object: "column", Name: hostile, From: hostile, To: hostile + "2", Hazards: hazards}},
	}
	plan := onePlan(table)
	plan.Databases[0].Script, plan.Warnings = hostile, list
	plan.Loads = []engine.LoadPlan{{Source: hostile, Summary: hostile, Resume: list}}
	run := state.Run{Error: hostile, Sources: []state.SourceRun{{Address: hostile, Errors: list, Tables: []state.TableRun{{Name: name}}}}}
	rows := func(printer func(*Console) Rows) func(*Console) {
		return func(c *Console) {
			if err := printRows(printer(c), list, []schema.Raw{text(hostile)}, []schema.Raw{text(strings.Repeat("x", 95) + planted)}); err != nil {
				t.Error(err)
			}
		}
	}
	all, human := []Mode{Human, JSONDocument, JSONLines}, []Mode{Human}

	for view, test := range map[string]struct {
		modes []Mode
		print func(*Console)
	}{
		"plan":     {all, func(c *Console) { c.Plan(plan) }},
		"markdown": {human, func(c *Console) { c.PlanMarkdown(plan) }},
		"sql":      {human, func(c *Console) { c.PlanSQL(plan) }},
		"error":    {all, func(c *Console) { c.Error(errors.New(hostile)) }},
		"trace":    {human, func(c *Console) { c.Trace(hostile) }},
		"diagnostic": {all, func(c *Console) {
			c.Diagnostics([]config.Diagnostic{{Summary: hostile, Detail: hostile, File: hostile, Line: 1, Column: 14, Width: 2, Snippet: hostile}})
		}},
		"apply": {[]Mode{Human, JSONLines}, func(c *Console) {
			apply := c.StartApply()
			apply.Notify(engine.Altered{Table: table})
			apply.Notify(engine.Warning{Message: hostile})
			apply.Stop()
			c.Run(run, false, errors.New(hostile))
		}},
		"history": {all[:2], func(c *Console) { c.History([]state.Run{run}) }},
		"state": {all[:2], func(c *Console) {
			c.State(state.State{Databases: []*state.Database{{
				Tables:  []state.Table{{Definition: schema.Table{Name: name, Columns: []schema.Column{{Name: hostile}}, Key: list}}},
				Cursors: map[providers.Stream]map[string]string{{}: {"": hostile}},
			}}})
		}},
		"table rows": {human, rows((*Console).TableRows)},
		"csv rows":   {human, rows((*Console).CSVRows)},
		"json rows":  {all[1:2], rows((*Console).JSONRows)},
	} {
		for _, mode := range test.modes {
			s := newScreen(mode)
			test.print(s.Console)
			if err := s.Close(); err != nil {
				t.Fatal(err)
			}
			printed := s.out.String() + s.err.String()
			if strings.ContainsAny(printed, controls) || strings.Contains(printed, "\xff") || strings.Contains(printed, planted[:2]) || !strings.Contains(printed, "(sensitive)") {
				t.Errorf("%s in mode %d printed %q", view, mode, printed)
			}
			for decoder := json.NewDecoder(strings.NewReader(printed)); mode != Human; {
				if err := decoder.Decode(new(json.RawMessage)); err != nil {
					if !errors.Is(err, io.EOF) {
						t.Errorf("%s in mode %d is not JSON: %v", view, mode, err)
					}
					break
				}
			}
		}
	}
}

func TestASecretCannotRenameAJSONFieldOrSeverity(t *testing.T) {
	s := newScreen(JSONLines)
	s.Secrets.Add("error")
	s.Secrets.Add("summary")
	s.Error(errors.New("an error"))
	if want := `"severity":"error","summary":"an (sensitive)"}`; !strings.Contains(s.out.String(), want) {
		t.Errorf("got %s", s.out.String())
	}
}

func TestRows(t *testing.T) {
	for golden, printer := range map[string]func(*Console) Rows{
		"rows.txt": (*Console).TableRows, "rows.csv": (*Console).CSVRows, "rows.json": (*Console).JSONRows,
	} {
		s := newScreen(Human)
		err := printRows(printer(s.Console), []string{"id", "=name", "id"},
			[]schema.Raw{number("9007199254740993"), text("서울, \"x\"\nline"), {Kind: schema.Bool, Text: "true"}},
			[]schema.Raw{number("-1.50"), text("=1+1"), {Kind: schema.Null}},
			[]schema.Raw{{Kind: schema.Null}, text(" @SUM(A1)"), text("-2+3")},
			[]schema.Raw{number("NaN"), text("\t+1"), text(strings.Repeat("long ", 25))},
		)
		if err := errors.Join(err, printRows(printer(s.Console), []string{"none"})); err != nil {
			t.Fatal(err)
		}
		s.golden(t, golden)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestAFailedWriteIsReported(t *testing.T) {
	s := newScreen(Human)
	s.Out.Writer = fullDisk{}
	if err := s.CSVRows().Header([]string{strings.Repeat("x", 1<<20)}); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("Header returned %v", err)
	}
	if err := s.Close(); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("Close returned %v", err)
	}
}

func TestValidation(t *testing.T) {
	diagnostics := []config.Diagnostic{
		{Summary: "Unknown type", Detail: `Did you mean "INT"?`, File: "main.hcl", Line: 12, Column: 23, Width: 5, Block: `table "orders"`, Snippet: "\tcolumn \"名前\" { type = \"ITN\" }"},
		{Summary: "Missing brace", File: "main.hcl", Line: 1000, Column: 4, Snippet: "a {"},
		{Summary: "Far along", File: "long.hcl", Line: 1, Column: 301, Width: 4, Snippet: strings.Repeat("a", 300) + "HERE" + strings.Repeat("z", 300)},
		{Warning: true, Summary: "Unused variable"},
	}
	for golden, mode := range map[string]Mode{"validation.txt": Human, "validation.json": JSONDocument} {
		s := newScreen(mode)
		s.Validation(diagnostics)
		s.golden(t, golden)
	}
}

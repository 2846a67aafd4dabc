package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"
	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/report"
	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/runs"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/state"
)

func (a *app) reportCommand() *cli.Command {
	return &cli.Command{
		Name:  "report",
		Usage: "Write a page of what needs attention, with charts of past loads",
		Description: "Writes one HTML file that works offline: failed and stale sources, rows and durations over time, warnings, the order of loads, " +
			"and the tables. It reads the run log, or without one the state, and calls no API. A failed source does not change its exit code.",
		UsageText: "decant report\ndecant report -out=site/hourly.html -tag=hourly -days=7",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "Write the page to `FILE`", Value: "report.html"},
			&cli.IntFlag{Name: "days", Usage: "Chart the last `N` days", Value: 30, Validator: func(n int) error {
				if n < 1 || n > report.MaxDays {
					return fmt.Errorf("it must be from 1 to %d", report.MaxDays)
				}
				return nil
			}},
		}, selectionFlags(), a.variableFlags()),
		Action: a.writeReport,
	}
}

func (a *app) writeReport(ctx context.Context, cmd *cli.Command) error {
	out := cmd.String("out")
	if extension := strings.ToLower(filepath.Ext(out)); extension != ".html" && extension != ".htm" {
		return usageError(cmd, "-out=%s must end in .html, so that a browser opens it and no other file is overwritten.", out)
	}
	if folder, err := os.Stat(filepath.Dir(out)); err != nil || !folder.IsDir() {
		return fmt.Errorf("-out=%s: there is no folder %s. Create it first", out, filepath.Dir(out))
	}
	opts, err := planOptions(cmd)
	if err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	cfg, err := a.loadConfig(config.Options{})
	if err != nil {
		return err
	}
	r := &report.Report{Console: a.console, Title: filepath.Base(dir), Version: version(), Days: cmd.Int("days")}
	err = a.withEngine(cfg, func(e *engine.Engine) error { return a.gatherReport(ctx, e, opts, r) })
	if err = errors.Join(err, context.Cause(ctx)); err != nil {
		return err
	}
	var page bytes.Buffer
	if err := r.Write(&page); err != nil {
		return err
	}
	if err := atomic.WriteFile(out, &page); err != nil {
		return fmt.Errorf("-out=%s: %w", out, err)
	}
	if r.Failure != nil {
		a.console.Printf("Wrote %s, which has only this error.\n", out)
		return r.Failure
	}
	a.console.Printf("Wrote %s. %s.\n", out, runs.Summary(r.Statuses))
	for _, concern := range r.Concerns {
		a.console.Warningf("%s", concern)
	}
	return nil
}

// gatherReport makes a page even of a database that is down, since yesterday's would say that all is well.
func (a *app) gatherReport(ctx context.Context, e *engine.Engine, opts engine.Options, r *report.Report) (err error) {
	e.Notify = func(event engine.Event) {
		a.console.Warn(event)
		if warning, ok := event.(engine.Warning); ok {
			r.Notes = append(r.Notes, warning.Message)
		}
	}
	r.Statuses, err = e.Status(ctx, opts)
	now := time.Now()
	r.Past = report.NewPast(now)
	if errors.As(err, new(runs.UnreadableError)) {
		r.Failure = err
		return nil
	}
	if err != nil {
		return err
	}
	declared := map[string]*config.Source{}
	for _, source := range e.Config.Sources {
		declared[source.Address()] = source
	}
	for _, status := range r.Statuses {
		r.Sources = append(r.Sources, declared[status.Source])
	}
	r.IsPartial = len(r.Sources) < len(e.Config.Sources)
	if failure := failureOfNoSource(e.State.Runs, r.Statuses); failure != "" {
		r.Concerns = append(r.Concerns, failure)
	}
	e.PastLoads(ctx, r.Sources, now.Add(-time.Duration(r.Days)*24*time.Hour), r.Past.Add)

	tables, plan, err := e.Inventory(ctx, opts)
	switch {
	case errors.As(err, new(*config.MissingError)): // the rest needs fewer variables, and matters more
		e.Notify(engine.Warning{Message: "the tables are not listed: " + err.Error()})
	case err != nil:
		r.Concerns = append(r.Concerns, "the tables cannot be read: "+err.Error())
	default:
		r.Tables, r.Notes = tables, append(r.Notes, planNotes(plan)...)
		for _, message := range view.ErrorsOf(plan) {
			r.Concerns = append(r.Concerns, "the next apply will fail: "+message)
		}
	}
	return nil
}

// failureOfNoSource tells of the last run's own error, as from a change to a table, unless a source's problem does.
func failureOfNoSource(past []state.Run, statuses []runs.Status) string {
	if len(past) == 0 || past[len(past)-1].Error == "" {
		return ""
	}
	last := past[len(past)-1]
	for _, status := range statuses {
		if strings.Contains(strings.Join(status.Problems, "\n"), last.Error) {
			return ""
		}
	}
	return fmt.Sprintf("the run that began at %s UTC failed: %s", last.StartedAt.UTC().Format(time.DateTime), last.Error)
}

// planNotes say how the listed tables differ from those in the database.
func planNotes(plan *engine.Plan) (notes []string) {
	if add, change, destroy := plan.Counts(); add+change+destroy > 0 {
		notes = append(notes, fmt.Sprintf(`Changes to %s are pending, which "decant plan" shows. This page lists the tables as "decant apply" will leave them.`,
			words.Count(add+change+destroy, "table")))
	}
	for _, db := range plan.Databases {
		for _, table := range db.Deferred {
			notes = append(notes, table+" is not listed: control rows name its tables, and they cannot be read yet.")
		}
	}
	return notes
}

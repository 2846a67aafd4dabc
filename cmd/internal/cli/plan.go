package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
)

func (a *app) planCommand() *cli.Command {
	return &cli.Command{
		Name:  "plan",
		Usage: "Show how the tables would change, and what would load",
		Description: "Compares the configuration with the live tables, and asks their rows what each change risks. " +
			"It writes nothing and takes no lock, so a read-only login is enough. Without -sample it calls no API.",
		UsageText: `decant plan
decant plan -out=decant.plan        # then: decant apply decant.plan
decant plan -markdown > comment.md  # for a pull request
decant plan -sql > changes.sql      # for a DBA
decant plan -sample                 # has the API changed?`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "Save the plan to `FILE`, for apply"},
			&cli.BoolFlag{Name: "detailed-exitcode", Usage: "Exit 2 when tables would change; loads do not count"},
			&cli.BoolFlag{Name: "sample", Usage: "Fetch each source's first page, by GET only, and compare it with the columns"},
		}, a.planFormatFlags(), planningFlags(), a.runFlags()),
		Action: a.plan,
	}
}

func (a *app) planFormatFlags() []cli.Flag {
	return []cli.Flag{
		a.jsonFlag(view.JSONDocument, "Print JSON"),
		&cli.BoolFlag{Name: "markdown", Usage: "Print the plan as Markdown"},
		&cli.BoolFlag{Name: "sql", Usage: "Print only the plan's DDL script"},
	}
}

func (a *app) plan(ctx context.Context, cmd *cli.Command) error {
	sampleConflict := cmp.Or(atMostOne(cmd, "sample", "sql"), atMostOne(cmd, "sample", "destroy"))
	if err := errors.Join(atMostOne(cmd, "json", "markdown", "sql"), sampleConflict); err != nil {
		return err
	}
	if cmd.IsSet("out") && cmd.String("out") == "" {
		return usageError(cmd, "-out needs a file name.")
	}
	opts, err := planOptions(cmd)
	if err != nil {
		return err
	}
	if err := a.useShardState(cmd, opts.Shard); err != nil {
		return err
	}
	cfg, err := a.loadConfig(config.Options{})
	if err != nil {
		return err
	}
	var plan *engine.Plan
	err = a.withEngine(cfg, func(e *engine.Engine) error {
		plan, err = e.Plan(ctx, opts)
		if err != nil {
			return err
		}
		return a.presentPlan(ctx, cmd, e, plan)
	})
	switch {
	case err != nil:
		return err
	case plan.Failed():
		return errReported
	case cmd.Bool("detailed-exitcode") && changesTables(plan):
		return a.failOnWarning(cmd, errChanges)
	}
	return a.failOnWarning(cmd, nil)
}

// presentPlan saves before it prints, so that a failure to save is in the JSON
// document. The samples hold an API's data, and are never saved.
func (a *app) presentPlan(ctx context.Context, cmd *cli.Command, e *engine.Engine, plan *engine.Plan) (err error) {
	var samples []engine.Sample
	if cmd.Bool("sample") {
		samples, err = e.Sample(ctx, plan)
		if err != nil {
			return err
		}
	}
	out := cmd.String("out")
	save := out != "" && !plan.Failed()
	if save {
		if err := plan.Save(out); err != nil {
			return err
		}
	}
	a.printPlan(cmd, plan, samples)
	if save && len(given(cmd, "json", "markdown", "sql")) == 0 {
		a.console.Printf("\nSaved the plan to %s. To apply exactly this plan, run:\n  decant apply %q\n", out, out)
	}
	return nil
}

func (a *app) printPlan(cmd *cli.Command, plan *engine.Plan, samples []engine.Sample) {
	switch {
	case cmd.Bool("markdown"):
		a.console.PlanMarkdown(plan)
		a.console.SamplesMarkdown(samples)
	case cmd.Bool("sql"):
		a.console.PlanSQL(plan)
	case cmd.Bool("sample"):
		a.console.SampledPlan(plan, samples)
	default:
		a.console.Plan(plan)
	}
}

func changesTables(plan *engine.Plan) bool {
	add, change, destroy := plan.Counts()
	return add+change+destroy+len(plan.Moves()) > 0
}

package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/state"
)

func (a *app) applyCommand() *cli.Command {
	return &cli.Command{
		Name:      "apply",
		ArgsUsage: "[PLAN]",
		Usage:     "Change the tables and load them",
		Description: "Plans, asks for approval, alters the tables and runs the loads. A load that fails or is interrupted leaves the old rows. " +
			"A saved PLAN is applied without asking, unless it has become stale; sensitive variables are not saved, so give them again.",
		UsageText: `decant apply
decant apply decant.plan
decant apply -auto-approve -load-only -tag=hourly  # on a schedule
decant apply -auto-approve -load-only -shard=0/4
decant apply -target=source.orders -backfill
decant apply -target=source.orders -from=2026-03-01 -to=2026-04-01`,
		Flags:  slices.Concat(a.approvalFlags(), planningFlags(), a.runFlags()),
		Action: a.apply,
	}
}

func (a *app) destroyCommand() *cli.Command {
	return &cli.Command{
		Name:  "destroy",
		Usage: "Drop the tables that decant manages",
		Description: "Drops the tables in the state, and no others. A table that holds rows needs -allow-destroy, " +
			"and one with prevent_destroy is never dropped.",
		UsageText: `decant plan -destroy  # only look
decant destroy -allow-destroy
decant destroy -allow-destroy -target=table.orders`,
		Flags:  slices.Concat(a.approvalFlags(), selectionFlags(), a.runFlags()),
		Action: a.apply,
	}
}

func (a *app) approvalFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "auto-approve", Usage: "Do not ask. It never implies -allow-destroy"},
		a.jsonFlag(view.JSONLines, "Print one JSON object a line; never asks"),
	}
}

func (a *app) apply(ctx context.Context, cmd *cli.Command) (err error) {
	// A reader that leaves, as in "decant apply | head", must not kill a load.
	signal.Ignore(syscall.SIGPIPE)
	defer func() { err = a.failOnWarning(cmd, err) }()

	opts, err := planOptions(cmd)
	if err != nil {
		return err
	}
	var plan *engine.Plan
	var saved map[string]string
	if cmd.Args().Present() {
		plan, err = savedPlan(cmd)
		if err != nil {
			return err
		}
		saved, opts.Shard = plan.Inputs, plan.Options.Shard
	}
	if err := a.useShardState(cmd, opts.Shard); err != nil {
		return err
	}
	cfg, err := a.loadConfig(config.Options{Saved: saved})
	if err != nil {
		return err
	}

	file, err := a.lockState(ctx, cmd)
	if err != nil {
		return err
	}
	defer a.closeAfter(&err, file.Close)
	e := a.newEngine(cfg, file)
	defer a.closeAfter(&err, e.Close)

	settings := engine.ApplyOptions{Parallelism: cmd.Int("parallelism"), LockTimeout: cmd.Duration("lock-timeout")}
	settings.Remind = plan != nil && a.console.Mode != view.JSONLines
	review := func(plan *engine.Plan) error {
		a.console.Plan(plan)
		return a.approve(ctx, cmd, plan)
	}
	switch {
	case plan == nil && cmd.Bool("auto-approve"):
		return a.run(ctx, e, opts, func() (*state.Run, error) { return e.PlanAndApply(ctx, opts, settings, review) })
	case plan == nil:
		plan, err = e.Plan(ctx, opts)
		if err != nil {
			return err
		}
		if err := cfg.Demand(signInsOf(plan, cfg)); err != nil { // rather than after the user has said yes
			return err
		}
		if err := review(plan); err != nil {
			return err
		}
	case a.console.Mode == view.JSONLines:
		a.console.Plan(plan)
	case cmd.Bool("fail-on-warning"): // a saved plan is not shown again, but its warnings count
		for _, warning := range plan.Warnings {
			a.console.Warningf("%s", warning)
		}
	}
	return a.run(ctx, e, plan.Options, func() (*state.Run, error) { return e.Apply(ctx, plan, settings) })
}

func signInsOf(plan *engine.Plan, cfg *config.Config) (use config.Use) {
	loads := map[string]bool{}
	for _, load := range plan.Loads {
		loads[load.Source] = true
	}
	use.SignIns = slices.DeleteFunc(slices.Clone(cfg.Sources), func(source *config.Source) bool { return !loads[source.Address()] })
	return use
}

// closeAfter reports a failure to close beside the command's own result.
func (a *app) closeAfter(result *error, closer func() error) {
	if err := closer(); err != nil {
		a.console.Error(err)
		if *result == nil {
			*result = errReported
		}
	}
}

func savedPlan(cmd *cli.Command) (*engine.Plan, error) {
	if flags := givenOf(cmd, planningFlags()); len(flags) > 0 {
		return nil, usageError(cmd, "%s cannot change a saved plan. Give it to \"decant plan -out\" instead.", flags[0])
	}
	path := cmd.Args().First()
	plan, err := engine.ReadPlan(path)
	if errors.Is(err, os.ErrNotExist) && isAddress(path) {
		return nil, usageError(cmd, "there is no saved plan %s. To choose a table or source, use -target=%s.", path, address.Argument(address.Typed(path)))
	}
	if err != nil {
		return nil, err
	}
	plan.Options.AllowDestroy = plan.Options.AllowDestroy || cmd.Bool("allow-destroy")
	plan.Options.AllowDelete = append(plan.Options.AllowDelete, cmd.StringSlice("allow-delete")...)
	return plan, nil
}

// approve returns no error when a plan that has just been shown may be applied.
func (a *app) approve(ctx context.Context, cmd *cli.Command, plan *engine.Plan) error {
	if plan.Failed() {
		return errReported
	}
	if refusals := plan.Refusals(); len(refusals) > 0 {
		return errors.New("nothing was changed: this plan loses data, which needs -allow-destroy\n" + strings.Join(refusals, "\n"))
	}
	if cmd.Bool("auto-approve") || !changesTables(plan) && len(plan.Loads) == 0 {
		return nil
	}
	if obstacle := cannotAsk(cmd); obstacle != "" {
		return errors.New("nothing was changed: this plan needs approval, and " + obstacle + "\nAdd -auto-approve, or apply a plan saved with \"decant plan -out\".")
	}
	question := "Do you want to apply this plan?"
	if plan.Options.Destroy {
		question = "Do you really want to drop these tables? There is no undo."
	}
	return a.confirm(ctx, question)
}

func cannotAsk(cmd *cli.Command) string {
	switch {
	case cmd.Bool("json"):
		return "-json never asks"
	case !cmd.Bool("input"):
		return "-input=false forbids asking"
	case !isTerminal(os.Stdin):
		return "there is no terminal to ask in"
	}
	return ""
}

func (a *app) run(ctx context.Context, e *engine.Engine, opts engine.Options, apply func() (*state.Run, error)) error {
	progress := a.console.StartApply()
	defer progress.Stop()
	e.Notify = progress.Notify
	run, err := apply()
	progress.Stop()
	if run == nil {
		return err
	}
	a.console.Run(*run, opts.Destroy, explain(ctx, err))
	if err != nil {
		return errReported
	}
	return nil
}

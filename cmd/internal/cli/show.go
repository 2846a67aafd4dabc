package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/state"
)

func (a *app) showCommand() *cli.Command {
	return &cli.Command{
		Name:        "show",
		ArgsUsage:   "[PLAN]",
		Usage:       "Show a saved plan, the state, or the tables for dbt",
		Description: "Only -dbt needs the configuration and its databases, which it reads as plan does.",
		UsageText:   "decant show\ndecant show decant.plan\ndecant show -markdown decant.plan > comment.md\ndecant show -dbt > models/sources.yml",
		Flags:       append(a.planFormatFlags(), a.dbtFlags()...),
		Action:      a.show,
	}
}

func (a *app) show(ctx context.Context, cmd *cli.Command) error {
	if err := atMostOne(cmd, "json", "markdown", "sql", "dbt"); err != nil {
		return err
	}
	if cmd.Bool("dbt") {
		return a.showDBT(ctx, cmd)
	}
	if flags := givenOf(cmd, a.dbtFlags()); len(flags) > 0 {
		return usageError(cmd, "%s needs -dbt.", flags[0])
	}
	if cmd.Args().Present() {
		plan, err := engine.ReadPlan(cmd.Args().First())
		if err != nil {
			return err
		}
		a.printPlan(cmd, plan, nil)
		return nil
	}
	if flags := given(cmd, "markdown", "sql"); len(flags) > 0 {
		return usageError(cmd, "%s needs a saved plan to show.", flags[0])
	}
	file, err := state.Read(a.statePath)
	if err != nil {
		return err
	}
	a.console.State(file.State)
	return nil
}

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
		Usage:       "Show a saved plan, or the state",
		Description: "It needs no configuration and no database.",
		UsageText:   "decant show\ndecant show decant.plan\ndecant show -markdown decant.plan > comment.md",
		Flags:       a.planFormatFlags(),
		Action:      a.show,
	}
}

func (a *app) show(_ context.Context, cmd *cli.Command) error {
	if err := atMostOne(cmd, "json", "markdown", "sql"); err != nil {
		return err
	}
	if cmd.Args().Present() {
		plan, err := engine.ReadPlan(cmd.Args().First())
		if err != nil {
			return err
		}
		a.printPlan(cmd, plan)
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

package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/view"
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
	if err := errors.Join(expectArguments(cmd, 0, 1), atMostOne(cmd, "json", "markdown", "sql")); err != nil {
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

func (a *app) historyCommand() *cli.Command {
	return &cli.Command{
		Name:        "history",
		Usage:       "List recent runs, with their rows, requests and errors",
		Description: "Reads the runs in the state, newest first. JSON has each source and table.",
		UsageText:   "decant history\ndecant history -limit=1 -json",
		Flags: []cli.Flag{
			&cli.UintFlag{Name: "limit", Usage: "List at most `N` runs; 0 is all", Value: 20},
			a.jsonFlag(view.JSONDocument, "Print JSON"),
		},
		Action: func(_ context.Context, cmd *cli.Command) error {
			if err := expectArguments(cmd, 0, 0); err != nil {
				return err
			}
			file, err := state.Read(a.statePath)
			if err != nil {
				return err
			}
			runs := file.Runs
			slices.Reverse(runs)
			if limit := cmd.Uint("limit"); limit > 0 {
				runs = runs[:min(limit, uint(len(runs)))]
			}
			a.console.History(runs)
			return nil
		},
	}
}

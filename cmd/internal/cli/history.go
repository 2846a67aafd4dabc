package cli

import (
	"context"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/state"
)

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

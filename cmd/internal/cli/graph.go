package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/config"
)

func (a *app) graphCommand() *cli.Command {
	return &cli.Command{
		Name:        "graph",
		Usage:       "Draw sources, tables and their order as a Mermaid flowchart",
		Description: "GitHub shows it in a code block marked mermaid. Like validate, it needs no secrets.",
		UsageText:   "decant graph > loads.mmd",
		Flags:       a.variableFlags(),
		Action: func(_ context.Context, cmd *cli.Command) error {
			cfg, err := a.loadConfig(config.Options{ValidateOnly: true})
			if err != nil {
				return err
			}
			a.console.Graph(cfg)
			return nil
		},
	}
}

package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/config"
)

func (a *app) validateCommand() *cli.Command {
	return &cli.Command{
		Name:        "validate",
		Usage:       "Check the configuration",
		Description: "Reports every mistake at once. It needs no network, no database and no secrets.",
		UsageText:   "decant validate\ndecant validate -var-file=prod.vars.hcl -json",
		Flags:       append(a.variableFlags(), a.jsonFlag(view.JSONDocument, "Print the result as JSON")),
		Action: func(_ context.Context, cmd *cli.Command) error {
			cfg, diagnostics := a.readConfig(config.Options{ValidateOnly: true})
			a.console.Validation(diagnostics)
			if cfg == nil {
				return errReported
			}
			return nil
		},
	}
}

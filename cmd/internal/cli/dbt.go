package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/dbt"
	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
)

// dbtFlags are -dbt, and the flags of show that need it.
func (a *app) dbtFlags() []cli.Flag {
	flag := &cli.BoolFlag{Name: "dbt", Usage: "Print the configuration's tables as a sources.yml for dbt"}
	return slices.Concat([]cli.Flag{flag}, selectionFlags(), a.variableFlags())
}

// showDBT asks the databases, as only they know their default schemas, adopted types and control rows.
func (a *app) showDBT(ctx context.Context, cmd *cli.Command) error {
	if cmd.Args().Present() {
		return usageError(cmd, "-dbt describes the configuration, and takes no saved plan. It prints the file: decant show -dbt > sources.yml")
	}
	cfg, err := a.loadConfig(config.Options{})
	if err != nil {
		return err
	}
	opts, err := planOptions(cmd)
	if err != nil {
		return err
	}
	return a.withEngine(cfg, func(e *engine.Engine) error {
		tables, plan, err := e.Inventory(ctx, opts)
		if err != nil {
			return err
		}
		if plan.Failed() {
			a.console.PlanErrors(plan)
			return errReported
		}
		a.warnOfUnapplied(plan)
		if len(tables) == 0 {
			return errors.New("there is no table to describe")
		}
		content, err := dbt.Writer{Secrets: a.secrets, WithLabels: len(cfg.Databases) > 1}.Sources(tables)
		if err != nil {
			return err
		}
		a.console.Printf("# Written by decant show -dbt. Edit the table blocks, not this file.\n%s", content)
		return nil
	})
}

func (a *app) warnOfUnapplied(plan *engine.Plan) {
	if add, change, _ := plan.Counts(); add+change > 0 {
		a.console.Warningf("the tables have changes pending, and are described as decant apply will leave them.")
	}
	for _, db := range plan.Databases {
		for _, table := range db.Deferred {
			a.console.Warningf("%s is left out: control rows name its tables, and they cannot be read yet. Run decant apply first.", table)
		}
	}
}

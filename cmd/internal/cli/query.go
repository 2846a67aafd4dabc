package cli

import (
	"context"
	"math"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/providers/schema"
)

func (a *app) queryCommand() *cli.Command {
	return &cli.Command{
		Name:        "query",
		ArgsUsage:   "table.NAME | source.NAME | SELECT",
		Usage:       "Show a table's rows, a source's control rows, or a SELECT",
		Description: "It cannot write. The table layout cuts long values; JSON has them whole and exact.",
		UsageText: `decant query table.orders
decant query source.orders
decant query "SELECT status, COUNT(*) AS n FROM orders GROUP BY status"
decant query -csv -limit=0 table.orders > orders.csv`,
		Flags:  a.rowFlags(&cli.StringFlag{Name: "database", Usage: "Run the SELECT on the database `NAME`, when there are several"}),
		Action: a.printingRows(a.query),
	}
}

// rowFlags are the flags of a command that prints rows, with the one that is its own.
func (a *app) rowFlags(own cli.Flag) []cli.Flag {
	return append([]cli.Flag{
		&cli.UintFlag{Name: "limit", Usage: "Show at most `N` rows; 0 is all", Value: 100},
		own,
		&cli.BoolFlag{Name: "csv", Usage: "Print CSV"},
		&cli.BoolFlag{Name: "json", Usage: "Print a JSON array of objects"},
	}, a.variableFlags()...)
}

// printingRows gives an action the configuration, and the layout that rowFlags chose.
func (a *app) printingRows(action func(context.Context, *cli.Command, *config.Config, view.Rows) error) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		if err := atMostOne(cmd, "csv", "json"); err != nil {
			return err
		}
		cfg, err := a.loadConfig(config.Options{AllowNoTables: true})
		if err != nil {
			return err
		}
		rows := a.console.TableRows()
		if cmd.Bool("csv") {
			rows = a.console.CSVRows()
		} else if cmd.Bool("json") {
			rows = a.console.JSONRows()
		}
		return action(ctx, cmd, cfg, rows)
	}
}

func (a *app) query(ctx context.Context, cmd *cli.Command, cfg *config.Config, rows view.Rows) error {
	// One row past the limit tells whether there are more.
	limit, fetch, count := int(min(cmd.Uint("limit"), math.MaxInt32-1)), 0, 0
	if limit > 0 {
		fetch = limit + 1
	}
	row := func(values []schema.Raw) error {
		count++
		if count == fetch {
			return nil
		}
		return rows.Row(values)
	}
	header := func(columns []string) error {
		a.secrets.ForgetGuesses()
		return rows.Header(columns)
	}
	return a.withEngine(cfg, func(e *engine.Engine) error {
		if err := e.Query(ctx, cmd.Args().First(), cmd.String("database"), fetch, header, row); err != nil {
			return err
		}
		rows.Close()
		if limit > 0 && count > limit {
			a.console.Notef("There are more rows than these %d; -limit=0 shows all.\n", limit)
		}
		return nil
	})
}

package cli

import (
	"context"
	"errors"
	"fmt"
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

func (a *app) previewCommand() *cli.Command {
	return &cli.Command{
		Name:      "preview",
		ArgsUsage: "table.NAME",
		Usage:     "Show a table's typed rows from the first response",
		Description: "It sends the source's first request as a first run would, runs no hook and stores nothing. " +
			"It needs a database only for a control query or a SQL source. Records with a value that does not fit are left out, with a warning.",
		UsageText: `decant preview table.orders
decant preview -json -limit=5 table.order_items`,
		Flags:  a.rowFlags(allowSendFlag()),
		Action: a.printingRows(a.preview),
	}
}

func allowSendFlag() cli.Flag {
	return &cli.BoolFlag{Name: "allow-send", Usage: "Send the source's POST, or run its job"}
}

func withSendAdvice(err error) error {
	if errors.Is(err, engine.ErrMayChangeAPI) {
		return fmt.Errorf("%w. If it does neither, add -allow-send", err)
	}
	return err
}

func (a *app) preview(ctx context.Context, cmd *cli.Command, cfg *config.Config, rows view.Rows) error {
	e := a.newEngine(cfg, nil)
	preview, err := e.Preview(ctx, cmd.Args().First(), int(min(cmd.Uint("limit"), math.MaxInt32)), cmd.Bool("allow-send"))
	if err := errors.Join(withSendAdvice(err), e.Close()); err != nil {
		return err
	}
	a.secrets.ForgetGuesses()
	if err := rows.Header(preview.Columns); err != nil {
		return err
	}
	for _, row := range preview.Rows {
		if err := rows.Row(row); err != nil {
			return err
		}
	}
	rows.Close()
	a.console.PreviewNotes(preview)
	return nil
}

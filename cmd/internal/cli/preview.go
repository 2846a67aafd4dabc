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
)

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

func allowSendFlag() cli.Flag {
	return &cli.BoolFlag{Name: "allow-send", Usage: "Send the source's POST, or run its job"}
}

func withSendAdvice(err error) error {
	if errors.Is(err, engine.ErrMayChangeAPI) {
		return fmt.Errorf("%w. If it does neither, add -allow-send", err)
	}
	return err
}

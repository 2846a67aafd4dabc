package cli

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/runs"
)

func (a *app) statusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "Say which sources have failed or are stale",
		Description: "Prints a line for each source, and exits with 2 if one is past a limit of its freshness block, or its last load did not succeed. " +
			"It reads the run log, or without one the state, and calls no API.",
		UsageText: "decant status\ndecant status -tag=hourly -json",
		Flags:     slices.Concat([]cli.Flag{a.jsonFlag(view.JSONDocument, "Print JSON")}, selectionFlags(), a.variableFlags()),
		Action:    a.status,
	}
}

func (a *app) status(ctx context.Context, cmd *cli.Command) error {
	opts, err := planOptions(cmd)
	if err != nil {
		return err
	}
	cfg, err := a.loadConfig(config.Options{})
	if err != nil {
		return err
	}
	var statuses []runs.Status
	err = a.withEngine(cfg, func(e *engine.Engine) error {
		statuses, err = e.Status(ctx, opts)
		return err
	})
	if err != nil {
		return err
	}
	a.console.Status(statuses, time.Now())
	if slices.ContainsFunc(statuses, func(s runs.Status) bool { return s.Condition.NeedsAttention() }) {
		return errUnwell
	}
	return nil
}

func (a *app) historyCommand() *cli.Command {
	return &cli.Command{
		Name:        "history",
		Usage:       "List recent runs, with their rows, requests, errors and warnings",
		Description: "Reads the runs in the run log and the state, newest first. JSON has each source and table.",
		UsageText:   "decant history\ndecant history -limit=1 -json",
		Flags: slices.Concat([]cli.Flag{
			&cli.UintFlag{Name: "limit", Usage: "List at most `N` runs; 0 is all", Value: 20},
			a.jsonFlag(view.JSONDocument, "Print JSON"),
		}, a.variableFlags()),
		Action: a.history,
	}
}

// history needs the configuration only to find a run log, so it does without one that has mistakes.
func (a *app) history(ctx context.Context, cmd *cli.Command) error {
	cfg, diagnostics := a.readConfig(config.Options{OnDemand: true})
	if cfg == nil && (len(a.variables) > 0 || slices.ContainsFunc(diagnostics, func(d config.Diagnostic) bool { return d.File != "" })) {
		a.console.Warningf("these are only the runs in the state file, since the configuration has mistakes. \"decant validate\" shows them")
	}
	return a.withEngine(cfg, func(e *engine.Engine) error {
		a.console.History(e.History(ctx, int(min(cmd.Uint("limit"), math.MaxInt32)), time.Time{}))
		return context.Cause(ctx)
	})
}

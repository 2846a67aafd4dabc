package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/engine"
)

// planningFlags decide what is in a plan, so they cannot be given with a saved one.
func planningFlags() []cli.Flag {
	return append(selectionFlags(),
		&cli.StringSliceFlag{Name: "replace", Usage: "Drop `table.NAME` and create it again. Repeatable"},
		&cli.BoolFlag{Name: "schema-only", Usage: "Change the tables, and load nothing"},
		&cli.BoolFlag{Name: "load-only", Usage: "Only load; fail if the tables need changes"},
		&cli.BoolFlag{Name: "retry-failed", Usage: "Load only the sources and control rows that failed or were not reached when they last ran"},
		shardFlag(),
		&cli.BoolFlag{Name: "backfill", Usage: "Read the targeted sources again from their start, and empty nothing"},
		&cli.StringFlag{Name: "from", Usage: "Backfill from `VALUE`, a date, time or number, and leave the cursor alone"},
		&cli.StringFlag{Name: "to", Usage: "Backfill up to just before `VALUE`"},
		&cli.BoolFlag{Name: "accept-changes", Usage: "Keep the stored rows and cursors, though they were read with other settings"},
		&cli.BoolFlag{Name: "full-refresh", Usage: "Read the targeted sources from their start, and remove the stored rows that do not come again"},
		&cli.BoolFlag{Name: "destroy", Usage: "Drop the tables that decant manages"},
	)
}

func selectionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "target", Usage: "Keep to `ADDRESS`: table.NAME, source.NAME or module.NAME. Repeatable"},
		&cli.StringSliceFlag{Name: "tag", Usage: "Keep to the sources that have `TAG`. Repeatable"},
		&cli.StringSliceFlag{Name: "exclude", Usage: "Leave out `ADDRESS`, even if others depend on it. Repeatable"},
		&cli.BoolFlag{Name: "no-deps", Usage: "Do not add the sources that the chosen ones depend on"},
	}
}

// runFlags are shared by plan, apply and destroy, so that a pipeline can give
// all three the same list.
func (a *app) runFlags() []cli.Flag {
	return slices.Concat(a.variableFlags(), []cli.Flag{
		&cli.BoolFlag{Name: "allow-destroy", Usage: "Accept changes that lose data"},
		&cli.StringSliceFlag{Name: "allow-delete", Usage: "Lift min_rows and max_deleted of `table.NAME` for this run. Repeatable"},
		&cli.BoolFlag{Name: "fail-on-warning", Usage: "Exit 1 after any warning but a retry's. It undoes nothing"},
		&cli.IntFlag{Name: "parallelism", Usage: "Load up to `N` sources side by side", Value: 10, Validator: func(n int) error {
			if n < 1 {
				return errors.New("it must be at least 1")
			}
			return nil
		}},
		lockTimeoutFlag(),
		&cli.BoolFlag{Name: "input", Usage: "Fail rather than ask", Value: true},
	})
}

func lockTimeoutFlag() cli.Flag {
	return &cli.DurationFlag{Name: "lock-timeout", Usage: "Wait up to `DURATION`, such as 5m, for another apply", HideDefault: true, Validator: func(wait time.Duration) error {
		if wait < 0 {
			return errors.New("it cannot be negative")
		}
		return nil
	}}
}

func planOptions(cmd *cli.Command) (engine.Options, error) {
	for _, conflict := range [][]string{
		{"schema-only", "load-only"},
		{"load-only", "replace"},
		{"destroy", "load-only"},
		{"destroy", "replace"},
		{"destroy", "full-refresh", "accept-changes", "backfill"},
		{"destroy", "full-refresh", "accept-changes", "from"},
		{"destroy", "full-refresh", "accept-changes", "to"},
		{"schema-only", "from"},
		{"schema-only", "to"},
	} {
		if err := atMostOne(cmd, conflict...); err != nil {
			return engine.Options{}, err
		}
	}
	for _, name := range []string{"from", "to"} {
		if cmd.IsSet(name) && cmd.String(name) == "" {
			return engine.Options{}, usageError(cmd, "-%s needs a date, a time or a number.", name)
		}
	}
	return engine.Options{
		Targets:       cmd.StringSlice("target"),
		Tags:          cmd.StringSlice("tag"),
		Exclude:       cmd.StringSlice("exclude"),
		NoDeps:        cmd.Bool("no-deps"),
		Replace:       cmd.StringSlice("replace"),
		AllowDelete:   cmd.StringSlice("allow-delete"),
		Destroy:       cmd.Bool("destroy") || cmd.Name == "destroy",
		AllowDestroy:  cmd.Bool("allow-destroy"),
		SchemaOnly:    cmd.Bool("schema-only"),
		LoadOnly:      cmd.Bool("load-only"),
		FullRefresh:   cmd.Bool("full-refresh"),
		Backfill:      cmd.Bool("backfill"),
		From:          cmd.String("from"),
		To:            cmd.String("to"),
		RetryFailed:   cmd.Bool("retry-failed"),
		Shard:         cmd.String("shard"),
		AcceptChanges: cmd.Bool("accept-changes"),
	}, nil
}

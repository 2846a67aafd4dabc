package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/testrun"
	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/providers/schema"
)

// record is decant test -record.
func (a *app) record(ctx context.Context, cmd *cli.Command, settings testrun.Settings) error {
	if flags := given(cmd, "filter", "junit-xml", "json"); len(flags) > 0 {
		return usageError(cmd, "-record and %s cannot be used together.", flags[0])
	}
	if cmd.Args().Present() {
		return usageError(cmd, "-record takes no test file: it writes tests/NAME.hcl.")
	}
	recorder := testrun.Recorder{
		Settings: settings, Name: cmd.String("record"), AllowSend: cmd.Bool("allow-send"),
		Tags: cmd.StringSlice("tag"), Exclude: cmd.StringSlice("exclude"),
		Load: a.loadConfig, ReadControl: a.firstControlRows,
		Warn: func(message string) { a.console.Warningf("%s", message) },
	}
	if cmd.IsSet("target") {
		recorder.Targets = cmd.StringSlice("target")
	}
	recorded, err := recorder.Record(ctx)
	if err != nil {
		return withSendAdvice(err)
	}
	a.console.Successf("Recorded %s and %s in %s, which passes.", words.Count(recorded.Responses, "response"), words.Count(recorded.Rows, "row"), recorded.Path)
	a.console.Printf("Secrets were replaced, but the records are real: read them before you commit.\n")
	return nil
}

// firstControlRows reads them as decant query does.
func (a *app) firstControlRows(ctx context.Context, source string, limit int, header func([]string) error, row func([]schema.Raw) error) error {
	cfg, diagnostics := a.readConfig(config.Options{OnDemand: true})
	if cfg == nil { // any warnings have been shown
		a.console.Diagnostics(diagnostics)
		return errReported
	}
	return a.withEngine(cfg, func(e *engine.Engine) error { return e.Query(ctx, source, "", limit, header, row) })
}

// Package cli is the decant command: its flags, signals, prompts and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/config"
	"github.com/decant/decant/providers/secret"
	"github.com/decant/decant/state"
)

// Exit codes.
const (
	exitSuccess = 0
	exitError   = 1
	exitChanges = 2
)

var (
	// errReported ends a command that has already said what went wrong.
	errReported = errors.New("reported")
	// errChanges ends a plan -detailed-exitcode that found schema changes.
	errChanges = errors.New("changes are pending")
	// errUnwell ends a status that found a source stale or failed.
	errUnwell = errors.New("a source needs attention")
)

// app is what the commands of one process share.
type app struct {
	args      []string
	console   *view.Console
	secrets   *secret.Set
	statePath string
	debug     bool
	variables []config.Variable
}

// Run runs a command line, with the program's name first, and returns its exit code.
func Run(args []string) int {
	abortOnCrash()
	if os.Getpid() == 1 {
		if code, ran := runInChild(args); ran {
			return code
		}
	}
	secrets := &secret.Set{}
	a := &app{
		args:    args,
		secrets: secrets,
		console: &view.Console{Out: output(os.Stdout), Err: output(os.Stderr), Secrets: secrets},
	}
	ctx, stop := a.watchSignals()
	defer stop()
	return a.finish(ctx, guard(func() error { return a.root().Run(ctx, args) }))
}

// guard turns a panic into an error. Left to the runtime, its message would
// not be masked, and its exit code 2 would read as "changes".
func guard(run func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("decant crashed. This is a bug: please report it with the text below.\n\n%v\n\n%s", value, debug.Stack())
		}
	}()
	return run()
}

// abortOnCrash covers what guard cannot: a panic on another goroutine, and a
// fatal error such as running out of memory. The runtime would exit with 2,
// which means "changes"; now it aborts the process instead.
func abortOnCrash() {
	forbidCoreDump()
	debug.SetTraceback("crash")
}

func (a *app) finish(ctx context.Context, err error) int {
	code := exitError
	switch {
	case err == nil:
		code = exitSuccess
	case errors.Is(err, errChanges), errors.Is(err, errUnwell):
		code = exitChanges
	default:
		a.report(explain(ctx, err))
	}
	if err := a.console.Close(); err != nil {
		a.console.Notef("Error: the output is incomplete: %v\n", err)
		return exitError
	}
	return code
}

func (a *app) report(err error) {
	if !errors.Is(err, errReported) {
		a.console.Error(err)
	}
}

// explain replaces the "context canceled" that an interrupt leaves with its cause.
func explain(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return context.Cause(ctx)
	}
	return err
}

func (a *app) root() *cli.Command {
	root := &cli.Command{
		Name:        "decant",
		ArgsUsage:   "COMMAND",
		Usage:       "Declare web APIs and tables in HCL; plan the changes, then apply and load",
		Description: `The configuration is every *.hcl file in the directory. "decant help COMMAND" explains one command.`,
		UsageText: `decant init
decant plan
decant apply
decant -chdir=shop query table.orders`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "chdir", Usage: "Work in `DIR`; other paths are relative to it"},
			&cli.StringFlag{Name: "state", Usage: "Keep the state in `FILE`", Value: state.DefaultPath, Destination: &a.statePath},
			&cli.BoolFlag{Name: "debug", Usage: "Trace requests and SQL on standard error, without secrets", Destination: &a.debug},
			&cli.BoolFlag{Name: "no-color", Usage: "Print no colour, as with NO_COLOR set"},
			&cli.BoolFlag{Name: "version", Aliases: []string{"v"}, Usage: "Print the version", Local: true},
		},
		Commands: []*cli.Command{
			a.initCommand(),
			a.discoverCommand(),
			a.getCommand(),
			a.validateCommand(),
			a.testCommand(),
			a.planCommand(),
			a.applyCommand(),
			a.destroyCommand(),
			a.previewCommand(),
			a.queryCommand(),
			a.showCommand(),
			a.statusCommand(),
			a.historyCommand(),
			a.reportCommand(),
			a.stateCommand(),
			a.graphCommand(),
			a.fmtCommand(),
			a.loginCommand(),
			{Name: "version", Usage: "Print the version", UsageText: "decant version", Action: a.version},
			a.helpCommand(),
		},
		Before: a.applyGlobalFlags,
	}
	a.addUsage(root)
	return root
}

func (a *app) applyGlobalFlags(ctx context.Context, root *cli.Command) (context.Context, error) {
	if root.Bool("no-color") {
		a.console.Out.Colour, a.console.Err.Colour = false, false
	}
	if a.statePath == "" {
		return ctx, errors.New("-state needs a file name")
	}
	if root.IsSet("chdir") {
		if err := os.Chdir(root.String("chdir")); err != nil {
			return ctx, fmt.Errorf("-chdir=%s: %w", root.String("chdir"), errors.Unwrap(err))
		}
	}
	return ctx, nil
}

// release is set by a release build's -ldflags.
var release string

// version falls back on what go install and go build record.
func version() string {
	name := release
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = info.Main.Version
	}
	if name == "" || name == "(devel)" {
		return "dev"
	}
	return strings.TrimPrefix(name, "v")
}

func (a *app) version(_ context.Context, cmd *cli.Command) error {
	if err := expectArguments(cmd, ""); err != nil {
		return err
	}
	a.console.Printf("decant %s on %s/%s\n", version(), runtime.GOOS, runtime.GOARCH)
	return nil
}

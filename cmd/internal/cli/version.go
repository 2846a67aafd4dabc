package cli

import (
	"context"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v3"
)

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

func (a *app) versionCommand() *cli.Command {
	return &cli.Command{
		Name:      "version",
		Usage:     "Print the version",
		UsageText: "decant version",
		Action:    a.version,
	}
}

func (a *app) version(_ context.Context, cmd *cli.Command) error {
	if err := expectArguments(cmd, 0, 0); err != nil {
		return err
	}
	a.console.Printf("decant %s on %s/%s\n", version(), runtime.GOOS, runtime.GOARCH)
	return nil
}

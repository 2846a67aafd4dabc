package cli

import (
	"context"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
)

// refuseEmptyValues catches a script's unset variable. The parser would read
// -allow-destroy= as true.
func (a *app) refuseEmptyValues(_ context.Context, cmd *cli.Command) error {
	for _, arg := range a.args {
		if name, empty := strings.CutSuffix(arg, "="); empty && strings.HasPrefix(name, "-") && hasFlag(cmd, name) {
			return usageError(cmd, "%s needs a value after the equals sign.", name)
		}
	}
	return nil
}

// countingArguments makes an action refuse more or fewer arguments than its command's ArgsUsage shows.
func countingArguments(action cli.ActionFunc) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		if err := expectArguments(cmd, cmd.ArgsUsage); err != nil {
			return err
		}
		return action(ctx, cmd)
	}
}

// expectArguments refuses fewer or more arguments than usage shows. It does not
// repeat them: a stray one is often the rest of an unquoted -var.
func expectArguments(cmd *cli.Command, usage string) error {
	most, takes := 1, "one argument; put quotes around one that holds spaces."
	if usage == "" {
		most, takes = 0, "no arguments."
	} else if cmd.NArg() == 0 && !strings.HasPrefix(usage, "[") {
		return usageError(cmd, "%s needs an argument: %s.", commandName(cmd), usage)
	}
	if cmd.NArg() <= most || strings.Contains(usage, "...") {
		return nil
	}
	extra := cmd.Args().Get(most)
	switch {
	case strings.HasPrefix(extra, ".") && len(extra) > 1 && !strings.ContainsAny(extra, `/\`):
		takes += ` In PowerShell, put quotes around a flag that holds a dot: "-out=decant.plan".`
	case isAddress(extra) && hasFlag(cmd, "target"):
		takes += " To choose a table or source, use -target."
	}
	return usageError(cmd, "%s takes %s", commandName(cmd), takes)
}

func isAddress(text string) bool {
	text = address.Typed(text)
	return address.Table.Matches(text) || address.Source.Matches(text) || len(address.Modules(text)) > 0
}

// given lists those of the named flags that are on the command line, and not turned off.
func given(cmd *cli.Command, names ...string) []string {
	var flags []string
	for _, name := range names {
		if cmd.IsSet(name) && cmd.Value(name) != false {
			flags = append(flags, "-"+name)
		}
	}
	return flags
}

// givenOf is given for a list of flags.
func givenOf(cmd *cli.Command, flags []cli.Flag) []string {
	return given(cmd, each.Map(flags, func(flag cli.Flag) string { return flag.Names()[0] })...)
}

// atMostOne refuses flags that exclude each other.
func atMostOne(cmd *cli.Command, names ...string) error {
	if flags := given(cmd, names...); len(flags) > 1 {
		return usageError(cmd, "%s cannot be used together.", strings.Join(flags, " and "))
	}
	return nil
}

package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/suggest"
)

// addUsage gives every command decant's help, completion and usage errors.
// A command's UsageText holds its examples.
func (a *app) addUsage(root *cli.Command) {
	cli.HelpPrinter = func(_ io.Writer, _ string, data any) { a.printHelp(data.(*cli.Command)) }
	root.HideHelpCommand = true
	root.ExitErrHandler = func(context.Context, *cli.Command, error) {} // Run chooses the exit code
	root.EnableShellCompletion = true
	root.ConfigureShellCompletionCommand = a.describeCompletion
	_ = root.Walk(func(cmd *cli.Command) error { // only the callback's error comes back
		if cmd.Action != nil && cmd.Name != "help" {
			cmd.Action = countingArguments(cmd.Action)
		}
		return nil
	})
	a.handleMistakes(root)
}

func (a *app) handleMistakes(cmd *cli.Command) {
	cmd.DisableSliceFlagSeparator = true
	cmd.ShellComplete = a.complete
	cmd.OnUsageError = func(_ context.Context, cmd *cli.Command, err error, _ bool) error { return flagMistake(cmd, err) }
	// This is reached by -help beside an argument.
	cmd.CommandNotFound = func(_ context.Context, cmd *cli.Command, _ string) { a.printHelp(cmd) }
	cmd.ArgValidator = a.refuseEmptyValues
	if cmd.Action == nil {
		cmd.Action = a.chooseCommand
	}
	for _, sub := range cmd.Commands {
		a.handleMistakes(sub)
	}
}

// chooseCommand is the action of a command that only groups others.
func (a *app) chooseCommand(ctx context.Context, cmd *cli.Command) error {
	if cmd == cmd.Root() && cmd.Bool("version") {
		return a.version(ctx, cmd)
	}
	if cmd.Args().Present() {
		return unknownCommand(cmd, cmd.Args().First())
	}
	if cmd != cmd.Root() {
		return usageError(cmd, "%s needs one of: %s.", commandName(cmd), strings.Join(commandNames(cmd), ", "))
	}
	a.printHelp(cmd)
	return nil
}

func usageError(cmd *cli.Command, format string, args ...any) error {
	return fmt.Errorf("%s\nSee %q.", fmt.Sprintf(format, args...), cmd.FullName()+" -help") //nolint:staticcheck // sentences, printed as they are
}

// commandName is a command as typed after "decant".
func commandName(cmd *cli.Command) string { return strings.TrimPrefix(cmd.FullName(), "decant ") }

func commandNames(cmd *cli.Command) []string {
	return each.Map(cmd.VisibleCommands(), func(sub *cli.Command) string { return sub.Name })
}

// terraformOnly answers the Terraform commands that decant has no need of.
var terraformOnly = map[string]string{
	"import":       "Declare the table instead: a plan adopts one that exists.",
	"force-unlock": "A lock ends with the process that holds it, so none is ever left to clear.",
	"refresh":      "Every plan reads the live tables.",
	"taint":        "Use apply -replace=table.NAME.",
	"mv":           "To rename a table or column, set renamed_from.",
}

func unknownCommand(parent *cli.Command, name string) error {
	advice := didYouMean(name, commandNames(parent))
	if instead, known := terraformOnly[name]; known {
		advice = " " + instead
	}
	return usageError(parent, "%s has no command %q.%s", parent.FullName(), name, advice)
}

// Go's parsers name themselves in their errors, and not what they wanted.
var parserErrors = map[string]string{
	": strconv.Parse": "it must be a whole number, and not negative",
	": time: ":        "it must be a duration such as 30s or 5m",
	": parse error":   "it must be true or false",
}

func flagMistake(cmd *cli.Command, err error) error {
	// After a mistyped command, its flags are read as its parent's.
	if len(cmd.Commands) > 0 && cmd.Args().Present() {
		return unknownCommand(cmd, cmd.Args().First())
	}
	// Its flags are curl's, and may hold a password.
	if cmd.Name == "discover" && strings.EqualFold(strings.TrimSuffix(cmd.Args().First(), ".exe"), "curl") {
		return usageError(cmd, "A curl command is one argument: put quotes around it, or give - and the command on standard input.")
	}
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: ")
	if !unknown {
		for marker, wanted := range parserErrors {
			if before, _, found := strings.Cut(err.Error(), marker); found {
				return usageError(cmd, "%s: %s.", before, wanted)
			}
		}
		return usageError(cmd, "%s.", err)
	}
	known := each.Map(allFlags(cmd), func(flag cli.Flag) string { return "-" + flag.Names()[0] })
	var owners []string
	for _, other := range cmd.Root().VisibleCommands() {
		if hasFlag(other, name) {
			owners = append(owners, other.Name)
		}
	}
	advice := didYouMean(name, known)
	switch {
	case len(owners) > 0 && cmd == cmd.Root():
		advice = " Put it after the command."
	case len(owners) > 0:
		advice = " It belongs to " + strings.Join(owners, ", ") + "."
	}
	return usageError(cmd, "%s has no flag %s.%s", commandName(cmd), name, advice)
}

// hasFlag looks for a flag as typed, with its dashes.
func hasFlag(cmd *cli.Command, typed string) bool {
	name := strings.TrimLeft(typed, "-")
	return slices.ContainsFunc(cmd.VisibleFlags(), func(flag cli.Flag) bool { return flag.Names()[0] == name })
}

func allFlags(cmd *cli.Command) []cli.Flag {
	return slices.Concat(cmd.VisibleFlags(), cmd.VisiblePersistentFlags())
}

// didYouMean returns a sentence to append, or nothing when no name is close.
func didYouMean(typed string, names []string) string {
	meant := suggest.Nearest(typed, names)
	holdsTyped := func(name string) bool { return len(typed) > 3 && strings.Contains(name, typed) }
	if i := slices.IndexFunc(names, holdsTyped); meant == "" && i >= 0 {
		meant = names[i]
	}
	if meant == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", meant)
}

func (a *app) describeCompletion(cmd *cli.Command) {
	cmd.Hidden = false
	cmd.ArgsUsage = "SHELL"
	cmd.Usage = "Print a shell completion script"
	cmd.Description = "Load it from your shell's start-up file. Bash needs the bash-completion package."
	cmd.UsageText = `source <(decant completion bash)
source <(decant completion zsh)
decant completion fish > ~/.config/fish/completions/decant.fish
decant completion pwsh > decant.ps1`
	a.handleMistakes(cmd)
}

// complete answers a completion script, which appends a flag of its own to the
// words typed. The library's answer would offer flags only with two dashes.
func (a *app) complete(_ context.Context, cmd *cli.Command) {
	typed := a.args[len(a.args)-2]
	if !strings.HasPrefix(typed, "-") {
		for _, sub := range cmd.VisibleCommands() {
			a.console.Printf("%s:%s\n", sub.Name, sub.Usage)
		}
		return
	}
	dashes := "-"
	if strings.HasPrefix(typed, "--") {
		dashes = "--"
	}
	for _, flag := range allFlags(cmd) {
		if name := dashes + flag.Names()[0]; strings.HasPrefix(name, typed) {
			a.console.Printf("%s:%s\n", name, flagUsage(flag))
		}
	}
}

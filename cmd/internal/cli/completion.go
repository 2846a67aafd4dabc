package cli

import (
	"context"
	"strings"

	"github.com/urfave/cli/v3"
)

func describeCompletion(cmd *cli.Command) {
	cmd.Hidden = false
	cmd.ArgsUsage = "SHELL"
	cmd.Usage = "Print a shell completion script"
	cmd.Description = "Load it from your shell's start-up file. Bash needs the bash-completion package."
	cmd.UsageText = `source <(decant completion bash)
source <(decant completion zsh)
decant completion fish > ~/.config/fish/completions/decant.fish
decant completion pwsh > decant.ps1`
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

package cli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/ansi"
	"github.com/urfave/cli/v3"
)

const helpWidth = 80

func (a *app) helpCommand() *cli.Command {
	return &cli.Command{
		Name:      "help",
		ArgsUsage: "[COMMAND]",
		Usage:     "Explain a command, with examples",
		UsageText: "decant help plan\ndecant help state rm",
		Action: func(_ context.Context, cmd *cli.Command) error {
			topic := cmd.Root()
			for _, name := range cmd.Args().Slice() {
				if topic.Command(name) == nil {
					return unknownCommand(topic, name)
				}
				topic = topic.Command(name)
			}
			a.printHelp(topic)
			return nil
		},
	}
}

// printHelp spells flags with one dash, as Terraform does.
func (a *app) printHelp(cmd *cli.Command) {
	var help strings.Builder
	section := func(title string, lines []string) {
		if len(lines) == 0 {
			return
		}
		fmt.Fprintf(&help, "\n%s:\n", title)
		columns := tabwriter.NewWriter(&help, 0, 0, 2, ' ', 0)
		for _, line := range lines {
			fmt.Fprintf(columns, "  %s\n", line)
		}
		_ = columns.Flush() // into memory
	}

	fmt.Fprintf(&help, "Usage: %s\n\n%s.\n", strings.TrimSpace(cmd.FullName()+" [flags] "+cmd.ArgsUsage), cmd.Usage)
	if cmd.Description != "" {
		fmt.Fprintf(&help, "\n%s\n", ansi.Wordwrap(cmd.Description, helpWidth, ""))
	}
	var commands []string
	for _, sub := range cmd.VisibleCommands() {
		commands = append(commands, sub.Name+"\t"+sub.Usage)
	}
	section("Commands", commands)
	section("Flags", flagLines(cmd.VisibleFlags()))
	section("Global flags", flagLines(cmd.VisiblePersistentFlags()))
	if cmd.UsageText != "" {
		section("Examples", strings.Split(cmd.UsageText, "\n"))
	}
	a.console.Printf("%s", help.String())
}

func flagLines(flags []cli.Flag) []string {
	var lines []string
	for _, flag := range flags {
		name, doc := flag.Names()[0], flag.(cli.DocGenerationFlag)
		if name == "help" {
			continue
		}
		if doc.GetValue() == "true" {
			name += "=false"
		}
		if _, rest, found := strings.Cut(doc.GetUsage(), "`"); found {
			placeholder, _, _ := strings.Cut(rest, "`")
			name += "=" + placeholder
		}
		usage := flagUsage(flag)
		if value := strings.Trim(doc.GetValue(), `"`); doc.TakesValue() && doc.IsDefaultVisible() && value != "" {
			usage += " (default " + value + ")"
		}
		lines = append(lines, "-"+name+"\t"+usage)
	}
	return lines
}

func flagUsage(flag cli.Flag) string {
	return strings.ReplaceAll(flag.(cli.DocGenerationFlag).GetUsage(), "`", "")
}

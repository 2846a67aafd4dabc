package cli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/ansi"
	"github.com/urfave/cli/v3"

	"github.com/decant/decant/internal/each"
)

const helpWidth = 80

func (a *app) helpCommand() *cli.Command {
	return &cli.Command{
		Name:      "help",
		ArgsUsage: "[COMMAND | BLOCK]",
		Usage:     "Explain a command, or a block of the configuration",
		UsageText: "decant help plan\ndecant help state rm\ndecant help table\ndecant help source http",
		Action: func(_ context.Context, cmd *cli.Command) error {
			topic := cmd.Root()
			if cmd.Args().Present() && topic.Command(cmd.Args().First()) == nil {
				return a.explainBlock(topic, cmd.Args().Slice())
			}
			for _, name := range cmd.Args().Slice() {
				if topic.Command(name) == nil {
					return unknownCommand(topic, name)
				}
				topic = topic.Command(name)
			}
			a.printHelp(topic)
			if blocks := topicsEndingIn(strings.Join(cmd.Args().Slice(), " ")); blocks != nil {
				a.console.Notef("\nThat is the command. For the block, see \"decant help %s\".\n", blocks[0].Name)
			}
			return nil
		},
	}
}

type helpText struct{ strings.Builder }

func (h *helpText) paragraph(text string) {
	fmt.Fprintf(h, "\n%s\n", ansi.Wordwrap(text, helpWidth, ""))
}

// section aligns the tabs in lines.
func (h *helpText) section(title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	fmt.Fprintf(h, "\n%s:\n", title)
	columns := tabwriter.NewWriter(h, 0, 0, 2, ' ', 0)
	for _, line := range lines {
		fmt.Fprintf(columns, "  %s\n", line)
	}
	_ = columns.Flush() // into memory
}

// printHelp spells flags with one dash, as Terraform does.
func (a *app) printHelp(cmd *cli.Command) {
	var help helpText
	fmt.Fprintf(&help, "Usage: %s\n\n%s.\n", strings.TrimSpace(cmd.FullName()+" [flags] "+cmd.ArgsUsage), cmd.Usage)
	if cmd.Description != "" {
		help.paragraph(cmd.Description)
	}
	help.section("Commands", each.Map(cmd.VisibleCommands(), func(sub *cli.Command) string { return sub.Name + "\t" + sub.Usage }))
	if cmd == cmd.Root() {
		help.section(`Blocks, which "decant help BLOCK" explains`, blockIndex())
	}
	help.section("Flags", flagLines(cmd.VisibleFlags()))
	help.section("Global flags", flagLines(cmd.VisiblePersistentFlags()))
	if cmd.UsageText != "" {
		help.section("Examples", strings.Split(cmd.UsageText, "\n"))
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

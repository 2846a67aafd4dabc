package cli

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
)

//go:embed starter.hcl
var starter []byte

// ignored is what must stay out of git: secrets, rows, and the state.
var ignored = []string{".decant/", "decant.db*", "decant.state.json*", ".decant.state.json.lock*", "*.plan", "report.html", "*.auto.vars.hcl"}

func (a *app) initCommand() *cli.Command {
	return &cli.Command{
		Name:        "init",
		Usage:       "Write a starter configuration and a .gitignore",
		Description: "It overwrites nothing: a directory that has a configuration gets only the missing .gitignore lines. Other commands work without it, and modules from git are fetched by decant get.",
		UsageText:   "decant init",
		Flags:       []cli.Flag{&cli.BoolFlag{Name: "input", Hidden: true}}, // ignored; Terraform's pipelines pass it
		Action:      a.initialize,
	}
}

func (a *app) initialize(_ context.Context, cmd *cli.Command) error {
	files, err := configFiles(".", false)
	if err != nil {
		return err
	}
	configured := slices.ContainsFunc(files, func(file string) bool { return !strings.HasSuffix(file, ".vars.hcl") })
	if !configured {
		if err := writeFile("main.hcl", os.O_EXCL, starter); err != nil {
			return err
		}
		a.console.Printf("Wrote main.hcl.\n")
	}
	if err := a.extendGitignore(); err != nil {
		return err
	}
	if configured {
		a.console.Printf("This directory already has a configuration. Next: decant plan\n")
		return nil
	}
	a.console.Printf(`
Next, put your API's address and fields in main.hcl, and run "decant plan".
Or delete main.hcl, and let decant write it from a live response:

  decant discover -out=main.hcl URL
`)
	return nil
}

func (a *app) extendGitignore() error {
	content, err := os.ReadFile(".gitignore")
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	present := strings.Fields(string(content))
	missing := slices.DeleteFunc(slices.Clone(ignored), func(pattern string) bool { return slices.Contains(present, pattern) })
	if len(missing) == 0 {
		return nil
	}
	addition, done := "# decant: tokens, rows, state, saved plans and local variables\n"+strings.Join(missing, "\n")+"\n", "Wrote .gitignore."
	if len(content) > 0 {
		addition, done = "\n"+addition, "Added decant's files to .gitignore."
	}
	if err := writeFile(".gitignore", os.O_APPEND, []byte(addition)); err != nil {
		return err
	}
	a.console.Printf("%s\n", done)
	return nil
}

// writeFile creates a file, or with os.O_APPEND adds to it. It never truncates.
func writeFile(path string, mode int, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

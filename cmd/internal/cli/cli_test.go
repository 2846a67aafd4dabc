package cli

import (
	"context"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/providers/secret"
)

func quietApp(stderr io.Writer) *app {
	secrets := &secret.Set{}
	return &app{secrets: secrets, console: &view.Console{Out: view.Output{Writer: io.Discard}, Err: view.Output{Writer: stderr}, Secrets: secrets}}
}

func TestAPanicIsMaskedAndExitsWithOne(t *testing.T) {
	var stderr strings.Builder
	a := quietApp(&stderr)
	a.secrets.Add("planted-token")
	code := a.finish(t.Context(), guard(func() error { panic("bad value planted-token") }))
	if code != exitError || !strings.Contains(stderr.String(), "bad value (sensitive)") {
		t.Errorf("exit code %d, with:\n%s", code, stderr.String())
	}
}

// commands lists all that have flags or an action of their own.
func commands(parent *cli.Command) []*cli.Command {
	var all []*cli.Command
	for _, cmd := range parent.Commands {
		all = append(append(all, cmd), commands(cmd)...)
	}
	return all
}

var exampleWords = regexp.MustCompile(`"[^"]*"|'[^']*'|[>#].*|\S+`)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, described := range commands(quietApp(io.Discard).root()) {
		if described.UsageText == "" {
			t.Errorf("%s has no examples", described.Name)
		}
		for example := range strings.Lines(described.UsageText) {
			root, reached := quietApp(io.Discard).root(), false
			for _, cmd := range commands(root) {
				cmd.Action = func(context.Context, *cli.Command) error { reached = true; return nil }
			}
			if err := root.Run(t.Context(), exampleWords.FindAllString(example, -1)); err != nil || !reached {
				t.Errorf("%q: reached a command: %t, error: %v", example, reached, err)
			}
		}
	}
}

func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	root := quietApp(io.Discard).root()
	for _, cmd := range append(commands(root), root) {
		names := []string{cmd.Name}
		for _, flag := range cmd.VisibleFlags() {
			names = append(names, "-"+flag.Names()[0])
		}
		for _, name := range names {
			if !regexp.MustCompile("[` ]" + name + "[`= ]").Match(manual) {
				t.Errorf("docs/commands.md lacks %s, of %s", name, cmd.Name)
			}
		}
	}
}

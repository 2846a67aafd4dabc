package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/decant/decant/cmd/internal/testrun"
	"github.com/decant/decant/cmd/internal/view"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/internal/testfile"
)

func (a *app) testCommand() *cli.Command {
	return &cli.Command{
		Name:      "test",
		ArgsUsage: "[FILE...]",
		Usage:     "Run the tests in tests/, without an API, a database or secrets",
		Description: "Each file applies the configuration to a temporary SQLite database, with a fixed clock and the answers of its respond blocks, " +
			`and compares the rows. "decant help run" explains the blocks.`,
		UsageText: `decant test -record=first_load
decant test
decant test tests/paging.hcl
decant test -junit-xml=report.xml  # in CI`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{Name: "filter", Usage: "Run only `FILE`, as an argument does. Repeatable"},
			&cli.StringFlag{Name: "junit-xml", Usage: "Also write the results to `FILE`, as JUnit XML"},
			&cli.StringFlag{Name: "record", Usage: "Call the real API, and write a test of its first pages to tests/`NAME`.hcl"},
			&cli.StringSliceFlag{Name: "target", Usage: "With -record, keep to `ADDRESS`. Repeatable"},
			&cli.StringSliceFlag{Name: "tag", Usage: "With -record, keep to the sources that have `TAG`. Repeatable"},
			&cli.StringSliceFlag{Name: "exclude", Usage: "With -record, leave out the source or module at `ADDRESS`. Repeatable"},
			&cli.BoolFlag{Name: "allow-send", Usage: "With -record, send a source's POST, or run its job"},
			a.jsonFlag(view.JSONDocument, "Print the results as JSON"),
		}, a.variableFlags()),
		Action: a.test,
	}
}

func (a *app) test(ctx context.Context, cmd *cli.Command) error {
	settings := testrun.Settings{Variables: a.variables, UserAgent: "decant/" + version()}
	if a.debug {
		settings.Trace = a.console.Trace
	}
	if cmd.IsSet("record") {
		return a.record(ctx, cmd, settings)
	}
	if flags := given(cmd, "target", "tag", "exclude", "allow-send"); len(flags) > 0 {
		return usageError(cmd, "%s needs -record. A test says what it applies in its run blocks.", flags[0])
	}
	paths, err := chooseTests(slices.Concat(cmd.Args().Slice(), cmd.StringSlice("filter")))
	if err != nil {
		return err
	}
	var files []testrun.File
	for _, path := range paths {
		file, err := settings.RunFile(ctx, path)
		if err != nil {
			return err
		}
		a.console.TestFile(file)
		files = append(files, file)
	}
	a.console.Tests(files)
	if err := a.writeJUnit(cmd.String("junit-xml"), files); err != nil {
		return fmt.Errorf("cannot write -junit-xml: %w", err)
	}
	if !testrun.AllPassed(files) {
		return errReported
	}
	return nil
}

// chooseTests returns the test files that are named, by path or by name alone, or else all.
func chooseTests(names []string) (chosen []string, err error) {
	all, err := testrun.Find()
	switch {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return nil, errors.New("there are no tests: no *.hcl file is in the folder tests\nWrite a first one from the real API with \"decant test -record=NAME\"")
	case len(names) == 0:
		return all, nil
	}
	for _, name := range names {
		inFolder := filepath.Join(testfile.Folder, name)
		i := slices.IndexFunc(all, func(path string) bool { return sameFile(path, name) || path == inFolder || path == inFolder+".hcl" })
		if i < 0 {
			hint := suggest.Hint(filepath.ToSlash(name), each.Map(all, filepath.ToSlash))
			return nil, fmt.Errorf("there is no test file %s.%s", name, strings.TrimSuffix(hint, "."))
		}
		if !slices.Contains(chosen, all[i]) {
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, secondErr := os.Stat(b)
	return err == nil && secondErr == nil && os.SameFile(first, second)
}

func (a *app) writeJUnit(path string, files []testrun.File) error {
	if path == "" {
		return nil
	}
	report, err := a.console.JUnit(files)
	if err != nil {
		return err
	}
	return os.WriteFile(path, report, 0o666) //nolint:gosec // it holds no secret, and CI may read it as another user
}

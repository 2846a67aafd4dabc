package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/urfave/cli/v3"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers/secret"
)

const standardInput = "-"

func (a *app) fmtCommand() *cli.Command {
	return &cli.Command{
		Name:        "fmt",
		ArgsUsage:   "[PATH...]",
		Usage:       "Rewrite configuration files in the canonical layout",
		Description: `Formats the *.hcl files of the working directory, or the given files and directories, and lists those that changed. The path "-" formats standard input to standard output.`,
		UsageText:   "decant fmt\ndecant fmt -check -diff -recursive  # in CI",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "check", Usage: "Change nothing; exit 1 if a file is not formatted"},
			&cli.BoolFlag{Name: "diff", Usage: "Show the changes"},
			&cli.BoolFlag{Name: "recursive", Usage: "Include subdirectories"},
		},
		Action: a.format,
	}
}

// format goes on after a failure, so that one run reports every file.
func (a *app) format(_ context.Context, cmd *cli.Command) error {
	paths := cmd.Args().Slice()
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var result error
	report := func(err error) {
		if err != nil {
			a.report(err)
			result = errReported
		}
	}
	for _, path := range paths {
		files, err := configFiles(path, cmd.Bool("recursive"))
		report(err)
		for _, file := range files {
			report(a.formatFile(cmd, file))
		}
	}
	return result
}

func configFiles(root string, recursive bool) ([]string, error) {
	if root == standardInput {
		return []string{root}, nil
	}
	info, err := os.Stat(root)
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir() && !isConfigFile(root):
		return nil, fmt.Errorf("%s is not a *.hcl file", root)
	case !info.IsDir():
		return []string{root}, nil
	}
	var files []string
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && (hidden || !recursive) {
			return fs.SkipDir
		}
		if !entry.IsDir() && !hidden && isConfigFile(path) {
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	return files, err
}

func isConfigFile(path string) bool { return strings.EqualFold(filepath.Ext(path), ".hcl") }

func (a *app) formatFile(cmd *cli.Command, path string) error {
	name, read := path, func() ([]byte, error) { return os.ReadFile(path) }
	if path == standardInput {
		name, read = "<stdin>", func() ([]byte, error) { return io.ReadAll(os.Stdin) }
	}
	source, err := read()
	if err != nil {
		return err
	}
	formatted, diagnostics := config.Format(name, source)
	if len(diagnostics) > 0 {
		a.console.Diagnostics(diagnostics)
		return errReported
	}
	if path == standardInput && len(given(cmd, "check", "diff")) == 0 {
		// An editor puts this in place of the file, so it must not be escaped.
		_, err := a.console.Out.Write(formatted)
		return err
	}
	if bytes.Equal(source, formatted) {
		return nil
	}

	a.console.Printf("%s\n", a.console.Inline(name))
	if cmd.Bool("diff") {
		changes := diff.Diff("old/"+filepath.ToSlash(name), source, "new/"+filepath.ToSlash(name), formatted)
		changes = passwordInURL.ReplaceAll(changes, []byte("${1}"+secret.Mask+"@"))
		a.console.Printf("%s", bytes.ReplaceAll(changes, []byte("\r\n"), []byte("\n")))
	}
	switch {
	case cmd.Bool("check"):
		return errReported
	case path == standardInput:
		return nil
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return atomic.WriteFile(target, bytes.NewReader(formatted))
}

// passwordInURL matches the credentials of a git source, which a diff in a pipeline's log must not show.
var passwordInURL = lazy.Regexp(`(?i)(git::https?://)[^\s"]*@`)

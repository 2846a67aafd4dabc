// Package testrun runs the test files of a configuration, and records new ones.
package testrun

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/testfile"
	"github.com/decant/decant/providers/secret"
)

// Settings are what the command line adds to a test of the working directory's configuration.
type Settings struct {
	Variables []config.Variable
	UserAgent string
	Trace     func(string) // may be nil

	// open takes the place of opening SQLite, where decant tests its own modules on other databases.
	open opener
}

// step is a run, and the configuration as it sees it.
type step struct {
	*testfile.Run
	// config is nil when it was refused, as the run expects.
	config *config.Config
}

// RunFile runs a test file on a database of its own.
func (s Settings) RunFile(ctx context.Context, path string) (File, error) {
	scratch, err := os.MkdirTemp("", "decant-test-")
	if err != nil {
		return File{}, err
	}
	defer os.RemoveAll(scratch)

	file := File{Path: filepath.ToSlash(path), Status: Passed}
	var steps []step
	steps, file.Diagnostics = s.read(path, scratch)
	if steps == nil {
		file.Status = Errored
	}
	canGoOn := true
	for _, step := range steps {
		run := Run{Name: step.Name, Status: Passed}
		began := time.Now()
		switch {
		case !canGoOn:
			run.Status = Skipped
		case step.config != nil:
			run, canGoOn = s.perform(ctx, step, scratch)
		}
		if ctx.Err() != nil {
			return file, ctx.Err()
		}
		if run.Status == Failed {
			file.Status = Failed
		}
		run.Duration = time.Since(began)
		file.Runs = append(file.Runs, run)
	}
	return file, nil
}

// read loads the configuration for each run, so that every mistake shows before any runs. After one there are no steps.
func (s Settings) read(path, scratch string) (steps []step, diagnostics []config.Diagnostic) {
	secrets, isSound := new(secret.Set), true
	for index, runs := 0, 1; index < runs; index++ {
		reading := &testfile.Reading{Path: path, Index: index, Scratch: scratch}
		cfg, found := config.Load(config.Options{Variables: s.Variables, Secrets: secrets, Test: reading})
		runs = reading.Runs
		steps = append(steps, step{reading.Run, cfg})
		if cfg == nil && expectsRefusal(reading.Run, found) {
			continue
		}
		isSound = isSound && cfg != nil
		for _, d := range found {
			if !slices.Contains(diagnostics, d) {
				diagnostics = append(diagnostics, d)
			}
		}
	}
	if !isSound {
		return nil, diagnostics
	}
	return steps, diagnostics
}

// expectsRefusal reports whether a run asks for nothing but these errors, and they are refusals of a variable's value.
// Any other is a mistake in the configuration or the test.
func expectsRefusal(run *testfile.Run, diagnostics []config.Diagnostic) bool {
	if run == nil || run.ExpectError == "" || run.ExpectWarning != "" || len(run.Asserts)+len(run.Responds) > 0 {
		return false
	}
	return !slices.ContainsFunc(diagnostics, func(d config.Diagnostic) bool {
		return !d.Warning && (d.Summary != "Invalid value for variable" || !strings.Contains(d.Detail, run.ExpectError))
	})
}

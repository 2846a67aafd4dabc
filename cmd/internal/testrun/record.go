package testrun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/clock"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/testfile"
	"github.com/decant/decant/providers/schema"
)

// recordedSample is the sample of a recording: enough for a first, a middle and a last page.
const recordedSample = 3

var recordingName = lazy.Regexp(`^[A-Za-z_][\w-]*$`)

// Recorder writes a first test from the real API.
type Recorder struct {
	Settings
	Name      string
	Targets   []string
	Tags      []string
	Exclude   []string
	AllowSend bool
	// Load reads the configuration with the user's own variables and environment, and reports its mistakes.
	Load func(config.Options) (*config.Config, error)
	// ReadControl reads the first control rows of a source from the user's own database.
	ReadControl func(ctx context.Context, source string, limit int, header func([]string) error, row func([]schema.Raw) error) error
	// Warn is told what is left out, and the warnings of the load.
	Warn func(message string)
}

// Recorded is what a Recorder wrote.
type Recorded struct {
	Path      string
	Responses int
	Rows      int64
}

// recording is one call of Record.
type recording struct {
	Recorder
	scratch string
	reading *testfile.Reading
	config  *config.Config
	run     *testfile.Run
	tape    tape

	controlled []*config.Source // whose control rows came from the user's database
}

// Record loads a sample into a temporary database, and writes a test only once it has seen it pass.
func (r Recorder) Record(ctx context.Context) (Recorded, error) {
	r.Name = strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(r.Name), testfile.Folder+"/"), ".hcl")
	if !recordingName.MatchString(r.Name) {
		return Recorded{}, errors.New("-record needs a name of letters, digits, underscores and dashes that begins with a letter, as in -record=first_load")
	}
	for _, name := range []string{r.Name + ".hcl", r.Name} {
		if _, err := os.Lstat(filepath.Join(testfile.Folder, name)); err == nil {
			return Recorded{}, fmt.Errorf("%s/%s already exists, and a recording overwrites nothing. Choose another name, or remove it", testfile.Folder, name)
		}
	}
	scratch, err := os.MkdirTemp("", "decant-record-")
	if err != nil {
		return Recorded{}, err
	}
	defer os.RemoveAll(scratch)

	rec := &recording{Recorder: r, scratch: scratch, reading: &testfile.Reading{Scratch: scratch}}
	if err := rec.callAPI(ctx); err != nil {
		return Recorded{}, err
	}
	d, err := rec.draft()
	if err != nil {
		return Recorded{}, err
	}
	rows, err := rec.rehearse(ctx, d)
	if err != nil {
		return Recorded{}, err
	}
	path, err := d.write(testfile.Folder)
	responses := slices.DeleteFunc(rec.tape.exchanges, func(e exchange) bool { return e.forToken })
	return Recorded{filepath.ToSlash(path), len(responses), rows}, err
}

func (rec *recording) callAPI(ctx context.Context) (err error) {
	rec.run = &testfile.Run{At: time.Now().UTC().Truncate(time.Second), Sample: recordedSample}
	defer clock.Fix(rec.run.At)()
	rec.config, err = rec.Load(config.Options{Test: rec.reading})
	if err != nil {
		return err
	}
	b := rec.newBench(rec.config, rec.run, rec.scratch, &rec.tape)
	b.refuse = rec.refusal
	sources, err := rec.chooseSources()
	if err != nil {
		return err
	}
	for _, source := range sources {
		if skipHooks(source) { // they may not be for SQLite
			rec.run.SkipHooks = true
		}
		if err := rec.takeControlRows(ctx, b, source); err != nil {
			return err
		}
	}
	o := b.apply(ctx)
	for _, warning := range o.warnings {
		rec.Warn(warning)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if len(o.errors) > 0 {
		return fmt.Errorf("nothing was recorded, because the load failed. It loads into an empty SQLite database, and -target keeps it to other sources\n%s", strings.Join(o.errors, "\n"))
	}
	return nil
}

// rehearse adds the asserts from a replay of the draft, and then runs the whole as decant test will.
func (rec *recording) rehearse(ctx context.Context, d *draft) (rows int64, err error) {
	offline := Settings{UserAgent: rec.UserAgent}
	folder := filepath.Join(rec.scratch, "replay")
	unfinished := *d
	unfinished.run = slices.Clip(d.run)
	unfinished.printf("assert {\nquery = \"SELECT 1\"\nrows = [[1]]\n}\n") // a run without one is refused
	path, err := unfinished.write(folder)
	if err != nil {
		return 0, err
	}
	steps, diagnostics := offline.read(path, folder)
	if steps == nil {
		return 0, notReplayable(File{Diagnostics: diagnostics})
	}
	api := newAPI(steps[0].Run, steps[0].config.Secrets)
	replay := offline.newBench(steps[0].config, steps[0].Run, folder, api)
	o := replay.apply(ctx)
	if failures := judgeErrors(steps[0].Run, o.errors, api.unanswered); failures != nil {
		return 0, errors.Join(ctx.Err(), notReplayable(File{Runs: []Run{{Failures: failures}}}))
	}
	rows, err = d.addAsserts(ctx, replay, o.sources)
	if err == nil {
		path, err = d.write(filepath.Join(rec.scratch, "proof"))
	}
	if err != nil {
		return 0, err
	}
	file, err := offline.RunFile(ctx, path)
	if err == nil && file.Status != Passed {
		err = notReplayable(file)
	}
	return rows, err
}

func notReplayable(file File) error {
	reasons := each.Map(file.Diagnostics, func(d config.Diagnostic) string { return d.Summary + ": " + d.Detail })
	for _, run := range file.Runs {
		for _, failure := range run.Failures {
			reasons = append(reasons, failure.Summary+": "+failure.Detail)
		}
	}
	return fmt.Errorf("nothing was recorded, because the test would not pass without the secrets. Record other sources with -target, or write this test by hand\n%s", strings.Join(reasons, "\n"))
}

package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/cmd/internal/testrun"
	"github.com/decant/decant/internal/words"
)

var statusStyles = map[testrun.Status]style{testrun.Passed: green, testrun.Failed: boldRed, testrun.Errored: boldRed, testrun.Skipped: faint}

// TestFile reports a test file as soon as it has run. JSON waits for Tests.
func (c *Console) TestFile(file testrun.File) {
	if c.Mode != Human {
		return
	}
	p := c.page(&c.Out)
	p.printf("%s... ", c.Inline(file.Path))
	p.line(statusStyles[file.Status], string(file.Status))
	p.flush()
	c.Diagnostics(file.Diagnostics)
	for _, run := range file.Runs {
		p.printf("  run %q... ", run.Name)
		p.line(statusStyles[run.Status], string(run.Status))
		for _, warning := range run.Warnings {
			p.styled(boldYellow, "    Warning: ")
			p.hanging("      ", warning)
		}
		for _, failure := range run.Failures {
			p.gap()
			p.testFailure(failure)
			p.gap()
		}
	}
	p.flush()
}

// Tests ends the report of decant test.
func (c *Console) Tests(files []testrun.File) {
	if c.Mode == JSONDocument {
		c.printTests(files)
		return
	}
	counts := fmt.Sprintf("%d passed, %d failed", testrun.Count(files, testrun.Passed), testrun.Count(files, testrun.Failed))
	if skipped := testrun.Count(files, testrun.Skipped); skipped > 0 {
		counts += fmt.Sprintf(", %d skipped", skipped)
	}
	if broken := slices.DeleteFunc(slices.Clone(files), func(file testrun.File) bool { return file.Status != testrun.Errored }); len(broken) > 0 {
		counts += fmt.Sprintf("; %s could not be run", words.Count(len(broken), "file"))
	}
	p := c.page(&c.Out)
	if testrun.AllPassed(files) {
		p.line(boldGreen, "Success! "+counts+".")
	} else {
		p.line(boldRed, "Failure! "+counts+".")
	}
	p.flush()
}

const failureIndent = "    "

func (p *page) testFailure(failure testrun.Failure) {
	p.styled(boldRed, failureIndent+failure.Summary)
	p.printf(" (%s)\n", failure.Place)
	if failure.Detail != "" {
		p.gap()
		for line := range strings.Lines(p.console.Safe(failure.Detail) + "\n") {
			p.text.WriteString(strings.TrimRight(failureIndent+line, " \n") + "\n")
		}
	}
	if failure.Rows != nil {
		p.gap()
		p.comparison(failure.Rows)
	}
}

package testrun

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/testfile"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// mostExtraRows is how far a query is read past the rows that are expected.
const mostExtraRows = 1000

// perform runs one run block. After an apply that went wrong, later runs would only echo it, and cannot go on.
func (s Settings) perform(ctx context.Context, step step, scratch string) (run Run, canGoOn bool) {
	api := newAPI(step.Run, step.config.Secrets)
	b := s.newBench(step.config, step.Run, scratch, api)
	run = Run{Name: step.Name, Status: Passed, Failures: b.setUp(ctx)}
	if run.Failures == nil {
		o := b.apply(ctx)
		run.Failures = judgeErrors(step.Run, o.errors, api.unanswered)
		run.Warnings = o.warnings
	}
	canGoOn = run.Failures == nil
	if canGoOn {
		run.Failures = slices.Concat(run.takeExpectedWarning(step.Run), api.unused(), b.checkAsserts(ctx))
	}
	if len(run.Failures) > 0 {
		run.Status = Failed
	}
	run.mask(api.scrub)
	return run, canGoOn
}

func (b *bench) setUp(ctx context.Context) []Failure {
	if b.run.Setup == nil {
		return nil
	}
	err := b.withDatabase(ctx, b.run.Setup.Database, func(db providers.Database) error {
		statement, err := b.run.Setup.Render(db, providers.Scope{})
		if err != nil {
			return err
		}
		return db.Exec(ctx, statement)
	})
	if err == nil {
		return nil
	}
	detail := err.Error() + "\n\nIt runs on SQLite, before the apply: the configuration's tables exist only after the first run."
	return []Failure{{Place: b.run.Place, Summary: "setup_sql failed", Detail: detail}}
}

// judgeErrors compares the errors of an apply with what the run expects.
func judgeErrors(run *testfile.Run, errs []string, unanswered []Failure) (failures []Failure) {
	if len(unanswered) > 0 && !strings.Contains(run.ExpectError, "no respond") {
		return unanswered
	}
	if run.ExpectError != "" && len(errs) == 0 {
		return []Failure{{Place: run.Place, Summary: "The apply did not fail", Detail: fmt.Sprintf("expect_error asks for an error with %q.", run.ExpectError)}}
	}
	for _, message := range errs {
		switch {
		case run.ExpectError == "":
			failures = append(failures, Failure{Place: run.Place, Summary: "The apply failed", Detail: message + adviceOnSQL(message)})
		case !strings.Contains(message, run.ExpectError):
			detail := fmt.Sprintf("%s%s\n\nexpect_error asks for %q.", message, adviceOnSQL(message), run.ExpectError)
			failures = append(failures, Failure{Place: run.Place, Summary: "The apply failed with another error", Detail: detail})
		}
	}
	return failures
}

// notForSQLite matches the errors that SQL for another database, or for its tables, meets.
var notForSQLite = lazy.Regexp(`SQL logic error|no such (table|function|column)|syntax error|unrecognized token|has no value: only the columns|a query is (read-only|one statement)`)

func adviceOnSQL(message string) string {
	const opening = "\n\nTests run on SQLite, whatever the configuration's database is. "
	switch {
	case !notForSQLite.MatchString(message):
		return ""
	case strings.Contains(message, "control query"):
		return opening + "Give the rows in the run's control_rows, or create the table in its setup_sql."
	case strings.Contains(message, "pre_sql"), strings.Contains(message, "post_sql"), strings.Contains(message, "check "):
		return opening + "If this SQL is for another, such as T-SQL, set skip_hooks = true in the run, or take the SQL from a variable that the test sets. " +
			"A table that it needs can be created in setup_sql."
	}
	return opening + "Create the tables that this SQL reads in the run's setup_sql, or leave the source out with target."
}

// takeExpectedWarning removes the warnings that the run expects, and fails if there are none.
func (r *Run) takeExpectedWarning(run *testfile.Run) []Failure {
	if run.ExpectWarning == "" {
		return nil
	}
	before := len(r.Warnings)
	r.Warnings = slices.DeleteFunc(r.Warnings, func(warning string) bool { return strings.Contains(warning, run.ExpectWarning) })
	if len(r.Warnings) < before {
		return nil
	}
	return []Failure{{Place: run.Place, Summary: "The warning did not come", Detail: fmt.Sprintf("expect_warning asks for a warning with %q.", run.ExpectWarning)}}
}

func (b *bench) checkAsserts(ctx context.Context) (failures []Failure) {
	for _, assert := range b.run.Asserts {
		actual, err := b.query(ctx, assert.Query, len(assert.Rows)+mostExtraRows)
		if err != nil {
			failures = append(failures, Failure{Place: assert.Place, Summary: "The query of an assert failed", Detail: err.Error() + "\n\nIt runs on SQLite, whatever the configuration's database is."})
		} else if failure := compare(assert, actual); failure != nil {
			failures = append(failures, *failure)
		}
	}
	return failures
}

// mask takes the secrets out of a result, which outlives the set that knows them.
func (r *Run) mask(scrub func(string) string) {
	masked := func(value schema.Raw) schema.Raw {
		if text := scrub(value.Text); text != value.Text {
			return schema.Raw{Kind: schema.Text, Text: text}
		}
		return value
	}
	r.Warnings = each.Map(r.Warnings, scrub)
	for i := range r.Failures {
		failure := &r.Failures[i]
		failure.Detail = scrub(failure.Detail)
		if failure.Rows == nil {
			continue
		}
		for _, pair := range failure.Rows.Pairs {
			copy(pair.Expected, each.Map(pair.Expected, masked))
			copy(pair.Actual, each.Map(pair.Actual, masked))
		}
	}
}

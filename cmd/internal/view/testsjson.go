package view

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/decant/decant/cmd/internal/testrun"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/schema"
)

func (c *Console) printTests(files []testrun.File) {
	status := testrun.Failed
	if testrun.AllPassed(files) {
		status = testrun.Passed
	}
	c.printDocument("test",
		field("status", status),
		field("passed", testrun.Count(files, testrun.Passed)),
		field("failed", testrun.Count(files, testrun.Failed)),
		field("skipped", testrun.Count(files, testrun.Skipped)),
		field("files", each.Map(files, testFileJSON)))
}

func testFileJSON(file testrun.File) object {
	return object{
		field("path", file.Path),
		field("status", file.Status),
		field("diagnostics", each.Map(file.Diagnostics, diagnosticJSON)),
		field("runs", each.Map(file.Runs, testRunJSON)),
	}
}

func testRunJSON(run testrun.Run) object {
	return object{
		field("name", run.Name),
		field("status", run.Status),
		field("duration_ms", run.Duration.Milliseconds()),
		field("warnings", run.Warnings),
		field("failures", each.Map(run.Failures, testFailureJSON)),
	}
}

func testFailureJSON(failure testrun.Failure) object {
	members := object{field("summary", failure.Summary), optional("detail", failure.Detail), field("file", failure.File), field("line", failure.Line)}
	if failure.Rows == nil {
		return members
	}
	var expected, actual [][]schema.Raw
	for _, pair := range failure.Rows.Pairs {
		if pair.Expected != nil {
			expected = append(expected, pair.Expected)
		}
		if pair.Actual != nil {
			actual = append(actual, pair.Actual)
		}
	}
	return append(members, field("columns", failure.Rows.Columns), rowsField("expected", expected), rowsField("actual", actual))
}

// rowsField writes each value as text or null, so that no reader rounds one.
func rowsField(name string, rows [][]schema.Raw) member {
	tokens := []jsontext.Token{jsontext.String(name), jsontext.BeginArray}
	for _, row := range rows {
		tokens = append(tokens, jsontext.BeginArray)
		for _, value := range row {
			token := jsontext.String(value.Text)
			if value.IsNull() {
				token = jsontext.Null
			}
			tokens = append(tokens, token)
		}
		tokens = append(tokens, jsontext.EndArray)
	}
	return func(encoder *jsontext.Encoder) error {
		for _, token := range tokens {
			if err := encoder.WriteToken(token); err != nil {
				return err
			}
		}
		return encoder.WriteToken(jsontext.EndArray)
	}
}

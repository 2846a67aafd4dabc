package view

import (
	"encoding/xml"
	"strings"

	"github.com/decant/decant/cmd/internal/testrun"
	"github.com/decant/decant/internal/each"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name     string        `xml:"name,attr"`
	Class    string        `xml:"classname,attr"`
	Seconds  float64       `xml:"time,attr"`
	Failure  *junitMessage `xml:"failure"`
	Error    *junitMessage `xml:"error"`
	Skipped  *junitMessage `xml:"skipped"`
	Warnings string        `xml:"system-err,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the results as JUnit XML: a suite for each file, and a case for each run.
func (c *Console) JUnit(files []testrun.File) ([]byte, error) {
	encoded, err := xml.MarshalIndent(struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}{Suites: each.Map(files, c.junitSuite)}, "", "  ")
	return []byte(xml.Header + string(encoded) + "\n"), err
}

func (c *Console) junitSuite(file testrun.File) junitSuite {
	alone := []testrun.File{file}
	suite := junitSuite{Name: file.Path, Failures: testrun.Count(alone, testrun.Failed), Skipped: testrun.Count(alone, testrun.Skipped)}
	if file.Status == testrun.Errored { // a suite without cases would look like a success
		p := c.page(&Output{})
		for _, d := range file.Diagnostics {
			p.diagnostic(d)
		}
		suite.Errors = 1
		suite.Cases = []junitCase{{Name: file.Path, Class: file.Path, Error: &junitMessage{"The file could not be run", p.text.String()}}}
	}
	for _, run := range file.Runs {
		result := junitCase{Name: run.Name, Class: file.Path, Seconds: float64(run.Duration.Milliseconds()) / 1000, Warnings: c.Safe(strings.Join(run.Warnings, "\n"))}
		if run.Status == testrun.Skipped {
			result.Skipped = &junitMessage{Message: "An earlier run went wrong"}
		}
		p := c.page(&Output{})
		for _, failure := range run.Failures {
			p.gap()
			p.testFailure(failure)
			result.Failure = &junitMessage{run.Failures[0].Summary, p.text.String()}
		}
		suite.Cases = append(suite.Cases, result)
	}
	suite.Tests = len(suite.Cases)
	return suite
}

package load

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// This file is check { query }, which runs where a post_sql would, after it.

// offendersShown is how many of a check's rows its message has.
const offendersShown = 5

// tableCheck is a check with a query, and its table.
type tableCheck struct {
	*config.Check
	table *config.Table
}

func (c tableCheck) String() string {
	return fmt.Sprintf("%s: the check %q", c.table.Address(), c.Name)
}

// checks are those that use a control column, and those that do not.
type checks struct {
	once, perRow []tableCheck
}

func (r *run) sortChecks() (sorted checks, err error) {
	for _, table := range r.Source.Tables {
		for _, declared := range table.Checks {
			if declared.Query == nil {
				continue
			}
			check := tableCheck{declared, table}
			placed, err := r.sortHooks([]*config.SQL{check.Query})
			switch {
			case err != nil:
				return sorted, fmt.Errorf("%s: %w", check, err)
			case len(placed.perRow) > 0:
				sorted.perRow = append(sorted.perRow, check)
			default:
				sorted.once = append(sorted.once, check)
			}
		}
	}
	return sorted, nil
}

// verifier returns the Verify of c's Load, or nil. It leaves its warnings in c.
func (r *run) verifier(c *commit) func(context.Context, providers.QueryFunc) error {
	if len(r.checks.perRow) == 0 && (len(r.checks.once) == 0 || !r.commitsOnce) {
		return nil
	}
	return func(ctx context.Context, query providers.QueryFunc) error {
		c.checkWarnings = nil // of an attempt that was rolled back
		for _, u := range c.group {
			warn := func(text string) { c.checkWarnings = append(c.checkWarnings, r.inRow(u, text)) }
			err := r.runChecks(ctx, query, r.checks.perRow, r.Layout.rowOf(u).Fields(), undone, warn)
			if err != nil && len(c.group) > 1 {
				return r.Layout.inRow(u, err)
			} else if err != nil {
				return err
			}
		}
		if !r.commitsOnce {
			return nil
		}
		return r.runChecks(ctx, query, r.checks.once, nil, undone, func(text string) { c.checkWarnings = append(c.checkWarnings, text) })
	}
}

// What a failed check means for the rows, and the way on.
const (
	undone    = `The commit was undone, so its rows and cursor stay as they were. Mend the data or the check, or load anyway with severity = "warning"`
	committed = "The source commits more than once, so this check ran after its last commit, and the rows stay loaded"
)

// runChecks runs all of checks, so that one error names each that fails.
func (r *run) runChecks(ctx context.Context, query providers.QueryFunc, checks []tableCheck, each []providers.Field, outcome string, warn func(string)) error {
	var failures []string
	for _, check := range checks {
		statement, err := check.Query.Render(r.Database, providers.Scope{Run: r.Run, Each: each})
		var found offenders
		if err == nil {
			err = query(ctx, statement, found.name, func(row []schema.Raw) error { return found.add(row, r.Secrets.Scrub) })
		}
		switch {
		case err != nil:
			return fmt.Errorf("%s could not be run: %w", check, err)
		case found.count == 0:
		case check.Warns:
			warn(found.describe(check))
		default:
			failures = append(failures, found.describe(check))
		}
	}
	if len(failures) == 0 {
		return nil
	}
	return errors.New(strings.Join(append(failures, outcome), "\n"))
}

// offenders are the rows that a check's query has returned.
type offenders struct {
	columns []string
	first   []string
	count   int64
}

func (o *offenders) name(columns []string) error {
	o.columns = columns
	return nil
}

func (o *offenders) add(row []schema.Raw, scrub func(string) string) error {
	o.count++
	if o.count > offendersShown {
		return nil
	}
	fields := make([]string, len(row))
	for i, value := range row {
		fields[i] = spell(value, scrub(value.Text))
		if o.columns[i] != "" {
			fields[i] = o.columns[i] + " = " + fields[i]
		}
	}
	o.first = append(o.first, "  "+strings.Join(fields, ", "))
	return nil
}

// spell writes text, which stands for value, for a message.
func spell(value schema.Raw, text string) string {
	switch {
	case value.IsNull():
		return "null"
	case value.Kind == schema.Text:
		return fmt.Sprintf("%.100q", text)
	}
	return fmt.Sprintf("%.100s", text)
}

func (o *offenders) describe(check tableCheck) string {
	heading := fmt.Sprintf("%s found %s", check, countOfRows(o.count))
	if check.Message != "" {
		heading += ": " + check.Message
	}
	lines := append([]string{heading}, o.first...)
	if o.count > offendersShown {
		lines = append(lines, "  and "+humanize.Comma(o.count-offendersShown)+" more")
	}
	return strings.Join(lines, "\n")
}

package view

import (
	"errors"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/words"
)

func diagnosticJSON(d config.Diagnostic) object {
	severity := word("error")
	if d.Warning {
		severity = "warning"
	}
	return object{
		field("severity", severity),
		field("summary", d.Summary),
		optional("detail", d.Detail),
		optional("file", d.File),
		optional("line", d.Line),
		optional("column", d.Column),
		optional("width", d.Width),
		optional("block", d.Block),
		optional("snippet", d.Snippet),
		optional("module", d.Module),
		optional("call_file", d.CallFile),
		optional("call_line", d.CallLine),
		optional("other_instances", d.OtherInstances),
	}
}

// Error reports what ended a command.
func (c *Console) Error(err error) {
	if missing, ok := errors.AsType[*config.MissingError](err); ok {
		c.Diagnostics(missing.Diagnostics)
		return
	}
	c.Diagnostics([]config.Diagnostic{{Summary: err.Error()}})
}

// Warningf reports something that does not fail the command.
func (c *Console) Warningf(format string, args ...any) {
	c.Diagnostics([]config.Diagnostic{{Warning: true, Summary: fmt.Sprintf(format, args...)}})
}

// Warn prints an event if it is a warning. That of a retry is not counted.
func (c *Console) Warn(event engine.Event) {
	switch warning, isWarning := event.(engine.Warning); {
	case !isWarning:
	case warning.IsRetry:
		c.report(config.Diagnostic{Warning: true, Summary: warning.Source + ": " + warning.Message})
	case warning.Source == "":
		c.Warningf("%s", warning.Message)
	default:
		c.Warningf("%s: %s", warning.Source, warning.Message)
	}
}

// Diagnostics reports mistakes and warnings, on standard error or as JSON.
func (c *Console) Diagnostics(diagnostics []config.Diagnostic) {
	for _, d := range diagnostics {
		if d.Warning {
			c.warnings.Add(1)
		}
		c.report(d)
	}
}

// Warnings is how many have been reported, apart from those of retries.
func (c *Console) Warnings() int { return int(c.warnings.Load()) }

func (c *Console) report(d config.Diagnostic) {
	if c.Mode == JSONLines {
		c.printEvent("diagnostic", diagnosticJSON(d)...)
	} else if !c.keepForDocument(d) {
		p := c.page(&c.Err)
		p.diagnostic(d)
		p.flush()
	}
}

func (c *Console) keepForDocument(d config.Diagnostic) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Mode != JSONDocument || c.document {
		return false
	}
	c.pending = append(c.pending, diagnosticJSON(d))
	return true
}

// Validation reports the result of validate.
func (c *Console) Validation(diagnostics []config.Diagnostic) {
	c.Diagnostics(diagnostics)
	warnings := 0
	for _, d := range diagnostics {
		if d.Warning {
			warnings++
		}
	}
	errors := len(diagnostics) - warnings
	switch {
	case c.Mode == JSONDocument:
		c.printDocument("validation", field("valid", errors == 0), field("error_count", errors), field("warning_count", warnings))
	case errors > 0:
		c.Notef("The configuration has %s.\n", words.Count(errors, "error"))
	case warnings > 0:
		c.Successf("The configuration is valid, with %s.", words.Count(warnings, "warning"))
	default:
		c.Successf("The configuration is valid.")
	}
}

func (p *page) diagnostic(d config.Diagnostic) {
	colour, label := boldRed, "Error: "
	if d.Warning {
		colour, label = boldYellow, "Warning: "
	}
	p.styled(colour, label)
	p.hanging("  ", d.Summary)
	if d.File != "" {
		p.gap()
		p.place(d, colour)
	}
	if d.Detail != "" {
		p.gap()
		p.hanging("", d.Detail)
	}
	if d.File != "" || d.Detail != "" {
		p.gap()
	}
}

// snippetMargin is how much of a very long line is shown around the mistake.
const snippetMargin = 100

func (p *page) place(d config.Diagnostic, colour style) {
	p.printf("  on %s", d.File)
	if d.Line > 0 {
		p.printf(" line %d", d.Line)
	}
	if d.Block != "" {
		p.printf(", in %s", d.Block)
	}
	if d.Module != "" {
		p.printf(",\n  for %s (%s line %d)", d.Module, d.CallFile, d.CallLine)
	}
	if d.OtherInstances > 0 {
		p.printf(" and %s", words.Count(d.OtherInstances, "other instance"))
	}
	p.printf(":\n")
	if d.Snippet == "" {
		return
	}

	// The line is masked whole, since a secret may straddle the underline's ends.
	shown := func(text string) string { return p.console.Inline(strings.ReplaceAll(text, "\t", "  ")) }
	snippet := []rune(d.Snippet)
	from := min(max(d.Column-1, 0), len(snippet))
	line := shown(p.console.Secrets.Scrub(d.Snippet))
	start := ansi.StringWidth(shown(string(snippet[:from])))
	end := ansi.StringWidth(shown(string(snippet[:min(from+max(d.Width, 0), len(snippet))])))
	end = min(end, start+snippetMargin, ansi.StringWidth(line))

	line = ansi.Truncate(line, end+snippetMargin, "…")
	if hidden := start - snippetMargin; hidden > 0 {
		line = ansi.TruncateLeft(line, hidden+1, "…")
		start, end = start-hidden, end-hidden
	}
	gutter := fmt.Sprintf("  %3d: ", d.Line)
	p.styled(faint, gutter)
	p.line(plain, line)
	if d.Column > 0 {
		p.printf("%*s", len(gutter)+start, "")
		p.line(colour, strings.Repeat("^", max(end-start, 1)))
	}
}

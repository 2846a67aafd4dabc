package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/words"
)

const barWidth = 16

type runningLoad struct {
	engine.Progress
	started, reported time.Time
}

// statusLines shows each running load on a line. A line that wrapped, or
// scrolled off the screen, could not be erased again.
func (c *Console) statusLines(loads []*runningLoad, now time.Time) []string {
	width, height := c.Out.Size()
	var lines []string
	for i, load := range loads {
		if i >= height-2 {
			return append(lines, c.Cut(fmt.Sprintf("  and %d more", len(loads)-i), width-1)+"\n")
		}
		lines = append(lines, c.Cut(fmt.Sprintf("  %s  %s%s", load.Source, load.bar(), load.describe(now)), width-1)+"\n")
	}
	return lines
}

// bar is empty until a total is known.
func (l *runningLoad) bar() string {
	var done, total int64
	switch {
	case l.ControlRows > 1:
		done, total = l.ControlRowsDone, l.ControlRows
	case l.TotalRecords > 0:
		done, total = l.Records, l.TotalRecords
	case l.TotalPages > 0:
		done, total = l.Pages, l.TotalPages
	default:
		return ""
	}
	done = min(done, total) // an API's total can be too low
	full := int(barWidth * done / total)
	return fmt.Sprintf("%s%s %3d%%  ", strings.Repeat("█", full), strings.Repeat("░", barWidth-full), 100*done/total)
}

func (l *runningLoad) describe(now time.Time) string {
	elapsed := now.Sub(l.started)
	parts := []string{max(elapsed, 0).Truncate(time.Second).String()}
	// A wait comes early, where a narrow terminal does not cut it off.
	if wait := l.WaitUntil.Sub(now); wait > 0 {
		waiting := "waiting " + (wait + time.Second - 1).Truncate(time.Second).String()
		if l.WaitReason != "" {
			waiting += " (" + l.WaitReason + ")"
		}
		parts = append(parts, waiting)
	}
	if l.ControlRows > 1 {
		parts = append(parts, humanize.Comma(l.ControlRowsDone)+" of "+words.Count(l.ControlRows, "control row"))
	}
	parts = append(parts, words.Count(l.Pages, "page"), words.Count(l.Rows, "row"))
	if elapsed >= time.Second && l.Rows > 0 {
		parts = append(parts, words.Count(int64(float64(l.Rows)/elapsed.Seconds()+0.5), "row")+"/s")
	}
	return strings.Join(parts, ", ")
}

func (l *runningLoad) progressJSON(now time.Time) object {
	progress := object{
		field("source", l.Source),
		field("elapsed_ms", now.Sub(l.started).Milliseconds()),
		field("pages", l.Pages),
		field("records", l.Records),
		field("rows", l.Rows),
		field("control_rows_done", l.ControlRowsDone),
		optional("control_rows", l.ControlRows),
		optional("total_pages", l.TotalPages),
		optional("total_records", l.TotalRecords),
	}
	if l.WaitUntil.After(now) {
		progress = append(progress, field("wait_until", l.WaitUntil.UTC()), optional("wait_reason", l.WaitReason))
	}
	return progress
}

package view

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/state"
)

const (
	redrawEvery = 100 * time.Millisecond
	reportEvery = 10 * time.Second // in a log or as JSON, where lines cannot be redrawn
)

// Apply shows the events of a running apply.
type Apply struct {
	console *Console
	stop    context.CancelFunc
	ticker  sync.WaitGroup
	begin   sync.Once

	mu      sync.Mutex
	running []*runningLoad
}

// StartApply begins to show progress. Call Stop when the apply has ended.
func (c *Console) StartApply() *Apply {
	ctx, stop := context.WithCancel(context.Background())
	a := &Apply{console: c, stop: stop}
	a.ticker.Go(func() {
		ticks := time.Tick(redrawEvery)
		for {
			select {
			case <-ctx.Done():
				return
			case now := <-ticks:
				a.tick(now)
			}
		}
	})
	return a
}

// Stop ends the progress display. It may be called again.
func (a *Apply) Stop() {
	a.stop()
	a.ticker.Wait()
	a.console.setStatus(nil)
}

// Notify shows one event.
func (a *Apply) Notify(event engine.Event) {
	if a.console.Mode == Human {
		a.begin.Do(func() { a.console.Printf("\n") })
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch event := event.(type) {
	case engine.Warning:
		a.console.Warn(event)
	case engine.Printed:
		// Each line says whose it is, so that none can pass for decant's own.
		for _, line := range strings.Split(strings.TrimRight(event.Message, "\r\n"), "\n") {
			a.say(event.Source, plain, event.Hook+": "+strings.TrimSuffix(line, "\r"))
		}
		a.emit("printed", object{field("source", event.Source), field("hook", event.Hook), field("message", event.Message)})
	case engine.Altered:
		done := fmt.Sprintf("%s %q", looks[event.Table.Action].past, event.Table.Name)
		a.say(event.Table.Address, plain, done)
		a.emit("altered", append(object{field("database", event.Database)}, tableChangeJSON(event.Table)...))
	case engine.LoadStarted:
		now := time.Now()
		a.running = append(a.running, &runningLoad{Progress: engine.Progress{Source: event.Source}, started: now, reported: now})
		a.say(event.Source, plain, "Loading...")
		a.emit("load_started", object{field("source", event.Source)})
	case engine.Progress: // tick shows it
		for _, load := range a.running {
			if load.Source == event.Source {
				load.Progress = event
			}
		}
	case engine.LoadFinished:
		a.running = slices.DeleteFunc(a.running, func(load *runningLoad) bool { return load.Source == event.Address })
		colour, text := ending(event.SourceRun)
		a.say(event.Address, colour, text)
		a.emit("load_finished", sourceRunJSON(event.SourceRun))
	}
}

// say prints a line about a table or source, if a person reads the output.
func (a *Apply) say(address string, colour style, text string) {
	if a.console.Mode == Human {
		p := a.console.page(&a.console.Out)
		p.styled(bold, address+": ")
		p.line(colour, text)
		p.flush()
	}
}

// emit prints an event, if a program reads the output.
func (a *Apply) emit(kind word, members object) {
	if a.console.Mode == JSONLines {
		a.console.printEvent(kind, members...)
	}
}

func (a *Apply) tick(now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	c := a.console
	if c.Mode == Human && c.Out.Size != nil {
		c.setStatus(c.statusLines(a.running, now))
		return
	}
	for _, load := range a.running {
		if now.Sub(load.reported) < reportEvery {
			continue
		}
		load.reported = now
		a.say(load.Source, plain, "Still loading... ["+c.Inline(load.describe(now))+"]")
		a.emit("progress", load.progressJSON(now))
	}
}

func ending(source state.SourceRun) (style, string) {
	after := " after " + Duration(source.Duration)
	switch {
	case source.Retries > 0:
		after += fmt.Sprintf(" [%s, %s]", words.Count(source.Requests, "request"), words.Count(source.Retries, "retry"))
	case source.Requests > 0:
		after += fmt.Sprintf(" [%s]", words.Count(source.Requests, "request"))
	}
	switch source.Outcome {
	case state.Skipped:
		return yellow, "Skipped"
	case state.Failed:
		return red, "Failed" + after
	}
	return plain, "Load complete" + after
}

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

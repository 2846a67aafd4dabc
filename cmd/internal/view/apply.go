package view

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/words"
	"github.com/decant/decant/state"
)

const (
	redrawEvery = 100 * time.Millisecond
	reportEvery = 10 * time.Second // where lines cannot be redrawn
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
		ticker := time.NewTicker(redrawEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case now := <-ticker.C:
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
	a.track(event)
	switch event := event.(type) {
	case engine.Progress: // tick shows it
	case engine.Warning:
		a.console.Warn(event)
	default:
		if a.console.Mode == JSONLines {
			a.console.eventJSON(event)
		} else {
			a.console.event(event)
		}
	}
}

// Warn prints an event if it is a warning, for a command that shows no progress.
func (c *Console) Warn(event engine.Event) {
	if warning, ok := event.(engine.Warning); ok && warning.Source == "" {
		c.Warningf("%s", warning.Message)
	} else if ok {
		c.Warningf("%s: %s", warning.Source, warning.Message)
	}
}

func (a *Apply) track(event engine.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch event := event.(type) {
	case engine.LoadStarted:
		now := time.Now()
		a.running = append(a.running, &runningLoad{Progress: engine.Progress{Source: event.Source}, started: now, reported: now})
	case engine.Progress:
		for _, load := range a.running {
			if load.Source == event.Source {
				load.Progress = event
			}
		}
	case engine.LoadFinished:
		a.running = slices.DeleteFunc(a.running, func(load *runningLoad) bool { return load.Source == event.Address })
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
		if c.Mode == JSONLines {
			c.printJSON(newProgressJSON(load, now))
		} else {
			c.Printf("%s: Still loading... [%s]\n", load.Source, c.Inline(load.describe(now)))
		}
	}
}

func (c *Console) event(event engine.Event) {
	p := c.page(&c.Out)
	switch event := event.(type) {
	case engine.Altered:
		p.styled(bold, event.Table.Address+": ")
		p.printf("%s %q\n", looks[event.Table.Action].past, event.Table.Name)
	case engine.LoadStarted:
		p.styled(bold, event.Source+": ")
		p.line(plain, "Loading...")
	case engine.LoadFinished:
		p.styled(bold, event.Address+": ")
		p.line(ending(event.SourceRun))
	}
	p.flush()
}

func ending(source state.SourceRun) (style, string) {
	after := " after " + duration(source.Duration)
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

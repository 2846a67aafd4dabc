package view

import (
	"time"

	"github.com/decant/decant/engine"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/state"
)

type runJSON struct {
	ID        string          `json:"id"`
	StartedAt time.Time       `json:"started_at"`
	Duration  int64           `json:"duration_ms"`
	Outcome   word            `json:"outcome"`
	Added     int             `json:"added"`
	Changed   int             `json:"changed"`
	Destroyed int             `json:"destroyed"`
	Sources   []sourceRunJSON `json:"sources"`
	Error     string          `json:"error,omitzero"`
}

type sourceRunJSON struct {
	Source   string         `json:"source"`
	Outcome  word           `json:"outcome"`
	Duration int64          `json:"duration_ms"`
	Requests int64          `json:"requests"`
	Retries  int64          `json:"retries"`
	Tables   []tableRunJSON `json:"tables"`
	Errors   []string       `json:"errors"`
}

type tableRunJSON struct {
	nameJSON
	Mode      word  `json:"mode"`
	Inserted  int64 `json:"inserted"`
	Updated   int64 `json:"updated"`
	Unchanged int64 `json:"unchanged"`
	Deleted   int64 `json:"deleted"`
	Rejected  int64 `json:"rejected"`
}

type progressJSON struct {
	stamp
	Source          string    `json:"source"`
	Elapsed         int64     `json:"elapsed_ms"`
	Pages           int64     `json:"pages"`
	Records         int64     `json:"records"`
	Rows            int64     `json:"rows"`
	ControlRowsDone int64     `json:"control_rows_done"`
	ControlRows     int64     `json:"control_rows,omitzero"`
	TotalPages      int64     `json:"total_pages,omitzero"`
	TotalRecords    int64     `json:"total_records,omitzero"`
	WaitUntil       time.Time `json:"wait_until,omitzero"`
	WaitReason      string    `json:"wait_reason,omitzero"`
}

func newRunJSON(run state.Run) runJSON {
	return runJSON{
		ID:        run.ID,
		StartedAt: run.StartedAt.UTC(),
		Duration:  run.Duration.Milliseconds(),
		Outcome:   word(runOutcome(run)),
		Added:     run.Added,
		Changed:   run.Changed,
		Destroyed: run.Destroyed,
		Sources:   each.Map(run.Sources, newSourceRunJSON),
		Error:     run.Error,
	}
}

func newSourceRunJSON(source state.SourceRun) sourceRunJSON {
	return sourceRunJSON{
		Source:   source.Address,
		Outcome:  word(source.Outcome),
		Duration: source.Duration.Milliseconds(),
		Requests: source.Requests,
		Retries:  source.Retries,
		Tables: each.Map(source.Tables, func(t state.TableRun) tableRunJSON {
			return tableRunJSON{newNameJSON(t.Address, t.Name), word(t.Mode), t.Inserted, t.Updated, t.Unchanged, t.Deleted, t.Rejected}
		}),
		Errors: source.Errors,
	}
}

func newProgressJSON(load *runningLoad, now time.Time) progressJSON {
	progress := progressJSON{
		stamp:           newStamp("progress"),
		Source:          load.Source,
		Elapsed:         now.Sub(load.started).Milliseconds(),
		Pages:           load.Pages,
		Records:         load.Records,
		Rows:            load.Rows,
		ControlRowsDone: load.ControlRowsDone,
		ControlRows:     load.ControlRows,
		TotalPages:      load.TotalPages,
		TotalRecords:    load.TotalRecords,
	}
	if load.WaitUntil.After(now) {
		progress.WaitUntil, progress.WaitReason = load.WaitUntil.UTC(), load.WaitReason
	}
	return progress
}

func (c *Console) eventJSON(event engine.Event) {
	switch event := event.(type) {
	case engine.Altered:
		c.printJSON(struct {
			stamp
			Database string `json:"database"`
			tableChangeJSON
		}{newStamp("altered"), event.Database, newTableChangeJSON(event.Table)})
	case engine.LoadStarted:
		c.printJSON(struct {
			stamp
			Source string `json:"source"`
		}{newStamp("load_started"), event.Source})
	case engine.LoadFinished:
		c.printJSON(struct {
			stamp
			sourceRunJSON
		}{newStamp("load_finished"), newSourceRunJSON(event.SourceRun)})
	}
}

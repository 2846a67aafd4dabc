package engine

import (
	"errors"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/providers"
)

// Misfit is the first value that does not fit a column, and how many do not.
type Misfit struct {
	Table, Column string
	Count         int
	Record        int
	Value, Reason string
}

// A trial extracts rows for no database, and gathers what does not fit.
type trial struct {
	*extract.Extractor
	misfits []Misfit
}

func (e *Engine) newTrial(source *config.Source, fetch providers.Fetch, rows func(int, []providers.Row) error) (*trial, error) {
	program, err := extract.Compile(source, e.Secrets)
	if err != nil {
		return nil, err
	}
	t := &trial{}
	t.Extractor = program.Start(fetch.Scope, 1, extract.Output{Rows: rows, Bad: t.note})
	return t, nil
}

func (t *trial) note(bad *extract.BadValue) error {
	i := slices.IndexFunc(t.misfits, func(m Misfit) bool { return m.Table == bad.Table.Address() && m.Column == bad.Column })
	if i < 0 {
		i = len(t.misfits)
		t.misfits = append(t.misfits, Misfit{Table: bad.Table.Address(), Column: bad.Column, Record: bad.Record, Value: bad.Value, Reason: bad.Reason.Error()})
	}
	if t.misfits[i].Count++; t.misfits[i].Count >= mostSampled {
		return errSampled
	}
	return nil
}

// extractOnly extracts a document, and ends the read with it.
func (t *trial) extractOnly(document providers.Document) error {
	if err := t.Extract(document); err != nil && !errors.Is(err, errSampled) {
		return err
	}
	return errSampled
}

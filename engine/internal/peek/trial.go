package peek

import (
	"errors"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/providers"
)

// Misfit is engine.Misfit.
type Misfit struct {
	Table, Column string
	Count, Record int
	Value, Reason string
}

// A Trial extracts rows for no database, and gathers what does not fit.
type Trial struct {
	*extract.Extractor
	Misfits []Misfit
}

// NewTrial hands the rows of each of source's tables, by its index, to rows.
func NewTrial(p *project.Project, source *config.Source, fetch providers.Fetch, rows func(int, []providers.Row) error) (*Trial, error) {
	program, err := extract.Compile(source, p.Secrets)
	if err != nil {
		return nil, err
	}
	t := &Trial{}
	t.Extractor = program.Start(fetch.Scope, 1, extract.Output{Rows: rows, Bad: t.note})
	return t, nil
}

func (t *Trial) note(bad *extract.BadValue) error {
	i := slices.IndexFunc(t.Misfits, func(m Misfit) bool { return m.Table == bad.Table.Address() && m.Column == bad.Column })
	if i < 0 {
		i = len(t.Misfits)
		t.Misfits = append(t.Misfits, Misfit{Table: bad.Table.Address(), Column: bad.Column, Record: bad.Record, Value: bad.Value, Reason: bad.Reason.Error()})
	}
	t.Misfits[i].Count++
	if t.Misfits[i].Count >= MostRecords {
		return ErrEnough
	}
	return nil
}

// ExtractOnly extracts a document, and ends the read with it.
func (t *Trial) ExtractOnly(document providers.Document) error {
	if err := t.Extract(document); err != nil && !errors.Is(err, ErrEnough) {
		return err
	}
	return ErrEnough
}

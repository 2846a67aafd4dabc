package peek

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/sending"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Preview has the fields of engine.Preview.
type Preview struct {
	Columns, Unmatched []string
	Rows               [][]schema.Raw
	More               bool
	Misfits            []Misfit
	LeftOut            int
}

// Table extracts a table's rows from the first response of its source. A limit of 0 is none.
func Table(ctx context.Context, p *project.Project, typed string, limit int, allowSend bool) (*Preview, error) {
	wanted := address.Typed(typed)
	table := p.Table(wanted)
	if table == nil {
		if _, err := p.Source(wanted); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("preview takes a table; for the fields of a source, run decant discover %s", address.Argument(wanted))
	}
	if of := table.HistoryOf; of != nil {
		return nil, fmt.Errorf("%s gets its rows from %s, not from a source: preview that, or run decant query %s", wanted, of.Address(), address.Argument(wanted))
	}
	source := table.Source
	if err := sending.RefuseChanges(source, allowSend); err != nil {
		return nil, err
	}
	reader, fetch, err := FirstFetch(ctx, p, source)
	if err != nil {
		return nil, err
	}
	nameOf := func(column *config.Column) string { return column.Name }
	preview := &Preview{Columns: each.Map(table.Columns, nameOf)}
	trial, err := NewTrial(p, source, fetch, func(index int, rows []providers.Row) error {
		if source.Tables[index] != table {
			return nil
		}
		return preview.add(table, rows, limit)
	})
	if err != nil {
		return nil, err
	}
	if err := Read(ctx, reader, fetch, trial.ExtractOnly); err != nil {
		return nil, err
	}
	preview.Misfits = slices.DeleteFunc(trial.Misfits, func(m Misfit) bool { return project.Family(p.Table(m.Table)) != project.Family(table) })
	seen := trial.Seen()[slices.Index(source.Tables, table)]
	preview.LeftOut = int(seen.LeftOut + seen.Undecided)
	if len(preview.Rows)+preview.LeftOut > 0 {
		preview.Unmatched = each.Map(trial.Unmatched()[table], nameOf)
	}
	return preview, nil
}

func (p *Preview) add(table *config.Table, rows []providers.Row, limit int) error {
	for _, row := range rows {
		if row.Delete || row.UpdateOnly {
			continue
		}
		if limit > 0 && len(p.Rows) == limit {
			p.More = true
			return ErrEnough
		}
		shown := make([]schema.Raw, len(row.Values))
		for i, value := range row.Values {
			shown[i] = asStored(value, table.Columns[i].Type)
		}
		p.Rows = append(p.Rows, shown)
	}
	return nil
}

func asStored(v schema.Value, t schema.Type) schema.Raw {
	if !v.Valid {
		return schema.Raw{Kind: schema.Null}
	}
	switch t.Kind {
	case schema.TinyInt, schema.SmallInt, schema.Int, schema.BigInt, schema.Decimal, schema.Float, schema.Money, schema.Bit:
		return schema.Raw{Kind: schema.Number, Text: v.Format(t)}
	default:
		return schema.Raw{Kind: schema.Text, Text: v.Format(t)}
	}
}

// Misfit is engine.Misfit.
type Misfit struct {
	Table, Column string
	Count, Record int
	Value, Reason string
	// Rule, such as where, check "x" or column "y", is set if an expression failed or did not hold. There is then no Value.
	Rule string
}

// A Trial extracts rows for no database, and gathers what does not fit.
type Trial struct {
	*extract.Extractor
	Misfits []Misfit
	tables  []*config.Table
}

// NewTrial hands the rows of each of source's tables, by its index, to rows.
func NewTrial(p *project.Project, source *config.Source, fetch providers.Fetch, rows func(int, []providers.Row) error) (*Trial, error) {
	program, err := extract.Compile(source, p.Secrets)
	if err != nil {
		return nil, err
	}
	t := &Trial{tables: source.Tables}
	t.Extractor = program.Start(fetch.Scope, 1, extract.Output{Rows: rows, Bad: t.note})
	return t, nil
}

func (t *Trial) note(bad *extract.BadValue) error {
	i := slices.IndexFunc(t.Misfits, func(m Misfit) bool {
		return m.Table == bad.Table.Address() && m.Column == bad.Column && m.Rule == bad.Rule
	})
	if i < 0 {
		i = len(t.Misfits)
		t.Misfits = append(t.Misfits, Misfit{Table: bad.Table.Address(), Column: bad.Column, Record: bad.Record, Value: bad.Value, Reason: bad.Reason.Error(), Rule: bad.Rule})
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
		return fmt.Errorf("%s: %w", document.Origin, err)
	}
	for i, seen := range t.Seen() {
		for _, f := range seen.Failures {
			rule, reason := f.Rule()
			t.Misfits = append(t.Misfits, Misfit{Table: t.tables[i].Address(), Count: int(f.Rows), Record: int(f.Record), Reason: reason, Rule: rule + " (only a warning)"})
		}
	}
	return ErrEnough
}

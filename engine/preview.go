package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/extract"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/format"
	"github.com/decant/decant/providers/schema"
)

// Preview is a table's rows from the first response, as they would be stored.
type Preview struct {
	Origin  string
	Columns []string
	Rows    [][]schema.Raw
	More    bool // the response has rows past the limit
	// Misfits are those of the table's whole family, since one keeps its record out of them all.
	Misfits   []Misfit
	Unmatched []string // columns whose path no record had
}

// Misfit is the first value that does not fit a column, and how many do not.
type Misfit struct {
	Table, Column string
	Count         int
	Record        int
	Value, Reason string
}

// Preview fetches one response and writes nothing. A limit of 0 is none.
// allowSend lets it send a POST or run a job.
func (e *Engine) Preview(ctx context.Context, address string, limit int, allowSend bool) (*Preview, error) {
	i := slices.IndexFunc(e.Config.Sources, func(s *config.Source) bool { return tableAt(s, address) != nil })
	if i < 0 {
		if slices.Contains(e.addresses(), address) {
			return nil, fmt.Errorf("preview takes a table; for the fields of a source, run decant discover %s", address)
		}
		return nil, unknownAddress("", address, e.addresses())
	}
	source := e.Config.Sources[i]
	table := tableAt(source, address)
	if err := refuseChanges(source, allowSend); err != nil {
		return nil, err
	}
	reader, fetch, err := e.firstFetch(ctx, source)
	if err != nil {
		return nil, err
	}
	preview := &Preview{}
	for _, column := range table.Columns {
		preview.Columns = append(preview.Columns, column.Name)
	}
	trial, err := e.newTrial(source, fetch, func(index int, rows []providers.Row) error {
		if source.Tables[index] != table {
			return nil
		}
		return preview.add(table, rows, limit)
	})
	if err != nil {
		return nil, err
	}
	err = readFirst(ctx, reader, e.observed(fetch, source.Address()), func(document providers.Document) error {
		preview.Origin = document.Origin
		return trial.extractOnly(document)
	})
	if err != nil {
		return nil, err
	}
	preview.Misfits = slices.DeleteFunc(trial.misfits, func(m Misfit) bool { return family(tableAt(source, m.Table)) != family(table) })
	if len(preview.Rows) > 0 {
		for _, column := range trial.Unmatched()[table] {
			preview.Unmatched = append(preview.Unmatched, column.Name)
		}
	}
	return preview, nil
}

func (p *Preview) add(table *config.Table, rows []providers.Row, limit int) error {
	for _, row := range rows {
		if row.Delete {
			continue
		}
		if p.More = limit > 0 && len(p.Rows) == limit; p.More {
			return errSampled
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

// ErrMayChangeAPI is wrapped by a look at a source that was not allowed to send its request.
var ErrMayChangeAPI = errors.New("which may change the API's data or use up an export")

// refuseChanges keeps a look at a source from changing the API. Only its user
// can tell a search from any other POST, or knows that a job can be run again.
func refuseChanges(source *config.Source, allowed bool) error {
	spec, reads := source.HTTP, source.Format
	switch {
	case spec == nil:
	case spec.Method != get && spec.Method != post:
		return fmt.Errorf("%s sends %s, which changes the API's data, so only decant apply sends it", source.Address(), spec.Method)
	case spec.Action && reads.Records == nil && reads.Format == format.JSON && spec.Pagination == nil:
		return fmt.Errorf("%s is an action, a POST without tables, so only decant apply sends it. "+
			"If it is a search, say in its block where the records are, as in records = \"$.data[*]\"", source.Address())
	case !allowed && sideEffect(spec) != "":
		return fmt.Errorf("%s %s, %w", source.Address(), sideEffect(spec), ErrMayChangeAPI)
	}
	return nil
}

// sideEffect says what a source does beyond plain GETs.
func sideEffect(spec *providers.HTTP) string {
	switch {
	case spec.Start != nil:
		return "starts a job"
	case spec.Method != get:
		return "sends " + spec.Method
	case spec.Poll != nil:
		return "waits for a job"
	}
	return ""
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

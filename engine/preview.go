package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Preview is a table's rows from the first response, as they would be stored.
type Preview struct {
	Columns []string
	Rows    [][]schema.Raw
	More    bool // the response has rows past the limit
	// Misfits are those of the table's whole family, since one keeps its record out of them all.
	Misfits   []Misfit
	Unmatched []string // columns whose path no record had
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
	err = readFirst(ctx, reader, e.observed(fetch, source.Address()), trial.extractOnly)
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

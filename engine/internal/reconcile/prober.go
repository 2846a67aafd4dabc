package reconcile

import (
	"context"
	"fmt"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// prober puts diff's questions to the live rows. After a failure it keeps the
// error and asks no more.
type prober struct {
	providers.Database
	ctx context.Context
	err error
}

func (p *prober) ask(table schema.Name, question func() error) {
	if p.err != nil {
		return
	}
	if err := question(); err != nil {
		p.err = fmt.Errorf("checking the rows of %s: %w", table, err)
	}
}

func (p *prober) Count(table schema.Name, columns []string) (rows int64, values []int64) {
	p.ask(table, func() (err error) {
		rows, values, err = p.CountValues(p.ctx, table, columns)
		return err
	})
	if p.err != nil {
		return 0, make([]int64, len(columns))
	}
	return rows, values
}

func (p *prober) Repeats(table schema.Name, key []providers.ColumnChange) (repeats int64) {
	p.ask(table, func() (err error) {
		repeats, err = p.CountRepeats(p.ctx, table, key)
		return err
	})
	return repeats
}

func (p *prober) Scan(table schema.Name, column providers.LiveColumn, minBytes int, visit func(string)) {
	p.ask(table, func() error { return p.ScanValues(p.ctx, table, column, minBytes, visit) })
}

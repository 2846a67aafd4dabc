package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

var errEnoughRows = errors.New("enough rows")

// Query yields the first rows of table.X, the control rows of source.X, or the
// rows of a SELECT on the database with that label, which may be empty when
// there is only one. A limit of 0 is none.
func (e *Engine) Query(ctx context.Context, what, database string, limit int, header func([]string) error, row func([]schema.Raw) error) error {
	if limit <= 0 {
		limit = math.MaxInt32
	}
	left := limit
	limited := func(values []schema.Raw) error {
		if left--; left < 0 {
			return errEnoughRows
		}
		return row(values)
	}
	err := e.query(ctx, strings.TrimSpace(what), database, limit, header, limited)
	if errors.Is(err, errEnoughRows) {
		return nil
	}
	return err
}

func (e *Engine) query(ctx context.Context, what, database string, limit int, header func([]string) error, row func([]schema.Raw) error) error {
	for _, source := range e.Config.Sources {
		if source.Address() == what {
			return e.queryControl(ctx, source, header, row)
		}
		if table := tableAt(source, what); table != nil {
			return e.queryTable(ctx, table, limit, header, row)
		}
	}
	if len(strings.Fields(what)) < 2 {
		return unknownAddress("", what, e.addresses())
	}
	declared, err := e.databaseNamed(database)
	if err != nil {
		return err
	}
	db, err := e.database(ctx, declared, true)
	if err != nil {
		return err
	}
	return db.Query(ctx, providers.Statement{SQL: what}, header, row)
}

func (e *Engine) databaseNamed(label string) (*config.Database, error) {
	var labels []string
	for _, db := range e.Config.Databases {
		if db.Label == strings.TrimPrefix(label, "database.") || label == "" && len(e.Config.Databases) == 1 {
			return db, nil
		}
		labels = append(labels, db.Label)
	}
	return nil, fmt.Errorf("say which database to ask with -database: %s", strings.Join(labels, ", "))
}

func (e *Engine) queryTable(ctx context.Context, table *config.Table, limit int, header func([]string) error, row func([]schema.Raw) error) error {
	if table.NameUsesEach {
		return fmt.Errorf("%s is one table for each control row: decant state show %[1]s lists them, and a SELECT reads one", table.Address())
	}
	definition, err := table.Definition(nil)
	if err != nil {
		return err
	}
	db, err := e.database(ctx, table.Source.Database, true)
	if err != nil {
		return err
	}
	opened := false
	err = db.Query(ctx, providers.Statement{SQL: db.SelectFirst(db.Resolve(definition.Name), limit)}, func(columns []string) error {
		opened = true
		return header(columns)
	}, row)
	if err != nil && !opened {
		return fmt.Errorf("cannot read %s, which decant apply creates and loads: %w", table.Address(), err)
	}
	return err
}

func (e *Engine) queryControl(ctx context.Context, source *config.Source, header func([]string) error, row func([]schema.Raw) error) error {
	if source.Control == nil {
		return fmt.Errorf("%s has no control block and no for_each. To see its records, use decant preview on one of its tables", source.Address())
	}
	control, err := e.readControl(ctx, source, newRun())
	if err != nil {
		return err
	}
	if err := header(control.Columns); err != nil {
		return err
	}
	for _, fields := range control.Rows {
		values := make([]schema.Raw, len(control.Columns))
		for _, field := range fields {
			values[slices.IndexFunc(control.Columns, func(name string) bool { return strings.EqualFold(name, field.Name) })] = field.Value
		}
		if err := row(values); err != nil {
			return err
		}
	}
	return nil
}

// readControl connects only if the source has a control query.
func (e *Engine) readControl(ctx context.Context, source *config.Source, run providers.Run) (_ *load.Control, err error) {
	var db providers.Database
	if source.Control != nil && source.Control.Query != nil {
		if db, err = e.database(ctx, source.Control.Database, true); err != nil {
			return nil, err
		}
	}
	return load.ReadControl(ctx, source.Control, db, run, e.Secrets)
}

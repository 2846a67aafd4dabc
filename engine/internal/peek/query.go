package peek

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/load"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Query is engine.Engine.Query.
func Query(ctx context.Context, p *project.Project, what, database string, limit int, header func([]string) error, row func([]schema.Raw) error) error {
	if limit <= 0 {
		limit = math.MaxInt32
	}
	left := limit
	q := query{p, limit, header, func(values []schema.Raw) error {
		if left == 0 {
			return ErrEnough
		}
		left--
		return row(values)
	}}
	return unlessEnough(q.run(ctx, strings.TrimSpace(what), database))
}

// query is one call of Query.
type query struct {
	*project.Project
	limit  int
	header func([]string) error
	row    func([]schema.Raw) error
}

func (q query) run(ctx context.Context, what, database string) error {
	typed := address.Typed(what)
	if table := q.Table(typed); table != nil {
		return q.queryTable(ctx, table)
	}
	if isOneWord := len(strings.Fields(what)) < 2; isOneWord || len(address.Modules(typed)) > 0 {
		source, err := q.Source(typed)
		if err != nil {
			return err
		}
		return q.queryControl(ctx, source)
	}
	declared, err := q.databaseNamed(database)
	if err != nil {
		return err
	}
	db, err := q.Database(ctx, declared, true)
	if err != nil {
		return err
	}
	return db.Query(ctx, providers.Statement{SQL: what}, q.header, q.row)
}

func (q query) databaseNamed(label string) (*config.Database, error) {
	var labels []string
	for _, db := range q.Config.Databases {
		if db.Label == address.Database.Read(label).Name || label == "" && len(q.Config.Databases) == 1 {
			return db, nil
		}
		labels = append(labels, db.Label)
	}
	return nil, fmt.Errorf("say which database to ask with -database: %s", strings.Join(labels, ", "))
}

func (q query) queryTable(ctx context.Context, table *config.Table) error {
	if err := q.Config.Demand(config.Use{Tables: []*config.Table{table}}); err != nil {
		return err
	}
	if table.NameUsesEach {
		return fmt.Errorf("%s is one table for each control row: decant state show %s lists them, and a SELECT reads one", table.Address(), address.Argument(table.Address()))
	}
	definition, err := table.Definition(nil)
	if err != nil {
		return err
	}
	db, err := q.Database(ctx, table.Source.Database, true)
	if err != nil {
		return err
	}
	opened := false
	err = db.Query(ctx, providers.Statement{SQL: db.SelectFirst(db.Resolve(definition.Name), q.limit)}, func(columns []string) error {
		opened = true
		return q.header(columns)
	}, q.row)
	if err != nil && !opened {
		return fmt.Errorf("cannot read %s, which decant apply creates and loads: %w", table.Address(), err)
	}
	return err
}

func (q query) queryControl(ctx context.Context, source *config.Source) error {
	// Its requests say which columns are credentials.
	if err := q.Config.Demand(config.Use{Sources: []*config.Source{source}}); err != nil {
		return err
	}
	if source.Control == nil {
		return fmt.Errorf("%s has no control block and no for_each. To see its records, use decant preview on one of its tables", source.Address())
	}
	control, err := readControl(ctx, q.Project, source, project.NewRun())
	if err != nil {
		return err
	}
	if err := q.header(control.Columns); err != nil {
		return err
	}
	for _, row := range control.Rows {
		fields := row.Fields()
		values := make([]schema.Raw, len(control.Columns))
		for _, field := range fields {
			values[slices.IndexFunc(control.Columns, func(name string) bool { return strings.EqualFold(name, field.Name) })] = field.Value
		}
		if err := q.row(values); err != nil {
			return err
		}
	}
	return nil
}

// readControl connects only if the source has a control query.
func readControl(ctx context.Context, p *project.Project, source *config.Source, run providers.Run) (_ *load.Control, err error) {
	var db providers.Database
	if source.Control != nil && source.Control.Query != nil {
		db, err = p.Database(ctx, source.Control.Database, true)
		if err != nil {
			return nil, err
		}
	}
	return load.ReadControl(ctx, source.Control, db, run, p.Secrets)
}

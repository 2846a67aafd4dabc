package load

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
)

// hooks is a source's pre_sql or post_sql.
type hooks struct {
	once, perRow []*config.SQL
}

// sortHooks tells the hooks that use a control column from those that do not.
func (r *run) sortHooks(declared []*config.SQL) (sorted hooks, err error) {
	for _, hook := range declared {
		perRow := hook.UsesEach
		if !perRow {
			statement, err := hook.Render(r.Database, providers.Scope{Run: r.Run})
			if err != nil {
				return sorted, err
			}
			parameters := r.Database.Parameters(statement.SQL)
			// An empty for_each does not say what its columns would have been.
			columnsUnknown := len(r.Layout.units) == 0 && len(r.Layout.control.Columns) == 0
			perRow = slices.ContainsFunc(parameters, r.Layout.control.has) || columnsUnknown && len(parameters) > 0
		}
		if perRow {
			sorted.perRow = append(sorted.perRow, hook)
		} else {
			sorted.once = append(sorted.once, hook)
		}
	}
	return sorted, nil
}

func (r *run) render(hooks []*config.SQL, each []providers.Field) ([]providers.Statement, error) {
	var statements []providers.Statement
	for _, hook := range hooks {
		statement, err := hook.Render(r.Database, providers.Scope{Run: r.Run, Each: each})
		if err != nil {
			return nil, err
		}
		name := "post_sql"
		if slices.Contains(r.Source.PreSQL, hook) {
			name = "pre_sql"
		}
		statement.Print = func(message string) { r.Print(name, message) }
		statements = append(statements, statement)
	}
	return statements, nil
}

// execute runs hooks outside any load. name is their argument's.
func (r *run) execute(ctx context.Context, name string, hooks []*config.SQL, each []providers.Field) error {
	statements, err := r.render(hooks, each)
	for i := 0; err == nil && i < len(statements); i++ {
		err = r.Database.Exec(ctx, statements[i])
	}
	if err != nil {
		return fmt.Errorf("%s failed: %w", name, err)
	}
	return nil
}

// preSQLOf returns what runs u's own pre_sql, once for all its windows.
func (r *run) preSQLOf(ctx context.Context, u *unit) func() error {
	if len(r.pre.perRow) == 0 || r.isReadingAgain { // they ran before the first reading
		return func() error { return nil }
	}
	return sync.OnceValue(func() error { return r.execute(ctx, "pre_sql", r.pre.perRow, r.Layout.rowOf(u).Fields()) })
}

// postSQL is the hooks that run in a group's transaction.
func (r *run) postSQL(group []*unit) ([]providers.Statement, error) {
	var statements []providers.Statement
	for _, u := range group {
		own, err := r.render(r.post.perRow, r.Layout.rowOf(u).Fields())
		if err != nil {
			return nil, r.Layout.inRow(u, fmt.Errorf("post_sql: %w", err))
		}
		statements = append(statements, own...)
	}
	if !r.commitsOnce {
		return statements, nil
	}
	once, err := r.render(r.post.once, nil)
	return append(statements, once...), err
}

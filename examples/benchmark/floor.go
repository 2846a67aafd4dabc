package main

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/examples/internal/shop"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/databasetest"
)

// bulkPath is the fastest way into one kind of database.
type bulkPath struct {
	open func(url string) (*sql.DB, error)
	// ready encodes a table's rows beforehand, and returns what sends them.
	ready func(table) (send, error)
	// stage names a temporary table like t, and gives the SQL that creates it.
	stage func(t table) (name, create string)
	// alwaysStage is set where an open load would block readers.
	alwaysStage bool
	// warmsUp is set where a new connection's first statements may take seconds.
	warmsUp bool

	version string // a query for the database's name and version
	begin   string
	empty   string // this and the next two take a table's name
	analyze string // optional: a staging table, once it is filled
	settle  string // optional: a table, before a measurement
}

// send writes all rows into a table, on a connection of the driver.
type send func(ctx context.Context, driverConn any, into string) error

var bulkPaths = map[string]bulkPath{"sqlite": sqliteBulk, "postgres": postgresBulk, "sqlserver": sqlServerBulk}

// stageLike serves the databases that can copy a table's definition.
func stageLike(t table) (name, create string) {
	name = "staged_" + t.name
	return name, fmt.Sprintf("CREATE TEMP TABLE %s AS SELECT %s FROM %s WHERE 1 = 0", name, t.columnList(), t.name)
}

// step is a statement, or with send a table to send rows to.
type step struct {
	text string
	send send
}

// floor loads a catalog into the tables of main.hcl with no HTTP, parsing,
// conversion or checks, in one transaction, and returns how long that took.
func floor(ctx context.Context, db databasetest.Database, catalog shop.Catalog, mode string) (time.Duration, error) {
	path := bulkPaths[db.Provider]
	steps, err := path.steps(catalog, mode)
	if err != nil {
		return 0, err
	}
	pool, err := path.open(db.URL)
	if err != nil {
		return 0, err
	}
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	started := time.Now()
	for _, s := range steps {
		if s.send == nil {
			_, err = conn.ExecContext(ctx, s.text)
		} else {
			err = conn.Raw(func(driverConn any) error { return s.send(ctx, driverConn, s.text) })
		}
		if err != nil {
			return 0, fmt.Errorf("the floor: %s: %w", s.text, err)
		}
	}
	return time.Since(started), nil
}

func (p bulkPath) steps(catalog shop.Catalog, mode string) ([]step, error) {
	orders, items := tablesOf(catalog)
	var fill, publish, tidy []step
	for _, t := range []table{orders, items} {
		send, err := p.ready(t)
		if err != nil {
			return nil, err
		}
		if mode == "replace" {
			publish = append(publish, step{text: fmt.Sprintf(p.empty, t.name)})
		}
		if mode != "merge" && !p.alwaysStage {
			publish = append(publish, step{t.name, send})
			continue
		}
		staged, create := p.stage(t)
		fill = append(fill, step{text: create}, step{staged, send})
		insert := fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s s", t.name, t.columnList(), staged)
		if mode == "merge" && p.analyze != "" {
			fill = append(fill, step{text: fmt.Sprintf(p.analyze, staged)})
		}
		switch stagedOrders, _ := p.stage(orders); {
		case mode != "merge":
			publish = append(publish, step{text: insert})
		case t.name == orders.name:
			publish = append(publish, step{text: update(t, staged)}, step{text: insert + " WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.id = s.id)"})
		default:
			publish = append(publish, step{text: "DELETE FROM order_items WHERE order_id IN (SELECT id FROM " + stagedOrders + ")"}, step{text: insert})
		}
		tidy = append(tidy, step{text: "DROP TABLE " + staged})
	}
	return slices.Concat([]step{{text: p.begin}}, fill, publish, tidy, []step{{text: "COMMIT"}}), nil
}

func update(t table, staged string) string {
	assignments := each.Map(t.columns[1:], func(column string) string { return column + " = s." + column })
	return fmt.Sprintf("UPDATE %s SET %s FROM %s s WHERE %[1]s.id = s.id", t.name, strings.Join(assignments, ", "), staged)
}

// reset leaves the tables holding exactly a catalog, which may have no orders.
func reset(ctx context.Context, db databasetest.Database, catalog shop.Catalog) error {
	path := bulkPaths[db.Provider]
	onBoth := func(format string) error {
		for _, name := range []string{"orders", "order_items"} {
			if _, err := db.DB.ExecContext(ctx, fmt.Sprintf(format, name)); err != nil {
				return err
			}
		}
		return nil
	}
	if catalog.Orders == 0 {
		return onBoth(path.empty)
	}
	if _, err := floor(ctx, db, catalog, "replace"); err != nil || path.settle == "" {
		return err
	}
	return onBoth(path.settle)
}

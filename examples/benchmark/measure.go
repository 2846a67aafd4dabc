package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/examples/internal/shop"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/providers/databasetest"
)

//go:embed main.hcl
var configuration []byte

const (
	itemsPerOrder = 3
	ordersPerPage = 1000
	smallOrders   = 10
)

func rowCount(orders int) int64 { return int64(orders) * (1 + itemsPerOrder) }

// served is what the API holds in every scenario.
func served(orders int) shop.Catalog {
	return shop.Catalog{Orders: orders, PageSize: ordersPerPage, Items: itemsPerOrder, Revision: 1}
}

// What the tables can hold before a run.
func nothing(shop.Catalog) shop.Catalog   { return shop.Catalog{} }
func current(c shop.Catalog) shop.Catalog { return c }
func outdated(c shop.Catalog) shop.Catalog {
	c.Revision--
	return c
}

type scenario struct {
	name, mode          string
	before, beforeFloor func(shop.Catalog) shop.Catalog // no beforeFloor, no floor
	target, tdsTarget   string                          // the greatest ratio to the floor; over TDS, if that differs
	orders              int                             // 0: as many as asked for
	setting             string                          // of the table orders
	split               bool                            // the source has two control rows
	few                 bool                            // the API serves only fewOrders
}

var scenarios = []scenario{
	{name: "replace", mode: "replace", before: outdated, beforeFloor: outdated, target: "1.4"},
	{name: "append", mode: "append", before: nothing, beforeFloor: nothing, target: "1.2"},
	{name: "merge-changed", mode: "merge", before: outdated, beforeFloor: outdated, target: "1.3"},
	{name: "merge-unchanged", mode: "merge", before: current, beforeFloor: outdated, target: "0.7", tdsTarget: "1"},
	{name: "merge-missing", mode: "merge", before: current, setting: deletesMissing},
	{name: "missing-split", mode: "merge", before: current, setting: deletesMissing, split: true},
	{name: "merge-history", mode: "merge", before: current, setting: keepsHistory},
	{name: "merge-100", mode: "merge", few: true},
	{name: "history-100", mode: "merge", few: true, setting: keepsHistory},
	{name: "small", mode: "replace", before: outdated, orders: smallOrders},
}

func scenarioNames() []string {
	return each.Map(scenarios, func(s scenario) string { return s.name })
}

// bench is what all measurements share.
type bench struct {
	decant binary.Decant
	dir    string
	apis   map[int]*httptest.Server // by number of orders
}

func (b bench) close() {
	for _, api := range b.apis {
		api.Close()
	}
}

// sample is one run of decant, and one of the floor.
type sample struct {
	binary.Result
	floor time.Duration
}

// measure runs decant and the floor in turn, so that a machine whose speed
// drifts affects both alike.
func (b bench) measure(ctx context.Context, db databasetest.Database, s scenario, catalog shop.Catalog, repeats int) ([]sample, error) {
	if b.apis[catalog.Orders] == nil {
		api, err := servePages(b.dir, catalog, false)
		if err != nil {
			return nil, err
		}
		b.apis[catalog.Orders] = api
	}
	decant, err := createTables(ctx, b.decant, b.dir, s.configuration(catalog),
		"DATABASE_URL="+db.URL, "DECANT_VAR_api="+b.apis[catalog.Orders].URL, "DECANT_VAR_mode="+s.mode)
	if err != nil {
		return nil, err
	}
	if s.few {
		return s.measureFew(ctx, decant, db, catalog, repeats)
	}
	samples := make([]sample, repeats)
	for i := range samples {
		samples[i].Result, err = s.timeDecant(ctx, decant, db, catalog)
		if err == nil && s.beforeFloor != nil {
			samples[i].floor, err = s.timeFloor(ctx, db, catalog)
		}
		if err != nil {
			return nil, err
		}
	}
	return samples, nil
}

// createTables applies a configuration's schema from a new folder in parent.
func createTables(ctx context.Context, decant binary.Decant, parent string, config []byte, env ...string) (binary.Decant, error) {
	dir, err := os.MkdirTemp(parent, "work-")
	if err != nil {
		return decant, err
	}
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), config, 0o600); err != nil {
		return decant, err
	}
	decant = decant.In(dir, env...)
	_, err = decant.Run(ctx, "apply", "-auto-approve", "-schema-only")
	return decant, err
}

func (s scenario) timeDecant(ctx context.Context, decant binary.Decant, db databasetest.Database, catalog shop.Catalog) (binary.Result, error) {
	before := s.before(catalog)
	if err := reset(ctx, db, before); err != nil {
		return binary.Result{}, err
	}
	if err := s.startHistory(ctx, decant); err != nil {
		return binary.Result{}, err
	}
	result, err := decant.Run(ctx, "apply", "-auto-approve", "-json")
	if err == nil && before == catalog {
		// The floor wrote those rows, so this also shows that both store the same values.
		err = checkUnchanged(result.Stdout, rowCount(catalog.Orders))
	}
	if err != nil {
		return result, err
	}
	return result, checkValues(ctx, db.DB, catalog)
}

func (s scenario) timeFloor(ctx context.Context, db databasetest.Database, catalog shop.Catalog) (time.Duration, error) {
	if err := reset(ctx, db, s.beforeFloor(catalog)); err != nil {
		return 0, err
	}
	took, err := floor(ctx, db, catalog, s.mode)
	if err != nil {
		return 0, err
	}
	if err := checkValues(ctx, db.DB, catalog); err != nil {
		return 0, fmt.Errorf("the floor: %w", err)
	}
	return took, nil
}

// checkUnchanged reads the output of apply -json.
func checkUnchanged(output string, rows int64) error {
	load := gjson.Get(output, `..#(type=="load_finished")`) // the first such line
	if !load.Exists() {
		return errors.New("decant reported no load")
	}
	var written, unchanged int64
	for _, t := range load.Get("tables").Array() {
		written += t.Get("inserted").Int() + t.Get("updated").Int() + t.Get("deleted").Int() + t.Get("versions").Int()
		unchanged += t.Get("unchanged").Int()
	}
	if written != 0 || unchanged < rows {
		return fmt.Errorf("a merge of the same %d rows wrote %d and left %d alone", rows, written, unchanged)
	}
	return nil
}

package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/examples/internal/shop"
	"github.com/decant/decant/providers/databasetest"
)

// What a scenario can add to the table orders.
const (
	deletesMissing = `on_missing = "delete"`
	keepsHistory   = "history {}"
)

// fewOrders is how many a small merge brings.
const fewOrders = 100

// configuration is main.hcl with the scenario's settings.
func (s scenario) configuration(catalog shop.Catalog) []byte {
	text := strings.Replace(string(configuration), "var.mode\n", "var.mode\n"+s.setting+"\n", 1)
	if s.split {
		// The second control row lists the last page again.
		control := fmt.Sprintf("/orders?page=${each.value}\"\nfor_each = { all = 1, last = %d }", catalog.Pages())
		text = strings.Replace(text, `/orders"`, control, 1)
	}
	return []byte(text)
}

// startHistory gives a history one version for each stored order, as the floor writes none.
func (s scenario) startHistory(ctx context.Context, decant binary.Decant) error {
	if s.setting != keepsHistory {
		return nil
	}
	_, err := decant.Run(ctx, "apply", "-auto-approve", "-schema-only", "-replace=table.orders_history", "-allow-destroy")
	return err
}

// measureFew merges fewOrders changed orders into tables that hold all of catalog.
func (s scenario) measureFew(ctx context.Context, decant binary.Decant, db databasetest.Database, catalog shop.Catalog, repeats int) ([]sample, error) {
	if err := reset(ctx, db, catalog); err != nil {
		return nil, err
	}
	if err := s.startHistory(ctx, decant); err != nil {
		return nil, err
	}
	few := served(fewOrders)
	samples := make([]sample, repeats)
	for i := range samples {
		few.Revision++
		api := httptest.NewServer(few.Handler())
		result, err := decant.Run(ctx, "apply", "-auto-approve", "-json", "-var", "api="+api.URL)
		api.Close()
		if err != nil {
			return nil, err
		}
		orders := gjson.Get(result.Stdout, `..#(type=="load_finished").tables.0`)
		written, versions := orders.Get("inserted").Int()+orders.Get("updated").Int(), orders.Get("versions").Int()
		if written != fewOrders || s.setting == keepsHistory && versions != fewOrders {
			return nil, fmt.Errorf("a merge of %d changed orders wrote %d, and %d versions", fewOrders, written, versions)
		}
		if err := checkValuesUpTo(ctx, db.DB, few, fewOrders); err != nil {
			return nil, err
		}
		samples[i].Result = result
	}
	return samples, nil
}

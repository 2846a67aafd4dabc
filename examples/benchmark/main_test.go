package main

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/decant/decant/providers/databasetest"
)

func TestBenchmarkAtATinySize(t *testing.T) {
	for _, provider := range databasetest.Providers {
		t.Run(provider, func(t *testing.T) {
			var out strings.Builder
			// Two pages, and not a whole number of SQLite's statements.
			err := run(t.Context(), &out, options{orders: ordersPerPage + 7, repeats: 1, databases: []string{provider}})
			if errors.Is(err, databasetest.ErrNoServer) {
				t.Skipf("NOT TESTED: %v", err)
			}
			if err != nil {
				t.Fatalf("%v\n%s", err, &out)
			}
			for _, name := range scenarioNames() {
				if !regexp.MustCompile(`(?m)^` + name + ` +\d+\.\d+ s `).MatchString(out.String()) {
					t.Errorf("no line for %s in\n%s", name, &out)
				}
			}
		})
	}
}

func TestCheckNoticesWrongRows(t *testing.T) {
	catalog, db := served(20), databasetest.New(t, "sqlite")
	if _, err := createTables(t.Context(), build(t), t.TempDir(), configuration, "DATABASE_URL="+db.URL, "DECANT_VAR_api=http://unused.invalid"); err != nil {
		t.Fatal(err)
	}
	for _, damage := range []string{
		"DELETE FROM orders WHERE id = 20",
		"UPDATE orders SET total = '0.01' WHERE id = 1",
		"UPDATE order_items SET order_id = 2 WHERE order_id = 1",
		"UPDATE order_items SET quantity = quantity + 1 WHERE order_id = 3",
	} {
		if err := errors.Join(reset(t.Context(), db, catalog), catalog.Check(t.Context(), db.DB)); err != nil {
			t.Fatal(err)
		}
		if _, err := db.DB.Exec(damage); err != nil {
			t.Fatal(err)
		}
		if catalog.Check(t.Context(), db.DB) == nil {
			t.Errorf("the check passed after %s", damage)
		}
	}
}

package main

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/decant/decant/providers/databasetest"
)

func TestBenchmarkAtATinySize(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, options{orders: 37, repeats: 1}); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, provider := range databasetest.Providers {
		t.Run(provider, func(t *testing.T) {
			_, section, _ := strings.Cut(out.String(), "\n"+provider+": ")
			section, _, _ = strings.Cut(section, "\n\n")
			if strings.HasPrefix(section, "NOT MEASURED") {
				t.Skip(section)
			}
			for _, name := range scenarioNames() {
				if !regexp.MustCompile(`(?m)^` + name + ` +\d+\.\d+ s `).MatchString(section) {
					t.Errorf("no line for %s in\n%s", name, section)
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
		"UPDATE orders SET status = 'lost' WHERE id = 2",
		"UPDATE orders SET updated_at = created_at WHERE id = 2",
		"UPDATE orders SET note = '' WHERE note IS NULL",
		"UPDATE order_items SET price = '0.00' WHERE order_id = 3",
		"UPDATE order_items SET order_id = 3 - order_id WHERE order_id < 3",
		"UPDATE order_items SET quantity = quantity + 1 WHERE order_id = 3",
	} {
		if err := errors.Join(reset(t.Context(), db, catalog), checkValues(t.Context(), db.DB, catalog)); err != nil {
			t.Fatal(err)
		}
		if _, err := db.DB.Exec(damage); err != nil {
			t.Fatal(err)
		}
		if checkValues(t.Context(), db.DB, catalog) == nil {
			t.Errorf("the check passed after %s", damage)
		}
	}
}

package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/decant/decant/providers/databasetest"
)

var catalogueDir = filepath.Join("..", "..", "modules")

// TestOData mirrors a real service, examples/odata/server, with examples/odata.
func TestOData(t *testing.T) {
	root := serverIn(t, "DECANT_TEST_ODATA_URL", "an OData service").url
	databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
		s := &odataShop{liveAPI: liveAPI{T: t, root: root}, region: "O'Hare & " + rand.Text()[:8]}
		dir := s.project(db)

		// The service sends five records at a time.
		var customers, orders []string
		for i := range 12 {
			customer := odataCustomer{Region: s.region, Name: fmt.Sprint("Größe 😀 ", i), Active: i%2 == 0, Since: "2024-02-29", Points: 1<<40 + int64(i)}
			customers = append(customers, create(s, "Customers", customer))
			order := odataOrder{Region: s.region, Note: `it's "new"`, Total: json.Number(fmt.Sprintf("%d.10", i)), Items: []odataItem{{1, "tea"}, {2, "日本語"}}}
			orders = append(orders, create(s, "Orders", order))
		}
		succeed(t, dir, "apply", "-auto-approve", "-fail-on-warning")
		s.compare(db, customers, orders)

		// More than a page of orders changes, and their items with them.
		for _, id := range orders[2:9] {
			s.send("PATCH", "Orders("+id+")", `{"total": -9999999999.99, "note": "edited", "items": [{"position": 2, "product": "cups"}]}`)
		}
		orders = append(orders, create(s, "Orders", odataOrder{Region: s.region, Note: "late", Total: "0", Items: []odataItem{}}))
		s.send("PATCH", "Customers("+customers[7]+")", `{"name": "Renamed", "active": true}`)
		s.send("DELETE", "Customers("+customers[0]+")", "")
		customers = customers[1:]
		succeed(t, dir, "apply", "-auto-approve", "-fail-on-warning")
		s.compare(db, customers, orders)

		// A run under the cursor cannot see that an order is gone, and a sweep does.
		s.send("DELETE", "Orders("+orders[0]+")", "")
		succeed(t, dir, "apply", "-auto-approve", "-fail-on-warning")
		s.expect(db, "SELECT COUNT(*) FROM orders", []string{fmt.Sprint(len(orders))})
		time.Sleep(time.Second)
		succeed(t, dir, "apply", "-auto-approve", "-fail-on-warning", "-var", "sweep_every=1s")
		s.compare(db, customers, orders[1:])
	})
}

// odataShop is one test's region of the service.
type odataShop struct {
	liveAPI
	region string
}

type odataCustomer struct {
	Region string `json:"region"`
	Name   string `json:"name"`
	Active bool   `json:"active"`
	Since  string `json:"since"`
	Points int64  `json:"points"`
}

type odataOrder struct {
	Region string      `json:"region"`
	Note   string      `json:"note"`
	Total  json.Number `json:"total"`
	Items  []odataItem `json:"items"`
}

type odataItem struct {
	Position int    `json:"position"`
	Product  string `json:"product"`
}

// project copies the example and its module, gives it its variables, and returns its folder.
func (s *odataShop) project(db databasetest.Database) string {
	dir := s.example("odata", db)
	s.must(os.CopyFS(filepath.Join(dir, "..", "..", "modules", "odata"), os.DirFS(filepath.Join(catalogueDir, "odata"))))
	s.Setenv("DECANT_VAR_region", s.region)
	return dir
}

// create returns the id of a new entity.
func create[Entity odataCustomer | odataOrder](s *odataShop, set string, entity Entity) string {
	body, err := json.Marshal(entity)
	s.must(err)
	var created struct{ ID string }
	s.must(json.Unmarshal(s.send("POST", set, string(body)), &created))
	return created.ID
}

// compare asks the service for each entity by its key, and so depends on no paging or filter.
func (s *odataShop) compare(db databasetest.Database, customerIDs, orderIDs []string) {
	s.Helper()
	var customers, orders, items []string
	for _, id := range customerIDs {
		var c odataCustomer
		s.must(json.Unmarshal(s.send("GET", "Customers("+id+")", ""), &c))
		active := map[bool]int{true: 1}[c.Active]
		customers = append(customers, fmt.Sprintf("%s|%s|%d|%s|%d", id, c.Name, active, c.Since, c.Points))
	}
	for _, id := range orderIDs {
		var o odataOrder
		s.must(json.Unmarshal(s.send("GET", "Orders("+id+")?$expand=items", ""), &o))
		total, err := o.Total.Float64()
		s.must(err)
		orders = append(orders, fmt.Sprintf("%s|%s|%.2f", id, o.Note, total))
		for _, item := range o.Items {
			items = append(items, fmt.Sprintf("%s|%d|%s", id, item.Position, item.Product))
		}
	}
	s.expect(db, "SELECT * FROM customers", customers)
	s.expect(db, "SELECT * FROM orders", orders)
	s.expect(db, "SELECT * FROM order_items", items)
}

package main

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decant/decant/providers/databasetest"
)

// TestADraftFromODataMetadataAppliesUnedited drafts all entity sets of examples/odata/server, in both versions of the protocol.
func TestADraftFromODataMetadataAppliesUnedited(t *testing.T) {
	root := serverIn(t, "DECANT_TEST_ODATA_URL", "an OData service").url
	for version, service := range map[string]string{"4": root, "2": strings.TrimSuffix(root, "/shop") + "/odata/v2/shop"} {
		t.Run("version "+version, func(t *testing.T) {
			databasetest.Each(t, func(t *testing.T, db databasetest.Database) {
				s := &odataShop{liveAPI: liveAPI{T: t, root: root}, region: rand.Text()[:8]}
				stock := &odataStock{odataShop: s, want: map[string][]string{}, midnight: map[string]string{"2": " 00:00:00"}[version]}
				// Version 4 starts with less than a page. The adapter for version 2 puts another
				// host into its links, which a draft can only avoid once it has seen one.
				stock.add(map[string]int{"4": 2, "2": 6}[version])

				dir := projectWith(t, `database "dw" { url = env("DATABASE_URL") }`)
				u, err := url.Parse(service)
				s.must(err)
				password, _ := u.User.Password()
				t.Setenv("DATABASE_URL", db.URL)
				t.Setenv("SHOP_USERNAME", u.User.Username())
				t.Setenv("SHOP_PASSWORD", password)
				filter := "Customers,Orders,Items,Products,Suppliers,Rates"
				if version == "4" {
					filter += ",Suppliers/contacts"
				}
				succeed(t, dir, "discover", "-spec="+service+"/$metadata", "-filter="+filter, "-out=shop.hcl")
				draft, err := os.ReadFile(filepath.Join(dir, "shop.hcl"))
				s.must(err)
				for text, want := range map[string]int{
					"\nauth ": 1, u.Host: 1, password: 0, `"total" { type = "DECIMAL(12,2)" }`: 1, `["currency", "day"]`: 1, "Warning": 0,
					"cursor {": map[string]int{"4": 1}[version],
				} {
					if got := strings.Count(string(draft), text); got != want {
						t.Errorf("the draft has %q %d times, and not %d:\n%s", text, got, want, draft)
					}
				}
				succeed(t, dir, "apply", "-auto-approve", "-fail-on-warning")
				stock.compare(db, version)

				stock.add(8 - len(stock.orders))
				s.send("PATCH", "Orders("+stock.orders[0]+")", `{"note": "edited"}`)
				stock.want["orders"][0] = strings.Replace(stock.want["orders"][0], "new", "edited", 1)
				s.send("DELETE", "Customers("+stock.customers[0]+")", "")
				stock.want["customers"] = stock.want["customers"][1:]
				succeed(t, dir, "apply", "-auto-approve", "-fail-on-warning")
				stock.compare(db, version)
			})
		})
	}
}

// odataStock is what one test has put into every entity set, as the rows that it should become.
type odataStock struct {
	*odataShop
	want              map[string][]string
	customers, orders []string
	midnight          string // version 2 has no type for a date alone
}

func (s *odataStock) add(count int) {
	expect := func(table, format string, values ...any) {
		s.want[table] = append(s.want[table], fmt.Sprintf(format, values...))
	}
	for range count {
		i := len(s.orders)
		customer := create(s.odataShop, "Customers", odataCustomer{Region: s.region, Name: fmt.Sprint("Größe 😀 ", i), Since: "2024-02-29", Points: 1<<40 + int64(i)})
		order := create(s.odataShop, "Orders", odataOrder{Region: s.region, Note: "new", Total: "-9999999999.99", Items: []odataItem{{1, s.region}, {2, s.region}}})
		s.customers, s.orders = append(s.customers, customer), append(s.orders, order)
		expect("customers", "%s|%s|Größe 😀 %d|0|2024-02-29%s|%d", customer, s.region, i, s.midnight, 1<<40+i)
		expect("orders", "%s|new|-9999999999.99", order)
		expect("items", "%s|1|%s", order, s.region)
		expect("items", "%s|2|%s", order, s.region)

		code := fmt.Sprintf("%s O'N %d", s.region, i)
		s.send("POST", "Products", fmt.Sprintf(`{"code": %q, "name": %q, "price": 1234567.%04d, "weight": 0.5, "sellsBy": "18:30:00"}`, code, s.region, i))
		expect("products", "%s|1234567.%04d|0.5", code, i)
		s.send("POST", "Suppliers", fmt.Sprintf(`{"code": %q, "name": %q, "contacts": [{"number": 1, "email": %[2]q}]}`, code, s.region))
		expect("suppliers", "%s|%s", code, s.region)
		expect("supplier_contacts", "%s|1|%s", code, s.region)
		s.send("POST", "Rates", fmt.Sprintf(`{"currency": %q, "day": "2024-03-%02d", "rate": 1.00000000%d}`, s.region[:3], i+1, i))
		expect("rates", "%s|2024-03-%02d%s|1.00000000%d", s.region[:3], i+1, s.midnight, i)
	}
}

// compare checks the test's own rows in full, and that each table has as many as the service counts.
func (s *odataStock) compare(db databasetest.Database, version string) {
	s.Helper()
	for table, query := range map[string]string{
		"customers":         "SELECT * FROM customers WHERE region = '%s'",
		"orders":            `SELECT "ID", note, total FROM orders WHERE region = '%s'`,
		"items":             "SELECT * FROM items WHERE product = '%s'",
		"products":          "SELECT code, price, weight FROM products WHERE name = '%s'",
		"suppliers":         "SELECT * FROM suppliers WHERE name = '%s'",
		"supplier_contacts": "SELECT code, number, email FROM supplier_contacts WHERE email = '%s'",
		"rates":             "SELECT * FROM rates WHERE currency = '%.3s'",
	} {
		if table == "supplier_contacts" && version == "2" {
			continue
		}
		s.expect(db, fmt.Sprintf(query, s.region), append([]string(nil), s.want[table]...))
		if table != "supplier_contacts" {
			set := strings.ToUpper(table[:1]) + table[1:]
			s.expect(db, "SELECT COUNT(*) FROM "+table, []string{string(s.send("GET", set+"/$count", ""))})
		}
	}
}

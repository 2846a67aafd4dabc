package main

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// truePage has ' in place of each backquote.
const truePage = `'''hcl
source "http" "orders" { url = "https://shop.example/orders" }
table "orders" {
  source = source.orders
  column "id" { type = "INT" }
}
'''
'''text api
> GET /orders
< 200
[{"id": 1}, {"id": 2}]
'''
'''console
$ decant plan
Plan: 1 to add, ... 0 to destroy.
'''
'orders' holds:

| id |
|---|
| 1 |
| 2 |
`

// TestManual proves the manual only if it notices a page that is wrong.
func TestAWrongExampleIsNoticed(t *testing.T) {
	for name, c := range map[string]struct{ right, wrong, complaint string }{
		"nothing wrong":  {},
		"wrong value":    {"| 2 |", "| 3 |", "but the page shows"},
		"missing row":    {"| 2 |\n", "", "but the page shows"},
		"repeated row":   {"| 2 |", "| 2 |\n| 2 |", "but the page shows"},
		"wrong column":   {"| id |", "| number |", "no such column"},
		"unnamed table":  {"'orders' holds", "It holds", "names no table"},
		"wrong output":   {"1 to add", "2 to add", "is not part of"},
		"invalid":        {`"INT"`, `"INTT"`, "decant failed: true"},
		"hidden error":   {`"id": 2`, `"id": "two"`, "decant failed: true"},
		"invented error": {"Plan: 1", "Error: 1", "decant failed: false"},
		"hidden warning": {"< 200", "< 500\n< 200", "does not show decant's warning"},
		"unsent request": {"> GET /orders", "> GET /more\n< 200\n> GET /orders", "did not ask for GET /more"},
		"unknown block":  {"text api", "text apy", "unknown kind of block"},
	} {
		t.Run(name, func(t *testing.T) {
			page := strings.ReplaceAll(strings.Replace(truePage, c.right, c.wrong, 1), "'", "`")
			follow(t, splitPage(page), func(ts *testscript.TestScript, err error) {
				if c.complaint == "" {
					ts.Check(err)
				} else if err == nil || !strings.Contains(err.Error(), c.complaint) {
					ts.Fatalf("got %v, want a complaint with %q", err, c.complaint)
				}
			})
		})
	}
}

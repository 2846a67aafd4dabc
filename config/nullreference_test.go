package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/decant/decant/config"
)

func TestANullReferenceCountsAsLeftOut(t *testing.T) {
	dir := t.TempDir()
	const text = `
database "dw" { url = "sqlite:dw.db" }
source "http" "orders" {
  url        = "https://shop.example/orders/${each.id}"
  database   = null
  auth       = null
  depends_on = null
  control {
    query    = "SELECT 1 AS id"
    table    = null
    database = null
  }
}
table "orders" {
  source = source.orders
  parent = null
  column "id" {}
}`
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	loaded, problems := config.Load(config.Options{Dir: dir})
	if loaded == nil {
		t.Fatal(problems)
	}
	source, dw := loaded.Sources[0], loaded.Databases[0]
	if source.Database != dw || source.Control.Database != dw || source.HTTP.Auth != nil || source.Tables[0].Parent != nil {
		t.Errorf("the source was read as %+v", source)
	}
}

# Paged, nested orders into a parent table and its child.
# `go run ./examples/demo -serve` keeps this API up.

variable "api" {
  default = "http://127.0.0.1:8642"
}

database "dw" {
  url = env("DATABASE_URL", "sqlite:decant.db")
}

source "http" "orders" {
  url     = "${var.api}/orders"
  records = "$.data[*]"

  pagination "next_link" { path = "$.next" }
}

table "orders" {
  source = source.orders
  mode   = "merge"
  key    = ["id"]

  column "id" { type = "BIGINT" }
  column "status" { type = "NVARCHAR(20)" }
  column "paid" { type = "BIT" }
  column "total" { type = "DECIMAL(18,2)" }
  column "created_at" { type = "DATETIME2" }
  column "customer" { path = "customer.name" }
  column "city" { path = "customer.address.city" }
}

table "order_items" {
  parent     = table.orders
  parent_key = ["order_id"]
  rows       = "items[*]"

  column "sku" { type = "NVARCHAR(20)" }
  column "quantity" { type = "INT" }
  column "price" { type = "DECIMAL(18,2)" }
}

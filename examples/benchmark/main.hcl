# What the benchmark loads. rows.go describes the same columns for the floor.

variable "api" {}
variable "mode" { default = "replace" }
variable "stream" {
  type    = bool
  default = false
}

database "dw" { url = env("DATABASE_URL") }

source "http" "orders" {
  url     = "${var.api}/orders"
  records = "$.data[*]"
  stream  = var.stream

  pagination "next_link" { path = "$.next" }
}

table "orders" {
  source = source.orders
  mode   = var.mode
  key    = ["id"]

  column "id" { type = "BIGINT" }
  column "reference" {}
  column "status" {}
  column "paid" { type = "BIT" }
  column "currency" {}
  column "total" { type = "DECIMAL(18,2)" }
  column "shipping" { type = "DECIMAL(18,2)" }
  column "created_at" { type = "DATETIME2" }
  column "updated_at" { type = "DATETIME2" }
  column "note" {}
  column "customer_id" {
    path = "customer.id"
    type = "BIGINT"
  }
  column "customer" { path = "customer.name" }
  column "city" { path = "customer.address.city" }
  column "country" { path = "customer.address.country" }
}

table "order_items" {
  parent     = table.orders
  parent_key = ["order_id"]
  rows       = "items[*]"

  column "sku" {}
  column "name" {}
  column "quantity" { type = "BIGINT" }
  column "price" { type = "DECIMAL(18,2)" }
}

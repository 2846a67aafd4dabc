# The configuration that the fault test runs. Each source proves one promise.

variable "api" {}
variable "retries" { default = 1 }
variable "parallelism" { default = 1 }
variable "fail_for" { default = "" }
variable "meter" {}
variable "first_day" {}

database "dw" { url = env("DATABASE_URL") }

auth "oauth2" "shop" {
  token_url     = "${var.api}/token"
  client_id     = "decant"
  client_secret = "made-up-client-secret"
}

# A merge with children and deletions, a cursor for each company, and a hook that can fail.
source "http" "orders" {
  url         = "${var.api}/companies/${each.company}/orders"
  query       = { changed_after = cursor.value }
  auth        = auth.shop
  retries     = var.retries
  records     = "$.data[*]"
  for_each    = [{ company = "north" }, { company = "south" }, { company = "west" }]
  parallelism = var.parallelism
  on_error    = "continue"
  post_sql    = "INSERT INTO audit (company) VALUES (NULLIF(@company, '${var.fail_for}'))"

  pagination "token" {
    path  = "$.next"
    param = "after"

    stop_when {
      path   = "$.more"
      equals = false
    }
  }
  cursor { path = "changed_at" }
}

table "orders" {
  source = source.orders
  mode   = "merge"
  key    = ["id"]

  delete_when {
    path   = "deleted"
    equals = true
  }

  column "id" { type = "BIGINT" }
  column "company" { value = each.company }
  column "note" {}
  column "total" { type = "DECIMAL(18,2)" }
}

table "order_lines" {
  parent     = table.orders
  parent_key = ["order_id"]
  rows       = "lines[*]"

  column "sku" { path = "@" }
}

# Offsets into a list sorted by time of change, whose pages shift while they are read.
source "http" "tickets" {
  url     = "${var.api}/tickets"
  query   = { changed_after = cursor.value }
  auth    = auth.shop
  retries = var.retries

  pagination "offset" { limit = 4 }
  cursor { path = "changed_at" }
}

table "tickets" {
  source = source.tickets
  mode   = "merge"
  key    = ["id"]

  column "id" { type = "BIGINT" }
  column "note" {}
}

# A streamed append without a key, where any repeat would show.
source "http" "events" {
  url     = "${var.api}/events"
  query   = { after = cursor.value }
  auth    = auth.shop
  retries = var.retries
  format  = "ndjson"
  stream  = true

  records_optional = true # an idle list is an empty body

  pagination "next_link" {}
  cursor {
    path    = "id"
    type    = "number"
    initial = 0
  }
}

table "events" {
  source = source.events

  column "id" { type = "BIGINT" }
}

# An append without a key, from an API whose times are whole seconds and whose filter includes its value.
source "http" "visits" {
  url     = "${var.api}/visits"
  query   = { from = cursor.value }
  auth    = auth.shop
  retries = var.retries

  cursor { path = "changed_at" }
}

table "visits" {
  source = source.visits

  column "id" { type = "BIGINT" }
}

# A streamed replace, large enough to reach the database while it still arrives.
source "http" "stock" {
  url     = "${var.api}/stock"
  auth    = auth.shop
  retries = var.retries
  stream  = true
}

table "stock" {
  source = source.stock
  mode   = "replace"

  column "edition" { type = "BIGINT" }
  column "shelf" { type = "BIGINT" }
  column "label" { type = "NVARCHAR(2000)" }
}

# A replace whose pages state a total, from an API that has outages.
source "http" "prices" {
  url           = "${var.api}/prices"
  auth          = auth.shop
  retries       = var.retries
  records       = "$.data[*]"
  parallelism   = var.parallelism
  ignore_status = [404]

  pagination "offset" {
    limit      = 4
    total_path = "$.total"
  }
}

table "prices" {
  source = source.prices
  mode   = "replace"

  column "edition" { type = "BIGINT" }
  column "item" { type = "BIGINT" }
}

# Daily windows from the same API. Each new meter starts at the first day.
source "http" "readings" {
  url           = "${var.api}/readings"
  query         = { from = cursor.value, until = cursor.until }
  auth          = auth.shop
  retries       = var.retries
  records       = "$.data[*]"
  for_each      = [{ meter = var.meter }]
  parallelism   = var.parallelism
  ignore_status = [404]

  cursor {
    path    = "changed_at"
    initial = var.first_day
    window  = "1d"
  }
}

table "readings" {
  source = source.readings
  key    = ["meter", "id"]

  column "meter" {
    type  = "INT"
    value = each.meter
  }
  column "id" { type = "BIGINT" }
}

# Mirrors the orders in a CouchDB database, through _find and a session cookie.

variable "url" { description = "The server, such as https://couch.example:6984." }
variable "user" {}
variable "password" { sensitive = true }
variable "couch_database" { default = "shop" }
variable "page_size" { default = 1000 }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

auth "login" "couch" {
  url          = "${var.url}/_session"
  token_cookie = "AuthSession"

  body {
    json = { name = var.user, password = var.password }
  }
}

source "http" "orders" {
  url     = "${var.url}/${var.couch_database}/_find"
  method  = "POST"
  auth    = auth.couch
  records = "$.docs[*]"

  body {
    json = { selector = { type = "order" }, limit = tonumber(var.page_size) }
  }

  # The last page is empty. If no document matches, its bookmark is one that CouchDB would refuse.
  pagination "token" {
    path    = "$.bookmark"
    param   = "bookmark"
    in      = "body"
    stop_at = ["empty_page"]
  }
}

table "orders" {
  source     = source.orders
  mode       = "merge"
  key        = ["_id"]
  on_missing = "delete"

  column "_id" { type = "NVARCHAR(200)" }
  column "_rev" { type = "VARCHAR(50)" }
  column "customer" { type = "NVARCHAR(200)" }
  column "total" { type = "DECIMAL(12,2)" }
}

# A list endpoint feeds a detail endpoint: one request for each stored row.

variable "api" { description = "The API's base URL" }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

source "http" "customers" {
  url = "${var.api}/customers"
}

table "customers" {
  source = source.customers
  mode   = "replace"

  column "code" {}
  column "status" {}
}

source "http" "balances" {
  # Naming the table makes this source wait for it.
  control {
    query = "SELECT code FROM ${table.customers.sql_name} WHERE status = 'active'"
  }

  url           = "${var.api}/customers/${each.code}/balance"
  parallelism   = 8
  rate_limit    = "50/s"
  ignore_status = [404]
}

table "balances" {
  source = source.balances
  mode   = "merge"
  key    = ["customer"]

  column "customer" { value = each.code }
  column "amount" { type = "DECIMAL(18,2)" }
}

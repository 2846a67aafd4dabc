# Raw landing: each response is stored byte for byte, a stored procedure runs
# afterwards, and a second source parses the stored text into typed rows.
# A column added to that table later is filled without calling the API again:
#
#   decant apply -target=source.landed

variable "api" { description = "The API's base URL" }

variable "after_landing" {
  description = "procedure.sql creates the procedure on SQL Server"
  default     = "EXEC dbo.log_landing"
}

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

source "http" "pages" {
  url     = "${var.api}/orders"
  records = "$.data[*]"

  pagination "next_link" { path = "$.next" }

  # Runs in the transaction that stores the pages: it sees them, and if it
  # fails they are not stored.
  post_sql = var.after_landing
}

table "raw_pages" {
  source = source.pages
  rows   = "$"

  column "name" { value = response.name }
  column "loaded_at" {
    value = run.started_at
    type  = "DATETIME2"
  }
  column "page" {
    value = response.number
    type  = "INT"
  }
  column "body" {
    path = "$"
    type = "NVARCHAR(MAX)"
  }
}

source "sql" "landed" {
  query   = "SELECT body FROM ${table.raw_pages.sql_name} ORDER BY loaded_at, page"
  records = "$.data[*]"
}

table "orders" {
  source = source.landed
  mode   = "merge"
  key    = ["id"]

  column "id" { type = "BIGINT" }
  column "total" { type = "DECIMAL(18,2)" }
}

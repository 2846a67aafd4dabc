# Exact Online and other OData 2 services: /Date(ms)/ values, 60 calls a
# minute, and refresh tokens that work once. decant keeps the newest tokens in
# .decant/tokens.json, so keep that file between runs.

variable "api" { description = "https://start.exactonline.nl" }
variable "division" {}
variable "client_id" {}
variable "client_secret" { sensitive = true }
variable "refresh_token" { sensitive = true }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

auth "oauth2" "exact" {
  grant         = "refresh_token"
  token_url     = "${var.api}/api/oauth2/token"
  client_id     = var.client_id
  client_secret = var.client_secret
  client_auth   = "body"
  refresh_token = var.refresh_token
  rate_limit    = "60/m"
}

source "http" "invoices" {
  url     = "${var.api}/api/v1/${var.division}/salesinvoice/SalesInvoices"
  query   = { "$select" = "InvoiceID,InvoiceDate,AmountDC" }
  headers = { Accept = "application/json" }
  auth    = auth.exact
  records = "$.d.results[*]"

  pagination "next_link" { path = "$.d.__next" }
}

table "invoices" {
  source = source.invoices
  mode   = "replace"

  column "InvoiceID" { type = "UNIQUEIDENTIFIER" }
  column "InvoiceDate" { type = "DATE" }
  column "AmountDC" { type = "DECIMAL(18,2)" }
}

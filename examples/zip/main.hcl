# A zip archive, of which only some entries are wanted.

variable "api" { description = "The download's base URL" }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

source "http" "prices" {
  url         = "${var.api}/downloads/prices.zip"
  compression = "zip"
  entries     = "prices-*.csv"
  format      = "csv"
}

table "prices" {
  source = source.prices
  mode   = "replace"

  column "sku" {}
  column "price" { type = "DECIMAL(18,2)" }
  column "entry" { value = response.name }
}

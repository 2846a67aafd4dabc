# A gzip file of NDJSON, streamed: memory stays flat whatever its size.

variable "api" { description = "The export's base URL" }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

source "http" "events" {
  url         = "${var.api}/exports/events.ndjson.gz"
  format      = "ndjson"
  compression = "gzip"
  stream      = true
}

table "events" {
  source = source.events
  mode   = "replace"

  column "id" { type = "BIGINT" }
  column "kind" {}
  column "details" { type = "NVARCHAR(MAX)" } # an object lands as its JSON text
}

# Plain text: each response is one row.

variable "api" { description = "The site's base URL" }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

source "http" "terms" {
  for_each = [{ language = "en" }, { language = "de" }]
  url      = "${var.api}/terms/${each.language}.txt"
  format   = "text"
}

table "terms" {
  source = source.terms
  mode   = "merge"
  key    = ["language"]

  column "language" { value = each.language }
  column "body" {
    path = "$"
    type = "NVARCHAR(MAX)"
  }
}

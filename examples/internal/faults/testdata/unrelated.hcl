variable "api" {}

database "dw" {
  url  = env("DATABASE_URL")
  lock = "tables"
}

source "http" "unrelated" {
  url   = "${var.api}/payments"
  query = { account = 1, after = cursor.value }
  cursor {
    path = "id"
    type = "number"
  }
}

table "unrelated" {
  source = source.unrelated
  column "id" { type = "INT" }
}

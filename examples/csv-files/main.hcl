# CSV files as a spreadsheet saves them. The separator and the header line are
# found by the column names, and each file is loaded once.

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

source "file" "takings" {
  path              = "inbox/*.csv"
  format            = "csv"
  only_new          = true
  decimal_separator = ","
}

table "takings" {
  source = source.takings

  column "day" { type = "DATE" }
  column "store" {}
  column "amount" { type = "DECIMAL(18,2)" }
  column "file_name" { value = response.name }
}

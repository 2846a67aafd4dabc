# Keeps the result of a Prometheus range query, with one row for each series and step.

variable "url" { description = "The server, such as http://localhost:9090." }
variable "query" { default = "up" }
variable "step" { default = "1m" }
variable "since" { description = "The time of the first step, such as 2026-01-01T00:00:00Z." }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

source "http" "samples" {
  url     = "${var.url}/api/v1/query_range"
  query   = { query = var.query, start = cursor.value, end = cursor.until, step = var.step }
  records = "$.data.result[*].values[*]" # each is [time, "value"]

  # A result with warnings may be partial.
  fail_when { path = "$.warnings" }

  # One request may span 11,000 steps. With a window and a lookback that are
  # multiples of the step, every run asks for the same moments.
  cursor {
    path         = "[0]"
    input_format = "unix"
    initial      = var.since
    window       = "2h"
    lookback     = "5m"
  }
}

table "samples" {
  source = source.samples
  mode   = "merge"
  key    = ["labels", "at"]

  column "labels" {
    type = "NVARCHAR(400)"
    path = "../metric"
  }
  column "at" {
    type   = "DATETIME2(0)"
    path   = "[0]"
    format = "unix"
  }
  column "value" {
    type    = "FLOAT"
    path    = "[1]"
    null_if = ["NaN", "+Inf", "-Inf"]
  }
}

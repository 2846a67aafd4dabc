# An export in the manner of DATEV's: start a job, wait on a separate URL, then
# read pages of NDJSON.

variable "api" { description = "The export service's base URL" }
variable "client" {}
variable "token" { sensitive = true }
variable "poll_interval" { default = "30s" }

locals {
  jobs = "${var.api}/clients/${var.client}/export-jobs"
}

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

auth "bearer" "datev" { token = var.token }

source "http" "postings" {
  url    = "${local.jobs}/${job.id}/account-postings"
  auth   = auth.datev
  format = "ndjson"

  # A page can be read only once, so a failed run starts a new job instead.
  retries = 0

  start {
    method  = "POST"
    url     = local.jobs
    capture = { id = "$.jobId" }
  }

  poll {
    url      = "${local.jobs}/${job.id}/state"
    path     = "$.state"
    equals   = "COMPLETED"
    fails_on = ["FAILED"]
    interval = var.poll_interval
    repeats  = 60
  }

  pagination "page" { total_pages_header = "x-total-pages" }
}

table "postings" {
  source = source.postings
  mode   = "replace"

  column "account" { type = "INT" }
  column "posted" { type = "DATE" }
  column "amount" { type = "DECIMAL(18,2)" }
}

# Salesforce: a query with root-relative next links, and a bulk job that is
# started, waited for, and read as pages of CSV.

variable "api" { description = "https://DOMAIN.my.salesforce.com" }
variable "client_id" {}
variable "client_secret" { sensitive = true }
variable "poll_interval" { default = "10s" }

locals {
  data = "${var.api}/services/data/v62.0"
}

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

auth "oauth2" "salesforce" {
  token_url     = "${var.api}/services/oauth2/token"
  client_id     = var.client_id
  client_secret = var.client_secret
  client_auth   = "body"
}

source "http" "accounts" {
  url     = "${local.data}/query"
  query   = { q = "SELECT Id, Name FROM Account" }
  auth    = auth.salesforce
  records = "$.records[*]"

  pagination "next_link" { path = "$.nextRecordsUrl" }
}

table "accounts" {
  source = source.accounts
  mode   = "merge"
  key    = ["Id"]

  column "Id" { type = "NVARCHAR(18)" }
  column "Name" {}
}

source "http" "opportunities" {
  url    = "${local.data}/jobs/query/${job.id}/results"
  auth   = auth.salesforce
  format = "csv"

  start {
    method  = "POST"
    url     = "${local.data}/jobs/query"
    capture = { id = "$.id" }

    body {
      json = { operation = "query", query = "SELECT Id, Amount FROM Opportunity" }
    }
  }

  poll {
    url      = "${local.data}/jobs/query/${job.id}"
    path     = "$.state"
    equals   = "JobComplete"
    fails_on = ["Failed", "Aborted"]
    interval = var.poll_interval
    repeats  = 90
  }

  pagination "token" {
    header = "Sforce-Locator"
    param  = "locator"

    stop_when {
      header = "Sforce-Locator"
      equals = "null"
    }
  }
}

table "opportunities" {
  source = source.opportunities
  mode   = "replace"

  column "Id" { type = "NVARCHAR(18)" }
  column "Amount" { type = "DECIMAL(18,2)" }
}

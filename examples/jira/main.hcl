# Jira: basic auth, and offsets with a page size that the server may lower.

variable "api" { description = "https://jira.example" }
variable "user" {}
variable "token" { sensitive = true }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

auth "basic" "jira" {
  username = var.user
  password = var.token
}

source "http" "tickets" {
  url     = "${var.api}/rest/api/2/search"
  query   = { jql = "project = SHOP ORDER BY key" }
  auth    = auth.jira
  records = "$.issues[*]"

  pagination "offset" {
    offset_param = "startAt"
    limit_param  = "maxResults"
    total_path   = "$.total"
  }
}

table "tickets" {
  source = source.tickets
  mode   = "replace"

  column "ticket" { path = "key" }
  column "status" { path = "fields.status.name" }
  column "created" {
    path = "fields.created"
    type = "DATETIME2"
  }
  column "labels" {
    path    = "fields.labels[*]"
    collect = true
  }
}

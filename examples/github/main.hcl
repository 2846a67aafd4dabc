# GitHub: a bearer token, a root array, and the next page in the Link header.

variable "api" { description = "https://api.github.com" }
variable "repository" { description = "OWNER/NAME" }
variable "token" { sensitive = true }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

auth "bearer" "github" { token = var.token }

source "http" "issues" {
  url     = "${var.api}/repos/${var.repository}/issues"
  query   = { state = "all", per_page = 100, since = cursor.value }
  headers = { Accept = "application/vnd.github+json" }
  auth    = auth.github

  pagination "next_link" { header = "Link" }
  cursor { path = "updated_at" }
}

table "issues" {
  source = source.issues
  mode   = "merge"
  key    = ["id"]

  column "id" { type = "BIGINT" }
  column "title" { type = "NVARCHAR(1000)" }
  column "state" {}
  column "updated_at" { type = "DATETIME2" }
}

table "issue_labels" {
  parent     = table.issues
  parent_key = ["issue_id"]
  rows       = "labels[*]"

  column "name" {}
}

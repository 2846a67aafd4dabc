# Slack: a paging token that is empty at the end, and errors with status 200.

variable "api" { description = "https://slack.com" }
variable "token" { sensitive = true }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

auth "bearer" "slack" { token = var.token }

source "http" "channels" {
  url     = "${var.api}/api/conversations.list"
  query   = { limit = 200 }
  auth    = auth.slack
  records = "$.channels[*]"

  pagination "token" {
    path  = "$.response_metadata.next_cursor"
    param = "cursor"
  }

  fail_when {
    path   = "$.ok"
    equals = false
  }
}

table "channels" {
  source = source.channels
  mode   = "replace"

  column "id" {}
  column "name" {}
  column "num_members" { type = "INT" }
}

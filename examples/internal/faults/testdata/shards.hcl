variable "api" {}
variable "process" { sensitive = true }

database "dw" {
  url  = env("DATABASE_URL")
  lock = "tables"
}

# By its token the API knows which process is asking.
auth "bearer" "process" {
  token = var.process
}

# Without a key, a checkpoint that is lost or ahead shows as a repeated or missing row.
source "http" "payments" {
  url     = "${var.api}/payments"
  query   = { account = each.account, after = cursor.value }
  auth    = auth.process
  retries = 0
  control {
    query = "SELECT account FROM accounts"
  }
  cursor {
    path = "id"
    type = "number"
  }
}

table "payments" {
  source = source.payments
  column "account" { type = "INT" }
  column "id" { type = "INT" }
}

# Several accounts have the same people, so shards merge the same keys at once.
source "http" "people" {
  url         = "${var.api}/people"
  query       = { account = each.account }
  auth        = auth.process
  retries     = 0
  parallelism = 2
  control {
    query = "SELECT account FROM accounts"
  }
}

table "people" {
  source = source.people
  mode   = "merge"
  key    = ["id"]
  history {}
  column "id" { type = "INT" }
  column "version" { type = "INT" }
}

table "phones" {
  parent     = table.people
  parent_key = ["people_id"]
  rows       = "phones"
  column "number" { type = "INT" }
}

# Two accounts share each partition.
source "http" "balances" {
  url     = "${var.api}/balances"
  query   = { account = each.account }
  auth    = auth.process
  retries = 0
  control {
    query = "SELECT account, account / 2 AS branch FROM accounts"
  }
}

table "balances" {
  source    = source.balances
  mode      = "replace"
  partition = ["branch"]
  column "branch" {
    type  = "INT"
    value = each.branch
  }
  column "account" { type = "INT" }
  column "version" { type = "INT" }
}

# It has no control rows, so one shard loads it.
source "http" "fees" {
  url     = "${var.api}/payments"
  query   = { account = 0, after = cursor.value }
  auth    = auth.process
  retries = 0
  cursor {
    path = "id"
    type = "number"
  }
}

table "fees" {
  source = source.fees
  column "id" { type = "INT" }
}

# The sales of many shops, loaded in shards by the Jobs in this folder.

variable "api" { description = "The API's base URL" }

database "dw" {
  url     = env("DW_URL")
  run_log = true # a pod's state file ends with the pod
}

auth "bearer" "api" { token = env("API_TOKEN") }

# The shards share these control rows.
source "http" "sales" {
  control { query = "SELECT code AS shop FROM shops ORDER BY code" }

  url   = "${var.api}/shops/${each.shop}/sales"
  auth  = auth.api
  query = { after = cursor.value }

  records = "$.sales[*]"

  pagination "next_link" { path = "$.next" }

  cursor {
    path    = "number"
    type    = "number"
    initial = 0
  }

  freshness { loaded_within = "3h" }
}

table "sales" {
  source = source.sales

  column "shop" { value = each.shop }
  column "number" { type = "BIGINT" }
  column "amount" { type = "DECIMAL(18,2)" }
}

# This has no control rows, so one shard loads all of it.
source "http" "currencies" {
  url  = "${var.api}/currencies"
  auth = auth.api
}

table "currencies" {
  source = source.currencies
  mode   = "replace"

  column "code" {}
}

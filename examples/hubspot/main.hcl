# HubSpot's search: a POST whose paging token goes back in the body.

variable "api" { description = "https://api.hubapi.com" }
variable "token" { sensitive = true }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

auth "bearer" "hubspot" { token = var.token }

source "http" "deals" {
  method  = "POST"
  url     = "${var.api}/crm/v3/objects/deals/search"
  auth    = auth.hubspot
  records = "$.results[*]"

  body {
    json = {
      limit      = 100
      properties = ["dealname", "amount"]
      filterGroups = [{
        filters = [{ propertyName = "hs_lastmodifieddate", operator = "GTE", value = cursor.value }]
      }]
    }
  }

  pagination "token" {
    path  = "$.paging.next.after"
    param = "after"
    in    = "body"
  }

  cursor {
    path    = "updatedAt"
    initial = "2025-01-01T00:00:00Z"
  }
}

table "deals" {
  source = source.deals
  mode   = "merge"
  key    = ["id"]

  column "id" { type = "BIGINT" }
  column "name" { path = "properties.dealname" }
  column "amount" {
    path = "properties.amount"
    type = "DECIMAL(18,2)"
  }
}

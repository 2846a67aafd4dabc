# Shopify's GraphQL: the paging token is a variable of the query, and both
# throttling and errors arrive with status 200.

variable "api" { description = "https://SHOP.myshopify.com" }
variable "token" { sensitive = true }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

auth "api_key" "shopify" {
  header = "X-Shopify-Access-Token"
  value  = var.token
}

source "http" "products" {
  method  = "POST"
  url     = "${var.api}/admin/api/2025-01/graphql.json"
  auth    = auth.shopify
  records = "$.data.products.nodes[*]"

  body {
    json = {
      query = <<-GRAPHQL
        query ($after: String) {
          products(first: 250, after: $after) {
            nodes { id title }
            pageInfo { hasNextPage endCursor }
          }
        }
      GRAPHQL
    }
  }

  pagination "token" {
    path  = "$.data.products.pageInfo.endCursor"
    param = "variables.after"
    in    = "body"

    stop_when {
      path   = "$.data.products.pageInfo.hasNextPage"
      equals = false
    }
  }

  retry_when {
    path   = "$.errors[0].extensions.code"
    equals = "THROTTLED"
  }
  fail_when { path = "$.errors" }
}

table "products" {
  source = source.products
  mode   = "replace"

  column "id" {}
  column "title" {}
}

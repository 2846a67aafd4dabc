# Stripe: the key as the basic-auth user, the last id as the paging token, and
# times in seconds since 1970.

variable "api" { description = "https://api.stripe.com" }
variable "secret_key" { sensitive = true }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

auth "basic" "stripe" {
  username = var.secret_key
  password = ""
}

source "http" "charges" {
  url     = "${var.api}/v1/charges"
  query   = { limit = 100, "created[gte]" = cursor.value }
  auth    = auth.stripe
  records = "$.data[*]"

  pagination "token" {
    path  = "$.data[-1].id"
    param = "starting_after"

    stop_when {
      path   = "$.has_more"
      equals = false
    }
  }

  cursor {
    path         = "created"
    input_format = "unix"
  }
}

# An append with a key adds only the charges that are not there yet.
table "charges" {
  source = source.charges
  key    = ["id"]

  column "id" {}
  column "amount" { type = "BIGINT" }
  column "currency" { type = "NVARCHAR(3)" }
  column "created" {
    type   = "DATETIME2"
    format = "unix"
  }
}

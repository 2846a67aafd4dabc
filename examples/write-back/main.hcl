# An action: a source without tables sends rows to an API, and marks each as
# sent once the API has taken it. It reads a table of your own:
#
#   CREATE TABLE outbox (order_id BIGINT, tracking VARCHAR(50), sent INT)

variable "api" { description = "The API's base URL" }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

source "http" "shipments" {
  control {
    query = "SELECT order_id, tracking FROM outbox WHERE sent = 0 ORDER BY order_id"
  }

  method = "PATCH"
  url    = "${var.api}/orders/${each.order_id}"

  body {
    json = { id = each.order_id, status = "shipped", tracking = each.tracking }
  }

  post_sql = "UPDATE outbox SET sent = 1 WHERE order_id = @order_id"
  on_error = "continue"
}

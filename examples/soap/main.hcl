# A SOAP service: an XML body, namespaces, attributes and repeated elements.

variable "api" { description = "The service's base URL" }

database "dw" { url = env("DATABASE_URL", "sqlite:decant.db") }

source "http" "stock" {
  method  = "POST"
  url     = "${var.api}/StockService"
  headers = { SOAPAction = "urn:shop:stock/GetStock" }

  # Values of each are escaped in the body.
  for_each = [{ warehouse = "Dock & Yard" }, { warehouse = "Old Town" }]

  body {
    content_type = "text/xml; charset=utf-8"
    xml          = <<-XML
      <soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/">
        <soap:Body>
          <GetStock xmlns="urn:shop:stock"><Warehouse>${each.warehouse}</Warehouse></GetStock>
        </soap:Body>
      </soap:Envelope>
    XML
  }

  format     = "xml"
  namespaces = { s = "urn:shop:stock" }
  records    = "/Envelope/Body/s:GetStockResponse/s:Article"
}

table "stock" {
  source = source.stock
  mode   = "replace"

  column "warehouse" { value = each.warehouse }
  column "sku" { path = "@sku" }
  column "name" { path = "s:Name" }
  column "quantity" {
    path = "s:Quantity"
    type = "INT"
  }
}

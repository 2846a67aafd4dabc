// The OData service that the tests fill and mirror. No page has more than five records, whatever is asked for.
@path: '/shop'
@requires: 'authenticated-user'
@cds.query.limit: { default: 5, max: 5 }
service Shop {
  entity Customers {
    key ID      : UUID;
        region  : String(40);
        name    : String(100);
        active  : Boolean;
        since   : Date;
        points  : Int64;
  }

  entity Orders {
    key ID         : UUID;
        region     : String(40);
        note       : String(200);
        total      : Decimal(12, 2);
        modifiedAt : Timestamp @cds.on.insert: $now @cds.on.update: $now;
        items      : Composition of many Items on items.order = $self;
  }

  entity Items {
    key order    : Association to Orders;
    key position : Integer;
        product  : String(100);
  }

  entity Products {
    key code     : String(20);
        name     : String(100);
        price    : Decimal(20, 4);
        weight   : Double;
        sellsBy  : Time;
  }

  entity Suppliers {
    key code     : String(20);
        name     : String(100);
        @odata.contained
        contacts : Composition of many {
                     key number : Integer;
                         email  : String(100);
                   };
  }

  entity Rates {
    key currency : String(3);
    key day      : Date;
        rate     : Decimal(18, 9);
  }
}

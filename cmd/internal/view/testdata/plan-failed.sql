-- stderr --
Error: table.orders: 13 rows are longer than 7
Error: -load-only, but 1 table needs changes

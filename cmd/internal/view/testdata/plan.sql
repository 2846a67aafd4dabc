ALTER TABLE [stage].[orders] DROP COLUMN [note];
GO
-- stderr --
Warning: -target leaves out source.refunds
Warning: the script loses data: table.orders, column "note": drops 12 values
Warning: the script loses data: table.old: drops 3 rows
Warning: the script leaves out table.per_shop, whose names are known after apply

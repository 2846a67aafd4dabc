:on error exit
GO
SET XACT_ABORT ON;
SET QUOTED_IDENTIFIER ON;
BEGIN TRANSACTION;
GO
IF @@TRANCOUNT = 0 RETURN;
IF SCHEMA_ID(N'stage') IS NULL EXEC (N'CREATE SCHEMA [stage]');
GO
IF @@TRANCOUNT = 0 RETURN;
EXEC (N'CREATE TABLE [stage].[orders] (' + N'
' + N'  [id] NVARCHAR(50) COLLATE Latin1_General_BIN2 NOT NULL,' + N'
' + N'  [total] DECIMAL(18,6) NULL,' + N'
' + N'  [it''s] NVARCHAR(MAX) NULL,' + N'
' + N'  [$' + N'(at)] DATETIME2(3) NULL,' + N'
' + N'  PRIMARY KEY ([id])' + N'
' + N')');
GO
IF @@TRANCOUNT = 0 RETURN;
CREATE UNIQUE INDEX [by_total] ON [stage].[orders] ([total], [id]);
GO
COMMIT;
GO

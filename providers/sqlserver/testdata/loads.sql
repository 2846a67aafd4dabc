CREATE TABLE #decant_stage_0 (c0 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, c1 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, seq BIGINT NULL, removes TINYINT NULL)
CREATE TABLE #decant_stage_1 (c0 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, c1 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, parent_seq BIGINT NULL)
SELECT TOP (1) 1 FROM #decant_stage_0 AS s GROUP BY (s.c0 + N'|') COLLATE Latin1_General_BIN2 HAVING COUNT(*) > 1
DELETE FROM #decant_stage_0 WHERE seq IN (SELECT seq FROM (SELECT s.seq, MAX(CASE WHEN s.removes = 1 AND s.c1 IS NULL THEN s.seq END) OVER (PARTITION BY (s.c0 + N'|') COLLATE Latin1_General_BIN2) AS n FROM #decant_stage_0 AS s) AS ranked WHERE seq < n)
DELETE FROM #decant_stage_0 WHERE seq IN (SELECT seq FROM (SELECT s.seq, ROW_NUMBER() OVER (PARTITION BY (s.c0 + N'|') COLLATE Latin1_General_BIN2 ORDER BY CASE WHEN s.c1 IS NULL THEN 1 ELSE 0 END, s.c1 COLLATE Latin1_General_BIN2 DESC, s.seq DESC) AS n FROM #decant_stage_0 AS s) AS ranked WHERE n > 1)
BEGIN TRANSACTION
DELETE s FROM #decant_stage_0 AS s WHERE EXISTS (SELECT 1 FROM [dbo].[orders] AS t WHERE t.[id] = s.c0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (s.c0 + N'|') COLLATE Latin1_General_BIN2 AND (t.[note] COLLATE Latin1_General_BIN2 > s.c1 COLLATE Latin1_General_BIN2 OR t.[note] IS NOT NULL AND s.c1 IS NULL AND s.removes = 0))
DELETE t FROM [dbo].[items] AS t WHERE EXISTS (SELECT 1 FROM (SELECT t.[id] AS k0 FROM [dbo].[orders] AS t WHERE EXISTS (SELECT 1 FROM (SELECT s.c0 AS k0 FROM #decant_stage_0 AS s WHERE s.removes = 1) AS k WHERE t.[id] = k.k0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (k.k0 + N'|') COLLATE Latin1_General_BIN2)) AS k WHERE t.[id] = k.k0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (k.k0 + N'|') COLLATE Latin1_General_BIN2)
DELETE t FROM [dbo].[orders] AS t WHERE EXISTS (SELECT 1 FROM (SELECT s.c0 AS k0 FROM #decant_stage_0 AS s WHERE s.removes = 1) AS k WHERE t.[id] = k.k0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (k.k0 + N'|') COLLATE Latin1_General_BIN2)
DELETE s FROM #decant_stage_0 AS s WHERE s.removes = 1
UPDATE t SET [note] = s.c1 FROM [dbo].[orders] AS t JOIN #decant_stage_0 AS s ON t.[id] = s.c0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (s.c0 + N'|') COLLATE Latin1_General_BIN2 AND CASE WHEN ((t.[note] + N'|') COLLATE Latin1_General_BIN2 = (s.c1 + N'|') COLLATE Latin1_General_BIN2 OR t.[note] IS NULL AND s.c1 IS NULL) THEN 0 ELSE 1 END = 1
INSERT INTO [dbo].[orders] ([id], [note]) SELECT s.c0, s.c1 FROM #decant_stage_0 AS s WHERE NOT EXISTS (SELECT 1 FROM [dbo].[orders] AS t WHERE t.[id] = s.c0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (s.c0 + N'|') COLLATE Latin1_General_BIN2)
DELETE s FROM #decant_stage_1 AS s WHERE NOT EXISTS (SELECT 1 FROM #decant_stage_0 AS p WHERE p.seq = s.parent_seq)
SELECT COUNT(*) FROM [dbo].[items] AS t WHERE EXISTS (SELECT 1 FROM (SELECT s.c0 AS k0 FROM #decant_stage_0 AS s) AS k WHERE t.[id] = k.k0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (k.k0 + N'|') COLLATE Latin1_General_BIN2)
DELETE t FROM [dbo].[items] AS t WHERE EXISTS (SELECT 1 FROM (SELECT s.c0 AS k0 FROM #decant_stage_0 AS s) AS k WHERE t.[id] = k.k0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (k.k0 + N'|') COLLATE Latin1_General_BIN2) AND NOT EXISTS (SELECT 1 FROM #decant_stage_1 AS s WHERE s.c0 = t.[id] COLLATE Latin1_General_BIN2 AND (s.c0 + N'|') COLLATE Latin1_General_BIN2 = (t.[id] + N'|') COLLATE Latin1_General_BIN2 AND ((t.[note] + N'|') COLLATE Latin1_General_BIN2 = (s.c1 + N'|') COLLATE Latin1_General_BIN2 OR t.[note] IS NULL AND s.c1 IS NULL))
INSERT INTO [dbo].[items] ([id], [note]) SELECT s.c0, s.c1 FROM #decant_stage_1 AS s WHERE NOT EXISTS (SELECT 1 FROM [dbo].[items] AS t WHERE t.[id] = s.c0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (s.c0 + N'|') COLLATE Latin1_General_BIN2 AND ((t.[note] + N'|') COLLATE Latin1_General_BIN2 = (s.c1 + N'|') COLLATE Latin1_General_BIN2 OR t.[note] IS NULL AND s.c1 IS NULL))
DELETE t FROM [dbo].[items] AS t WHERE EXISTS (SELECT 1 FROM (SELECT s.c0 AS k0 FROM #decant_stage_0 AS s WHERE s.seq IN (SELECT parent_seq FROM (SELECT (s.c1 + N'|') COLLATE Latin1_General_BIN2 AS v0, s.parent_seq, 1 AS n FROM #decant_stage_1 AS s UNION ALL SELECT (t.[note] + N'|') COLLATE Latin1_General_BIN2, s.seq, -1 FROM #decant_stage_0 AS s JOIN [dbo].[items] AS t ON t.[id] = s.c0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (s.c0 + N'|') COLLATE Latin1_General_BIN2) AS both_sides GROUP BY parent_seq, v0 HAVING SUM(n) <> 0)) AS k WHERE t.[id] = k.k0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (k.k0 + N'|') COLLATE Latin1_General_BIN2)
INSERT INTO [dbo].[items] ([id], [note]) SELECT s.c0, s.c1 FROM #decant_stage_1 AS s WHERE NOT EXISTS (SELECT 1 FROM [dbo].[items] AS t WHERE t.[id] = s.c0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (s.c0 + N'|') COLLATE Latin1_General_BIN2)
SELECT CASE WHEN OBJECT_ID(@p1) IS NULL THEN 0 ELSE 1 END
SELECT MAX(format_version) FROM [dbo].[_decant_checkpoints]
DELETE FROM [dbo].[_decant_checkpoints] WHERE source_hash = CAST(@p1 AS VARCHAR(32)) AND tables_hash = CAST(@p2 AS VARCHAR(32))
DELETE FROM [dbo].[_decant_checkpoints] WHERE source_hash = CAST(@p1 AS VARCHAR(32)) AND tables_hash = CAST(@p2 AS VARCHAR(32)) AND key_hash IN (CAST(@p3 AS VARCHAR(32)))
INSERT INTO [dbo].[_decant_checkpoints] (format_version, source_hash, tables_hash, source_name, table_names, key_hash, control_key, cursor_value) VALUES (1, @p1, @p2, @p3, @p4, @p5, @p6, @p7)
DECLARE @decant_1 DECIMAL(2,1) = @decant_1_text; DELETE FROM items WHERE LEN(id) > @decant_1
COMMIT
CREATE TABLE #decant_stage_0 (c0 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, c1 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, seq BIGINT NULL, removes TINYINT NULL)
CREATE TABLE #decant_stage_1 (c0 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, c1 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, parent_seq BIGINT NULL)
SELECT TOP (1) 1 FROM #decant_stage_0 AS s GROUP BY (s.c0 + N'|') COLLATE Latin1_General_BIN2 HAVING COUNT(*) > 1
DELETE FROM #decant_stage_0 WHERE seq IN (SELECT seq FROM (SELECT s.seq, ROW_NUMBER() OVER (PARTITION BY (s.c0 + N'|') COLLATE Latin1_General_BIN2 ORDER BY s.seq DESC) AS n FROM #decant_stage_0 AS s) AS ranked WHERE n > 1)
BEGIN TRANSACTION
DELETE FROM [dbo].[items]
DELETE FROM [dbo].[orders]
DELETE s FROM #decant_stage_0 AS s WHERE s.removes = 1
INSERT INTO [dbo].[orders] ([id], [note]) SELECT s.c0, s.c1 FROM #decant_stage_0 AS s
DELETE s FROM #decant_stage_1 AS s WHERE NOT EXISTS (SELECT 1 FROM #decant_stage_0 AS p WHERE p.seq = s.parent_seq)
INSERT INTO [dbo].[items] ([id], [note]) SELECT s.c0, s.c1 FROM #decant_stage_1 AS s
COMMIT
CREATE TABLE #decant_stage_1 (c1 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL)
CREATE TABLE #decant_stage_0 (c0 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, c1 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, seq BIGINT NULL, removes TINYINT NULL)
SELECT TOP (1) 1 FROM #decant_stage_0 AS s GROUP BY (s.c0 + N'|') COLLATE Latin1_General_BIN2 HAVING COUNT(*) > 1
DELETE FROM #decant_stage_0 WHERE seq IN (SELECT seq FROM (SELECT s.seq, ROW_NUMBER() OVER (PARTITION BY (s.c0 + N'|') COLLATE Latin1_General_BIN2 ORDER BY s.seq DESC) AS n FROM #decant_stage_0 AS s) AS ranked WHERE n > 1)
BEGIN TRANSACTION
DELETE t FROM [dbo].[orders] AS t WHERE EXISTS (SELECT 1 FROM (SELECT s.c1 AS k0 FROM #decant_stage_1 AS s) AS k WHERE t.[note] = k.k0 COLLATE Latin1_General_BIN2 AND (t.[note] + N'|') COLLATE Latin1_General_BIN2 = (k.k0 + N'|') COLLATE Latin1_General_BIN2)
DELETE t FROM [dbo].[orders] AS t WHERE EXISTS (SELECT 1 FROM (SELECT s.c0 AS k0 FROM #decant_stage_0 AS s WHERE s.removes = 1) AS k WHERE t.[id] = k.k0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (k.k0 + N'|') COLLATE Latin1_General_BIN2)
DELETE s FROM #decant_stage_0 AS s WHERE s.removes = 1
UPDATE t SET [note] = s.c1 FROM [dbo].[orders] AS t JOIN #decant_stage_0 AS s ON t.[id] = s.c0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (s.c0 + N'|') COLLATE Latin1_General_BIN2 AND CASE WHEN ((t.[note] + N'|') COLLATE Latin1_General_BIN2 = (s.c1 + N'|') COLLATE Latin1_General_BIN2 OR t.[note] IS NULL AND s.c1 IS NULL) THEN 0 ELSE 1 END = 1
INSERT INTO [dbo].[orders] ([id], [note]) SELECT s.c0, s.c1 FROM #decant_stage_0 AS s WHERE NOT EXISTS (SELECT 1 FROM [dbo].[orders] AS t WHERE t.[id] = s.c0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (s.c0 + N'|') COLLATE Latin1_General_BIN2)
COMMIT
CREATE TABLE #decant_stage_0 (c0 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, c1 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, seq BIGINT NULL, removes TINYINT NULL)
SELECT TOP (1) 1 FROM #decant_stage_0 AS s GROUP BY (s.c0 + N'|') COLLATE Latin1_General_BIN2 HAVING COUNT(*) > 1
DELETE FROM #decant_stage_0 WHERE seq IN (SELECT seq FROM (SELECT s.seq, ROW_NUMBER() OVER (PARTITION BY (s.c0 + N'|') COLLATE Latin1_General_BIN2 ORDER BY s.seq DESC) AS n FROM #decant_stage_0 AS s) AS ranked WHERE n > 1)
BEGIN TRANSACTION
DELETE t FROM [dbo].[orders] AS t WHERE EXISTS (SELECT 1 FROM (SELECT s.c0 AS k0 FROM #decant_stage_0 AS s WHERE s.removes = 1) AS k WHERE t.[id] = k.k0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (k.k0 + N'|') COLLATE Latin1_General_BIN2)
DELETE s FROM #decant_stage_0 AS s WHERE s.removes = 1
INSERT INTO [dbo].[orders] ([id], [note]) SELECT s.c0, s.c1 FROM #decant_stage_0 AS s WHERE NOT EXISTS (SELECT 1 FROM [dbo].[orders] AS t WHERE t.[id] = s.c0 COLLATE Latin1_General_BIN2 AND (t.[id] + N'|') COLLATE Latin1_General_BIN2 = (s.c0 + N'|') COLLATE Latin1_General_BIN2)
COMMIT
CREATE TABLE #decant_stage_0 (c0 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, c1 NVARCHAR(9) COLLATE Latin1_General_BIN2 NULL, seq BIGINT NULL)
BEGIN TRANSACTION
INSERT INTO [dbo].[items] ([id], [note]) SELECT s.c0, s.c1 FROM #decant_stage_0 AS s ORDER BY s.seq
COMMIT

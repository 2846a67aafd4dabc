CREATE TABLE dbo.landing_log (pages INT)
GO
CREATE PROCEDURE dbo.log_landing AS
BEGIN
    INSERT INTO dbo.landing_log (pages) SELECT COUNT(*) FROM dbo.raw_pages
END

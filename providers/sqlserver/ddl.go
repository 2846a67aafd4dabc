package sqlserver

import (
	"context"
	"strings"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

func (db *database) IndexName(_ schema.Name, index string) string { return index }

const (
	// scriptOpening gives any client the driver's settings. Without them ALTER
	// COLUMN could cut text, and a filtered index would be refused.
	scriptOpening = `SET ANSI_NULLS ON;
SET ANSI_PADDING ON;
SET ANSI_WARNINGS ON;
SET ARITHABORT ON;
SET CONCAT_NULL_YIELDS_NULL ON;
SET QUOTED_IDENTIFIER ON;
SET XACT_ABORT ON;
BEGIN TRANSACTION;
GO
`
	// undoAfterError is for a batch that did not compile, which XACT_ABORT ignores.
	undoAfterError = "IF @@ERROR <> 0 AND @@TRANCOUNT > 0 ROLLBACK;"
)

// Script is plain T-SQL with a batch for each statement, since one batch
// cannot both add a column and use it. Clients carry on after an error, so
// each batch checks that the transaction is still open.
func (db *database) Script(m providers.Migration) string {
	var script strings.Builder
	script.WriteString(scriptOpening)
	for _, statement := range grammar.Statements(m, grammar) {
		batch := hideFromClient(statement) + ";"
		if strings.HasPrefix(statement, execRename) || strings.HasPrefix(statement, declareDescription) {
			// Their procedures fail by RAISERROR, which XACT_ABORT ignores too.
			batch = "BEGIN TRY " + batch + " END TRY BEGIN CATCH THROW; END CATCH;"
		}
		script.WriteString(undoAfterError + " IF @@TRANCOUNT = 0 RETURN;\n" + batch + "\nGO\n")
	}
	return script.String() + undoAfterError + "\nCOMMIT;\nGO\n"
}

// clientCommand finds what sqlcmd would act on, even inside a name: a
// variable, or a line that is not one of a CREATE TABLE's own.
var clientCommand = lazy.Regexp(`(?i)\$\(|[\r\n]\s*(:|!!|(go|exit|quit|reset|ed)\b)`)

// hideFromClient breaks such text up between literals that the server joins.
func hideFromClient(statement string) string {
	if !clientCommand.MatchString(statement) {
		return statement
	}
	const seam = "' + N'"
	return "EXEC (" + strings.NewReplacer("$(", "$"+seam+"(", "\n", seam+"\n"+seam, "\r", seam+"\r"+seam).Replace(unicodeLiteral(statement)) + ")"
}

func unicodeLiteral(text string) string { return "N'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (db *database) Migrate(ctx context.Context, m providers.Migration) error {
	return db.Alter(ctx, grammar.Statements(m, grammar))
}

package sqlserver

import (
	"context"
	"database/sql"
	"regexp"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/ddl"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/schema"
)

func (db *database) IndexName(_ schema.Name, index string) string { return index }

// Script has a batch for each statement, since one batch cannot both add a
// column and use it. Each checks that the transaction is still open, for
// clients that carry on after an error.
func (db *database) Script(m providers.Migration) string {
	var script strings.Builder
	script.WriteString(":on error exit\nGO\nSET XACT_ABORT ON;\nSET QUOTED_IDENTIFIER ON;\nBEGIN TRANSACTION;\nGO\n")
	for _, statement := range db.migration(m) {
		script.WriteString("IF @@TRANCOUNT = 0 RETURN;\n" + hideFromClient(statement) + ";\nGO\n")
	}
	return script.String() + "COMMIT;\nGO\n"
}

// clientCommand finds what sqlcmd would act on, even inside a name: a
// variable, or a line that is not one of a CREATE TABLE's own.
var clientCommand = regexp.MustCompile(`(?i)\$\(|[\r\n]\s*(:|!!|(go|exit|quit|reset|ed)\b)`)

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
	return sqlrun.Retry(ctx, passing, func() error {
		return db.write(ctx, func(conn *sql.Conn) error { return ddl.Run(ctx, conn, db.migration(m), db.trace) })
	})
}

func (db *database) migration(m providers.Migration) []string {
	var statements []string
	for _, name := range m.Schemas {
		statements = append(statements,
			"IF SCHEMA_ID("+unicodeLiteral(name)+") IS NULL EXEC ("+unicodeLiteral("CREATE SCHEMA "+db.Quote(name))+")")
	}
	steps := migrationSteps{ddl.Grammar{Dialect: db.Dialect, ColumnType: columnType}}
	return append(statements, steps.Statements(m, steps)...)
}

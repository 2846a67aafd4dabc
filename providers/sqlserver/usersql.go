package sqlserver

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/internal/sqltext"
	"github.com/decant/decant/providers/schema"
)

const maxPrecision = 38

var plainDecimal = lazy.Regexp(`^-?([0-9]+)\.?([0-9]*)$`)

// Bind sends a decimal as text into a variable of its type, since the driver has no such parameter.
func (backend) Bind(command sqltext.Command, fields []providers.Field) (string, []any) {
	var args []any
	var declarations strings.Builder
	text, values := nameParameters(command, fields)
	for i, value := range values {
		name := parameterName(i)
		bound, numberType := argument(value)
		if numberType != "" {
			fmt.Fprintf(&declarations, "DECLARE @%s %s = @%[1]s_text; ", name, numberType)
			name += "_text"
		}
		args = append(args, sql.Named(name, bound))
	}
	return declarations.String() + text, args
}

// nameParameters calls values[i] by parameterName(i), since the server may tell
// @id from @ID and the driver refuses some names.
func nameParameters(command sqltext.Command, fields []providers.Field) (text string, values []schema.Raw) {
	variables := map[string]string{}
	text = command.Bind(fields, func(value schema.Raw, token int) string {
		field := strings.ToLower(command.Tokens[token].Text)
		if variables[field] == "" {
			variables[field] = "@" + parameterName(len(values))
			values = append(values, value)
		}
		return variables[field]
	})
	return text, values
}

func parameterName(i int) string { return "decant_" + strconv.Itoa(i+1) }

// argument gives a value for the driver and, for a number that travels as text, its type.
func argument(value schema.Raw) (bound any, numberType string) {
	bound = sqlrun.Argument(value)
	if bound == nil {
		return sql.NullString{}, ""
	}
	if _, asText := bound.(string); !asText || value.Kind != schema.Number {
		return bound, ""
	}
	parts := plainDecimal.FindStringSubmatch(value.Text)
	if parts == nil {
		return bound, "FLOAT"
	}
	if precision := len(parts[1]) + len(parts[2]); precision <= maxPrecision {
		return bound, fmt.Sprintf("DECIMAL(%d,%d)", precision, len(parts[2]))
	}
	return bound, ""
}

// writing are the reserved words through which a batch can change anything or
// leave its transaction. T-SQL has no read-only transaction, and needs no
// separator between statements, so they are refused wherever they stand.
var writing = strings.Fields(`ALTER BACKUP CHECKPOINT COMMIT CREATE DBCC DELETE DENY DROP EXEC EXECUTE GRANT INSERT INTO KILL MERGE
	OPENDATASOURCE OPENQUERY OPENROWSET RECONFIGURE RESTORE REVERT REVOKE ROLLBACK SAVE SETUSER SHUTDOWN TRAN TRANSACTION TRIGGER
	TRUNCATE UPDATE UPDATETEXT USE WRITETEXT`)

func writes(command sqltext.Command) string { return writesBeyond(command, nil) }

func writesBeyond(command sqltext.Command, allowed []string) string {
	for i, token := range command.Tokens {
		next := command.Token(i + 1)
		switch {
		case token.Is("NEXT") && next.Is("VALUE") && command.Token(i+2).Is("FOR"):
			return "NEXT VALUE FOR"
		case token.Is("TRANSACTION") && next.Is("ISOLATION"), token.Is("MERGE") && next.Is("JOIN"), token.Is("USE") && next.Is("HINT"):
		case token.Kind == sqltext.Word && slices.Contains(writing, token.Text) && !slices.Contains(allowed, token.Text):
			return token.Text
		}
	}
	return ""
}

// Standalone leaves BEGIN TRANSACTION alone, since it nests.
func (backend) Standalone(command sqltext.Command) bool {
	verb := command.Verb()
	return verb == "BACKUP" || verb == "RECONFIGURE" || verb == "ALTER" && command.Token(1).Is("DATABASE") || endsOuterTransaction(command)
}

// endsOuterTransaction finds a COMMIT that no BEGIN TRANSACTION precedes.
func endsOuterTransaction(command sqltext.Command) bool {
	for i, token := range command.Tokens {
		next := command.Token(i + 1)
		switch {
		case token.Is("BEGIN") && (next.Is("TRAN") || next.Is("TRANSACTION")):
			return false
		case token.Is("COMMIT"):
			return true
		}
	}
	return false
}

var scannedKinds = map[string]schema.Kind{
	"DECIMAL": schema.Decimal, "MONEY": schema.Decimal, "SMALLMONEY": schema.Decimal,
	"VARBINARY": schema.VarBinary, "BINARY": schema.VarBinary, "IMAGE": schema.VarBinary,
	"DATE": schema.Date, "TIME": schema.Time, "DATETIMEOFFSET": schema.DateTimeOffset,
}

func (backend) Decode(value any, typeName string) (any, schema.Kind) {
	var guid mssql.UniqueIdentifier
	if typeName == "UNIQUEIDENTIFIER" && guid.Scan(value) == nil {
		value = strings.ToLower(guid.String())
	}
	if number, ok := value.(float64); ok && typeName == "REAL" {
		value = float32(number)
	}
	return value, scannedKinds[typeName]
}

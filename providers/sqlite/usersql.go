package sqlite

import (
	"slices"
	"strings"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/internal/sqltext"
	"github.com/decant/decant/providers/schema"
)

// Bind leaves a number that is not an integer as text, which is how SQLite
// stores a DECIMAL and which it reads as a number in arithmetic.
func (backend) Bind(command sqltext.Command, fields []providers.Field) (string, []any) {
	var args []any
	return command.Bind(fields, func(value schema.Raw, _ int) string {
		args = append(args, sqlrun.Argument(value))
		return "?"
	}), args
}

func (backend) Standalone(command sqltext.Command) bool {
	return sqlrun.BeginsTransaction(command) || sqlrun.EndsTransaction(command) || slices.Contains([]string{"VACUUM", "DETACH"}, command.Verb())
}

func (backend) Decode(value any, typeName string) (any, schema.Kind) {
	switch v := value.(type) {
	case []byte:
		return v, schema.VarBinary
	case int64:
		if typeName == "BIT" {
			return v != 0, schema.Bit
		}
	case time.Time:
		// The driver parses what a table made by hand declares as a date.
		if _, offset := v.Zone(); offset != 0 {
			return v, schema.DateTimeOffset
		}
		if typeName == "DATE" {
			return v, schema.Date
		}
	case string:
		if strings.HasPrefix(typeName, "DECIMAL"+textSuffix) || typeName == "MONEY"+textSuffix {
			return v, schema.Decimal
		}
	}
	return value, schema.Other
}

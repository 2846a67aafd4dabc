package postgres

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/internal/sqlrun"
	"github.com/decant/decant/providers/internal/sqltext"
	"github.com/decant/decant/providers/schema"
)

// Bind sends each value as text and lets the server take its type from where
// it is used, so that one control column suits a number, a date or a text.
// Where that place gives no type, or too small a one, the value's own is named.
func (backend) Bind(command sqltext.Command, fields []providers.Field) (string, []any) {
	var args []any
	return command.Bind(fields, func(value schema.Raw, token int) string {
		if value.IsNull() {
			args = append(args, nil)
		} else {
			args = append(args, value.Text)
		}
		placeholder := "$" + strconv.Itoa(len(args))
		before, after := command.Token(token-1), command.Token(token+1)
		asNumber := arithmetic(before) || arithmetic(after) || comparedWithValue(command, token, -1) || comparedWithValue(command, token, 1)
		if after.Is("IS") || isUntypedArgument(command, token) || value.Kind == schema.Number && asNumber {
			return placeholder + "::" + ownType(value)
		}
		return placeholder
	}), args
}

func arithmetic(token sqltext.Token) bool {
	return token.Kind == sqltext.Symbol && len(token.Text) == 1 && strings.Contains("+-*/%", token.Text)
}

// comparedWithValue looks to one side for a comparison with a parameter or a
// number. Two parameters would compare as text, where 10 is less than 9.
func comparedWithValue(command sqltext.Command, token, side int) bool {
	other := token + side
	for slices.ContainsFunc([]string{"<", ">", "=", "!", "BETWEEN"}, command.Token(other).Is) {
		other += side
	}
	operand := command.Token(other)
	_, err := strconv.ParseFloat(operand.Text, 64)
	return other != token+side && (operand.Kind == sqltext.Variable || operand.Kind == sqltext.Literal && err == nil)
}

var takesAnyType = lazy.Regexp(`^(CONCAT|CONCAT_WS|FORMAT|TO_JSONB?|JSONB?_BUILD_(OBJECT|ARRAY))$`)

// isUntypedArgument reports whether token is a whole argument of a function that takes any type.
func isUntypedArgument(command sqltext.Command, token int) bool {
	before, after := command.Token(token-1), command.Token(token+1)
	if !before.Is("(") && !before.Is(",") || !after.Is(")") && !after.Is(",") {
		return false
	}
	for i, depth := token-1, 0; i > 0; i-- {
		switch t := command.Token(i); {
		case t.Is(")"):
			depth++
		case t.Is("(") && depth == 0:
			return takesAnyType.MatchString(command.Token(i - 1).Text)
		case t.Is("("):
			depth--
		}
	}
	return false
}

// ownType is the type that value would have as a literal.
func ownType(value schema.Raw) string {
	switch value.Kind {
	case schema.Bool:
		return "boolean"
	case schema.Number:
		if _, err := strconv.ParseInt(value.Text, 10, 32); err == nil {
			return "integer"
		}
		if _, err := strconv.ParseInt(value.Text, 10, 64); err == nil {
			return "bigint"
		}
		return "numeric"
	}
	return "text"
}

func (backend) Standalone(command sqltext.Command) bool {
	verb := command.Verb()
	concurrently := slices.ContainsFunc(command.Tokens, func(t sqltext.Token) bool { return t.Is("CONCURRENTLY") })
	return sqlrun.BeginsTransaction(command) || sqlrun.EndsTransaction(command) || verb == "VACUUM" ||
		concurrently && verb != "REFRESH" || verb == "PREPARE" && command.Token(1).Is("TRANSACTION")
}

var scannedKinds = map[string]schema.Kind{
	"NUMERIC": schema.Decimal, "BYTEA": schema.VarBinary, "DATE": schema.Date, "TIMESTAMPTZ": schema.DateTimeOffset,
}

func (backend) Decode(value any, typeName string) (any, schema.Kind) {
	switch v := value.(type) {
	case time.Time:
		value = v.UTC()
	case float64:
		if typeName == "FLOAT4" {
			value = float32(v)
		}
	case string:
		if typeName == "TIME" && strings.Contains(v, ".") {
			value = strings.TrimSuffix(strings.TrimRight(v, "0"), ".")
		}
	}
	return value, scannedKinds[typeName]
}

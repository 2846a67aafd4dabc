package sqltext

import (
	"slices"
	"strings"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

// Parameters lists the @names that script expects to be bound, each once.
func (s Syntax) Parameters(script string) []string {
	var names []string
	for _, command := range s.Commands(script) {
		for _, i := range command.parameters() {
			name := command.Tokens[i].Text
			if !slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) }) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Bind returns the command's text with each @name that is one of fields
// replaced by what placeholder returns for its value and its place in Tokens.
func (c Command) Bind(fields []providers.Field, placeholder func(value schema.Raw, token int) string) string {
	var text strings.Builder
	copied := c.Tokens[0].Start
	for _, i := range c.parameters() {
		token := c.Tokens[i]
		if field := findField(fields, token.Text); field >= 0 {
			text.WriteString(c.script[copied:token.Start])
			text.WriteString(placeholder(fields[field].Value, i))
			copied = token.End
		}
	}
	text.WriteString(c.script[copied:c.Tokens[len(c.Tokens)-1].End])
	return text.String()
}

// Unbound returns the first @name that is none of fields, or "". A server might
// read it as the absolute value of a column. One that runs Batches reports its own.
func (c Command) Unbound(fields []providers.Field) string {
	for _, i := range c.parameters() {
		token, before := c.Tokens[i], c.Token(i-1)
		operator := c.syntax.ContainedBy && before.Is("<") && before.End == token.Start
		if !c.syntax.Batches && !operator && findField(fields, token.Text) < 0 {
			return token.Text
		}
	}
	return ""
}

func findField(fields []providers.Field, name string) int {
	return slices.IndexFunc(fields, func(f providers.Field) bool { return strings.EqualFold(f.Name, name) })
}

// statementStarts end a T-SQL DECLARE or EXEC that has no semicolon.
var statementStarts = []string{
	"SELECT", "SET", "INSERT", "UPDATE", "DELETE", "MERGE", "WITH", "IF", "WHILE", "BEGIN", "PRINT",
	"DECLARE", "EXEC", "EXECUTE", "FETCH", "RETURN", "THROW", "RAISERROR", "CREATE", "ALTER", "DROP", "TRUNCATE",
}

// parameters gives the places in Tokens of the variables that are not T-SQL's
// own: those a batch declares, and the names of a procedure's arguments.
func (c Command) parameters() []int {
	if c.syntax.Batches && c.definesRoutine() {
		return nil
	}
	var places []int
	declared := map[string]bool{}
	statement, depth := "", 0
	for i, token := range c.Tokens {
		name := strings.ToUpper(token.Text)
		switch {
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		case token.Is(";"), token.Kind == Word && depth == 0 && slices.Contains(statementStarts, token.Text):
			statement = token.Text
		case token.Kind != Variable, declared[name]:
		case !c.syntax.Batches:
			places = append(places, i)
		case statement == "DECLARE" && depth == 0 && (c.Token(i-1).Is("DECLARE") || c.Token(i-1).Is(",")):
			declared[name] = true
		case strings.HasPrefix(statement, "EXEC") && c.Token(i+1).Is("="):
		default:
			places = append(places, i)
		}
	}
	return places
}

func (c Command) definesRoutine() bool {
	object := c.Token(1)
	if object.Is("OR") {
		object = c.Token(3)
	}
	return (c.Token(0).Is("CREATE") || c.Token(0).Is("ALTER")) &&
		(object.Is("PROC") || object.Is("PROCEDURE") || object.Is("FUNCTION") || object.Is("TRIGGER"))
}

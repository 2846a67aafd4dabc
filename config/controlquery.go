package config

import (
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
)

var (
	// beginsAsTSQL matches a query that no database but SQL Server could run.
	beginsAsTSQL = lazy.Regexp(`(?i)^(\s|;|--.*\n|/\*[^*]*\*/)*(EXEC|EXECUTE|DECLARE|SET)\b`)
	// laterValue stands for what only a load knows. It is taken for SELECT, which may stand anywhere.
	laterValue = lazy.Regexp(`\$\{[^}]*\}`)
)

// checkControlQuery reads allow_exec, and refuses now what the database would refuse in a plan.
func (c *Control) checkControlQuery(b *block) {
	allowExec := b.Flag("allow_exec")
	if c.Query == nil {
		return
	}
	c.Query.allowExec = allowExec
	kind := c.Database.kind()
	if c.Query.allowExec && kind.Name != "" && kind.CheckControlQuery == nil {
		b.Invalid("allow_exec", "This is for SQL Server's procedures, and the query runs on %s. Remove it, and SELECT from a view or a function.", kind.Title)
	}
	for _, text := range c.Query.texts {
		check := kind.CheckControlQuery
		if kind.Name == "" && beginsAsTSQL.MatchString(text) { // the url is not known yet
			check = kinds.DatabaseNamed("sqlserver").CheckControlQuery
		}
		if check == nil || !b.Sure("allow_exec") {
			continue
		}
		if err := check(providers.Statement{SQL: laterValue.ReplaceAllString(text, "SELECT"), AllowExec: c.Query.allowExec}); err != nil {
			b.Invalid("query", "This is refused, because %s.", err)
			return
		}
	}
}

package kinds

import (
	"github.com/decant/decant/internal/language"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/sqlsource"
)

var sqlSource = &Source{
	Block: language.Block{
		Name: "sql",
		Doc:  "Reads documents, such as JSON texts, that are stored in the source's database.",
		Arguments: []language.Argument{
			{Name: "query", Type: language.SQL, Required: true, Scope: language.SQLScope,
				Doc: "A SELECT whose first column holds a document. A cursor gives it `@cursor_value` and `@cursor_until`."},
		},
	},
	Decode: func(d language.SourceDecoder) (Settings, string) { return Query(d.Statement()), "SQL query" },
}

// Query is the Settings of a source "sql".
type Query func(providers.Dialect, providers.Scope) (providers.Statement, error)

func (q Query) Open(env Env) (providers.Source, error) {
	statement := func(scope providers.Scope) (providers.Statement, error) { return q(env.Database, scope) }
	return sqlsource.New(env.Database, statement, env.Format, env.Secrets), nil
}

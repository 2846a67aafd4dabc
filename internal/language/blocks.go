package language

// Variable is the variable block.
var Variable = &Block{
	Name: "variable", Labels: []string{"NAME"},
	Doc: "A value that is given from outside, and read as `var.NAME`.",
	Arguments: []Argument{
		{Name: "type", Type: Any, Doc: "`string`, `number`, `bool`, or a type such as `list(string)`, without quotes."},
		{Name: "default", Type: Any, Literal: true, Sensitive: true, Doc: "The value when no other is given."},
		{Name: "description", Literal: true, MayBeEmpty: true, Doc: "A note for the reader."},
		{Name: "sensitive", Type: Flag, Default: "false", Literal: true, Doc: "Keeps the value out of messages and plans."},
		{Name: "nullable", Type: Flag, Default: "true", Literal: true, Doc: "With `false`, a null is replaced by `default`."},
	},
	Blocks: []*Block{{
		Name: "validation", Repeats: true,
		Doc: "A rule that a variable's value must meet.",
		Arguments: []Argument{
			{Name: "condition", Type: Flag, Required: true, Doc: "True for a good value."},
			{Name: "error_message", Required: true, Doc: "What to say of a bad one."},
		},
	}},
}

// Locals is the locals block, whose arguments the user names.
var Locals = &Block{Name: "locals", Doc: "Names for expressions: `NAME = ...` is read as `local.NAME`."}

// Database is the database block.
var Database = &Block{
	Name: "database", Labels: []string{"NAME"}, Private: true,
	Doc: "Where tables are kept. Without one, that is the SQLite file decant.db.",
	Arguments: []Argument{
		{Name: "url", Type: Connection, Required: true, Sensitive: true, Doc: "A URL or connection string. Its beginning says which kind of database this is."},
		{Name: "schema", MayBeEmpty: true, Doc: "The schema of the tables that name none; without it, the login's default."},
		{Name: "former_schema", MayBeEmpty: true, Doc: "What `schema` was before, or `\"\"` for none. Moves those tables, with their rows and cursors."},
		{Name: "lock", Default: "database", Choices: []string{"database", "tables"}, Doc: "What an apply keeps other runs out of: the whole database, or only the tables that it loads or alters."},
		{Name: "lock_timeout", Type: Duration, Default: "60s", MayBeEmpty: true, Doc: "How long to wait for another session's lock."},
		{Name: "checkpoints", Type: Flag, Default: "true", Doc: "Saves cursors in the database, in the same transaction as their rows."},
		{Name: "run_log", Type: Flag, Default: "false", Doc: "Records every load in the table `_decant_runs`."},
		{Name: "own_schema", Doc: "The schema of decant's own tables, whoever logs in; without it, the login's default."},
		{Name: "key_collation", Doc: "The `collation` of text keys that name none. `\"DATABASE_DEFAULT\"` lets them join to ordinary columns; without it, they are case-sensitive."},
	},
}

// Auth is what all kinds of auth share.
var Auth = Block{
	Name: "auth", Labels: []string{"KIND", "NAME"}, Private: true,
	Doc: "How to log in to an API. A source uses it with `auth = auth.NAME`.",
	Arguments: []Argument{
		{Name: "rate_limit", Type: Rate, Scope: "each", Doc: "The most requests that the sources with this auth may send together, such as `\"10/s\"`."},
		{Name: "trusted_hosts", Type: Texts, Scope: "each", Doc: "Hosts that may be sent the credentials, beside the one in a source's `url`."},
		enabledBlock,
	},
}

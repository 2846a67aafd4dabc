package language

// TestVariables is the variables block of a test file, whose arguments the user names.
var TestVariables = &Block{Name: "variables", Doc: "In a test file or one of its runs: `NAME = ...` gives `var.NAME` its value."}

// TestEnv is the env block of a test file, whose arguments the user names.
var TestEnv = &Block{Name: "env", Doc: "In a test file or one of its runs: `NAME = ...` is what `env(\"NAME\")` returns."}

// TestRun is the run block of a test file.
var TestRun = &Block{
	Name: "run", Labels: []string{"NAME"},
	Doc: "In a test file: one apply. The runs of a file share a database, in order.",
	Arguments: []Argument{
		{Name: "at", Literal: true, Doc: "The time throughout the run. Without it, an hour after the run before, and for the first 2030-01-01T00:00:00Z."},
		{Name: "setup_sql", Type: SQL, Scope: "table", Doc: "SQL, or a list of it, for SQLite to run before the apply."},
		{Name: "database", Type: Reference, Doc: "Where `setup_sql` and the asserts run if they name no declared table. Without it, the first."},
		{Name: "expect_error", Literal: true, Doc: "The apply must fail, with this text in its error."},
		{Name: "expect_warning", Literal: true, Doc: "The apply must warn, with this text in a warning."},
		{Name: "target", Type: Texts, Doc: "The addresses to keep to, as with `-target`, such as `[\"source.orders\"]`."},
		{Name: "backfill", Type: Flag, Default: "false", Doc: "Applies with `-backfill`."},
		{Name: "full_refresh", Type: Flag, Default: "false", Doc: "Applies with `-full-refresh`."},
		{Name: "control_rows", Type: Object, Doc: "Rows in place of a source's control query: `{ \"source.orders\" = [{ shop = \"a\" }] }`."},
		{Name: "skip_hooks", Type: Flag, Default: "false", Doc: "Leaves out `pre_sql`, `post_sql` and the queries of checks, for SQL that SQLite cannot run."},
		{Name: "blobs", Type: File, Doc: "A folder that stands in for the container, bucket or server of every `azure_blob`, `s3` and `sftp` source."},
		{Name: "sample", Type: Integer, Least: 1, Doc: "Each source reads only this many control rows or windows, and this many pages of each. `min_rows` is lifted."},
	},
	Blocks: []*Block{TestVariables, TestEnv, testRespond, testAssert},
}

var testRespond = &Block{
	Name: "respond", Repeats: true,
	Doc: "In a test's run: a request that must be sent, and its answer. Several that fit one request answer in order.",
	Arguments: []Argument{
		{Name: "url", Required: true, Doc: "The whole URL. The order and escaping of its parameters do not matter, and `{{any}}` stands for any text."},
		{Name: "method", Doc: "The request's method; without it, any."},
		{Name: "request_headers", Type: Pairs, Doc: "Headers that the request must have. An empty value means that it must not."},
		{Name: "request_body", Type: Any, Doc: "What the request must carry: text, or an object for JSON. The layout of JSON and the order of a form do not matter."},
		{Name: "status", Type: Integer, Default: "200", Least: 200, Most: 599, Doc: "The answer's status."},
		{Name: "headers", Type: Pairs, Doc: "The answer's headers."},
		{Name: "body", Type: Any, Doc: "The answer's body: text, or an object or list to send as JSON."},
		{Name: "body_file", Type: File, Doc: "A file to send byte for byte in place of `body`, such as a ZIP archive."},
		{Name: "times", Type: Integer, Default: "1", Least: 1, Doc: "How many requests it answers."},
	},
}

var testAssert = &Block{
	Name: "assert", Repeats: true,
	Doc: "In a test's run: what a query must return after the apply.",
	Arguments: []Argument{
		{Name: "query", Type: SQL, Required: true, Scope: "table", Doc: "A SELECT for SQLite."},
		{Name: "rows", Type: Any, Required: true, Doc: "Every row, in order, each a list of values: `[[1, \"9.50\"], [2, null]]`."},
	},
}

// Test is the blocks that only a test file has at its top.
var Test = []*Block{TestVariables, TestEnv, TestRun}

package language

import (
	"slices"

	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/own"
	"github.com/decant/decant/providers/format"
)

// The scopes of what a source fills in during a load.
const (
	PatternScope = "each cursor run"
	SQLScope     = "each run table"
)

var (
	separators     = []string{".", ","}
	formatArgument = Argument{Name: "format", Default: format.Names()[0], Choices: format.Names(), Doc: "How the responses or files are written."}
)

// ownArguments are those that the formats declare themselves.
var ownArguments = declaredByFormats()

func declaredByFormats() (all []Argument) {
	for _, name := range format.Names() {
		for _, a := range format.Name(name).Notation().Arguments {
			if !slices.ContainsFunc(all, func(known Argument) bool { return known.Name == a.Name }) { // formats may share one
				all = append(all, Argument{Name: a.Name, Type: Type(a.Type), Default: a.Default, Doc: a.Doc})
			}
		}
	}
	return all
}

// OnlyIn names the arguments and blocks of a source that a format takes, and some other does not.
func OnlyIn(f format.Name) []string {
	names := each.Map(f.Notation().Arguments, func(a own.Declaration) string { return a.Name })
	if name := f.Traits().Argument; name != "" && !slices.Contains(names, name) {
		names = append(names, name)
	}
	return names
}

// OwnNames are the names of the arguments that the formats declare.
var OwnNames = each.Map(ownArguments, func(a Argument) string { return a.Name })

// Source is what all kinds of source share.
var Source = Block{
	Name: "source", Labels: []string{"KIND", "NAME"},
	Doc: "Where records come from. A source is read once for all its tables.",
	Arguments: slices.Concat([]Argument{
		formatArgument,
		{Name: "records", Type: Path, Doc: "Where the records are in a document, such as `\"$.data[*]\"`."},
		{Name: "records_optional", Type: Flag, Default: "false", Doc: "Takes a document that lacks `records` as empty, not as an error."},
		{Name: "unwrap", Doc: "The JSON or XML path of a string that holds the real document, such as `\"$.d\"` or `\"/string\"`."},
		{Name: "encoding", Doc: "The character set of the documents, such as `\"windows-1252\"`. Only a byte order mark overrides it."},
		{Name: "compression", Choices: []string{"gzip", "zip"}, Doc: "How the documents are packed."},
		{Name: "entries", Doc: "A glob that picks the files to read in a zip archive."},
	}, ownArguments, []Argument{
		{Name: "namespaces", Type: Pairs, Doc: "The XML namespace of each prefix that paths use."},
		{Name: "stream", Type: Flag, Default: "false", Doc: "Reads records as they arrive, in little memory. Files do so by default where their paths allow."},
		{Name: "max_response_size", Type: Size, Default: "256MiB", Doc: "The largest document to read whole, after unpacking."},
		{Name: "database", Type: Reference, Doc: "Where its tables are, such as `database.dw`. Needed if there are several."},
		{Name: "for_each", Type: Any, Doc: "A list, set or map of control rows. The source is read once for each."},
		{Name: "parallelism", Type: Integer, Default: "1", Least: 1, Most: 99, Doc: "How many control rows, or pages, are fetched at once."},
		{Name: "on_error", Default: "fail", Choices: []string{"fail", "continue"}, Doc: "Whether the other control rows are loaded after one fails."},
		{Name: "on_incomplete", Choices: []string{"fail", "warn"},
			Doc: "What to do when a listing may lack records. Without it, most signs of that fail a `replace`, some also fail a load that would move a cursor, and a short total only warns."},
		{Name: "new_fields", Default: "ignore", Choices: []string{"ignore", "warn", "fail"},
			Doc: "What to do when a record has a field that no column reads, and that `ignore_fields` does not list."},
		{Name: "ignore_fields", Type: Texts, Doc: "Paths from the record, such as `[\"links\", \"lines[*].tax\"]`, of fields that are not wanted and so never new."},
		{Name: "on_change", Default: "warn", Choices: []string{"warn", "backfill"},
			Doc: "Under a cursor, `only_new` or `changed`: whether stored rows that were read with other settings get a warning, or are read again."},
		{Name: "pre_sql", Type: SQL, Scope: SQLScope, Doc: "SQL, or a list of it, that runs before the source is read."},
		{Name: "post_sql", Type: SQL, Scope: SQLScope, Doc: "SQL, or a list of it, that runs after the rows are written."},
		{Name: "depends_on", Type: Reference, Doc: "A list of tables and sources that must load first."},
		sourceTags,
		sourceEnabled,
		{Name: "date_format", Doc: "How the records write dates, such as `\"%d/%m/%Y\"`."},
		{Name: "timezone", Type: Zone, Doc: "The zone of the records' times that name none, such as `\"Europe/Berlin\"`."},
		{Name: "decimal_separator", Choices: separators, Doc: "What begins the fraction in the records' numbers."},
		{Name: "null_if", Type: Texts, Doc: "Values that count as null in every column and `field()`, such as `[\"NULL\", \"n/a\"]`."},
	}),
	Blocks: []*Block{csv, control, cursor, freshness},
}

var csv = &Block{
	Name: "csv",
	Doc:  "The layout of a CSV file or a sheet, where decant cannot tell it from the file.",
	Arguments: []Argument{
		{Name: "delimiter", Doc: "The one character between fields, or `\"tab\"`."},
		{Name: "header", Type: Flag, Doc: "Whether a line names the columns."},
		{Name: "skip_rows", Type: Integer, Default: "0", Doc: "How many lines to skip first."},
		{Name: "skip_footer", Type: Integer, Doc: "How many of the last lines with content are no records, such as a total or a copyright line."},
		{Name: "quote", MayBeEmpty: true, Doc: "The ASCII character around a field that holds a delimiter or a line break; without it, a double quote. `\"\"` turns quoting off."},
	},
}

var control = &Block{
	Name: "control",
	Doc:  "A query for control rows. The source is read once for each, with its columns as `each.NAME`.",
	Arguments: []Argument{
		{Name: "query", Type: SQL, Scope: "run table", Doc: "A SELECT, which is read whole before the first request. Give this or `table`."},
		{Name: "table", Type: Reference, Doc: "A table such as `table.issues`, whose every row is a control row. Its source loads first."},
		{Name: "allow_exec", Type: Flag, Default: "false", Doc: "Lets it call a SQL Server procedure or fill a table variable. All that it changes is rolled back."},
		{Name: "database", Type: Reference, Doc: "Where it runs, if not in the source's database."},
		{Name: "key", Type: Texts, Doc: "The control key: the columns by which a control row finds its cursor again; without it, all."},
		{Name: "changed", Doc: "A column such as `\"updated_at\"`. A control row is requested only when that is NULL, or differs from what it was at the last request. Needs `key`."},
	},
}

var cursor = &Block{
	Name: "cursor",
	Doc:  "Remembers how far a source was read, so that the next run can ask for what follows `cursor.value`.",
	Arguments: []Argument{
		{Name: "path", Type: Path, Required: true, Doc: "The field of each record whose greatest value is remembered; for a token cursor, its place in the last page."},
		{Name: "type", Default: "timestamp", Choices: []string{"timestamp", "number", "text", "token"}, Doc: "What sort of value the cursor is."},
		{Name: "initial", Type: Any, Doc: "Where the first run begins."},
		{Name: "lookback", Type: Any, MayBeEmpty: true, Doc: "How far before the remembered value a run begins: a duration, or a count for a number."},
		{Name: "window", Type: Duration, Doc: "Asks for this much time at once, from `cursor.value` to `cursor.until`. Also calendar months or years, such as `\"1mo\"` or `\"1y\"`."},
		{Name: "until_inclusive", Type: Flag, Default: "false", Doc: "Makes `cursor.until` the last moment that `format` can spell before the window's end, for an API whose upper bound is inclusive."},
		{Name: "sweep_every", Type: Duration, Doc: "Reads everything again from `initial` when that was last done this long ago, so that `on_missing` can act."},
		{Name: "input_format", Doc: "How the records spell the time, such as `\"%d.%m.%Y\"`, `\"unix\"`, `\"unix_ms\"`, `\"unix_us\"`, `\"unix_ns\"` or `\"excel\"`."},
		{Name: "format", Doc: "How requests must spell the time; without it, as the records do."},
		{Name: "timezone", Type: Zone, Doc: "The zone of times that name none."},
		enabledBlock,
	},
}

// enabledBlock lets the inputs of a module decide whether a nested block is there.
var enabledBlock = Argument{Name: "enabled", Type: Flag, Default: "true", Doc: "With `false`, the block counts as left out."}

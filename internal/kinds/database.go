package kinds

import (
	"context"
	"strings"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/postgres"
	"github.com/decant/decant/providers/sqlite"
	"github.com/decant/decant/providers/sqlserver"
)

// Database is a kind of database: how its URLs look, and what a configuration must respect.
type Database struct {
	Name  string // as in config.Database.Provider
	Title string // as in messages
	Open  func(context.Context, providers.Connection) (providers.Database, error)
	// CheckControlQuery is set where a query is judged by its words, and may have allow_exec.
	CheckControlQuery func(providers.Statement) error

	Scheme string        // how its URLs usually begin
	Others *lazy.Pattern // matches the rest of them
	InFile bool          // a URL is Scheme and the path of a file

	DefaultSchema  string // empty if it has no schemas, and joins schema and name with an underscore
	ReservedPrefix string // of the names of its own tables
	NameBytes      int    // the longest name, if SQL Server allows longer ones
	StagesRows     bool   // rows pass through a table that has wider types and more columns
	ArrayLiterals  bool   // '{name}' in SQL may be an array
}

var sqlServerDatabase = &Database{
	Name: "sqlserver", Title: "SQL Server", Open: sqlserver.Open, CheckControlQuery: sqlserver.CheckControlQuery,
	Scheme:        "sqlserver://",
	Others:        lazy.Regexp(`(?i)(^|;)\s*(server|data source|address|addr|network address)\s*=`),
	DefaultSchema: "dbo", StagesRows: true,
}

var postgresDatabase = &Database{
	Name: "postgres", Title: "PostgreSQL", Open: postgres.Open,
	Scheme:        "postgres://",
	Others:        lazy.Regexp(`(?i)^postgresql://`),
	DefaultSchema: "public", NameBytes: 63, ArrayLiterals: true,
}

var sqliteDatabase = &Database{
	Name: "sqlite", Title: "SQLite", Open: sqlite.Open,
	Scheme: "sqlite:", InFile: true,
	ReservedPrefix: "sqlite_",
}

// DatabaseNamed returns the zero Database for a name that no kind has.
func DatabaseNamed(name string) Database {
	for _, kind := range Databases {
		if kind.Name == name {
			return *kind
		}
	}
	return Database{}
}

// DatabaseAt returns the zero Database for a URL that no kind takes.
func DatabaseAt(url string) (found Database) {
	for _, kind := range Databases {
		if strings.HasPrefix(strings.ToLower(url), kind.Scheme) {
			return *kind
		}
		if kind.Others != nil && kind.Others.MatchString(url) {
			found = *kind
		}
	}
	return found
}

package databasetest

import (
	"net/url"

	_ "github.com/jackc/pgx/v5/stdlib"  // the driver "pgx"
	_ "github.com/microsoft/go-mssqldb" // the driver "sqlserver"
)

// Providers lists the names that New and Create take.
var Providers = []string{"sqlite", "sqlserver", "postgres"}

// server is how tests reach a kind of server without decant. That cannot stand
// in the provider's own package, whose tests import this one.
type server struct {
	driver        string
	dropOptions   string // follow DROP DATABASE name
	directOptions string // of the URL, for Database.DB alone
	choose        func(address *url.URL, database string)
}

var servers = map[string]server{
	"sqlserver": {driver: "sqlserver", choose: func(address *url.URL, database string) {
		query := address.Query()
		query.Set("database", database)
		address.RawQuery = query.Encode()
	}},
	"postgres": {
		driver: "pgx", dropOptions: " WITH (FORCE)",
		directOptions: "default_query_exec_mode=describe_exec", // a cached statement fails once its table has changed
		choose:        func(address *url.URL, database string) { address.Path = "/" + database },
	},
}

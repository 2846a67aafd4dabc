package config

import (
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const (
	sqlServer = "sqlserver"
	postgres  = "postgres"
	sqlite    = "sqlite"

	defaultLockTimeout = time.Minute
)

var adoString = regexp.MustCompile(`(?i)(^|;)\s*(server|data source|address|addr|network address)\s*=`)

func providerOf(url string) string {
	switch lower := strings.ToLower(url); {
	case strings.HasPrefix(lower, "sqlite:"):
		return sqlite
	case strings.HasPrefix(lower, "postgres://"), strings.HasPrefix(lower, "postgresql://"):
		return postgres
	case strings.HasPrefix(lower, "sqlserver://"), adoString.MatchString(url):
		return sqlServer
	}
	return ""
}

func (l *loader) readDatabase(syntax *hclsyntax.Block) *Database {
	b := l.open(syntax, contents{arguments: "url lock_timeout checkpoints"})
	db := &Database{
		Label:       labelOf(syntax),
		URL:         strings.TrimSpace(b.text("url", "")),
		LockTimeout: b.duration("lock_timeout", defaultLockTimeout),
		Checkpoints: b.flag("checkpoints", true),
	}
	b.require("url")
	switch db.Provider = providerOf(db.URL); {
	case db.Provider == sqlite && len(db.URL) == len("sqlite:"):
		b.invalid("url", `Name the file, as in "sqlite:decant.db".`)
	case db.Provider == sqlite:
		b.warnOfEscapes("url", db.URL)
	case db.Provider == "" && b.sure("url"):
		b.invalid("url", "This names no database that decant knows. Begin it with sqlserver://, postgres:// or sqlite:, or give an ADO connection string with Server=.")
	default:
		l.hideConnection(db.URL)
	}
	l.databases[db.Label] = db
	return db
}

// defaultDatabase serves a configuration without a database block.
func defaultDatabase() *Database {
	return &Database{Label: "default", Provider: sqlite, URL: "sqlite:decant.db", LockTimeout: defaultLockTimeout, Checkpoints: true}
}

// database returns the database that b names, or the only one there is.
func (b *block) database() *Database {
	if b.has("database") {
		return referTo(b, "database", "database", b.databases)
	}
	if len(b.databases) > 1 {
		b.fail(b.syntax.DefRange(), "Missing database", "There are several databases, so this source must name its own: database = database.%s.", labelOf(b.blocks["database"][0]))
		return nil
	}
	for _, db := range b.databases {
		if !b.unreadable["database"] {
			return db
		}
	}
	return nil
}

package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/decant/decant/internal/kinds"
)

// kind is the zero Database when db, which may be nil, is in doubt.
func (db *Database) kind() kinds.Database {
	if db == nil {
		return kinds.Database{}
	}
	return kinds.DatabaseNamed(db.Provider)
}

func (l *loader) readDatabase(syntax *hclsyntax.Block) *Database {
	b := l.open(syntax)
	return b.databaseAt(b.Text("url"))
}

// defaultDatabase serves a configuration without a database block.
func (l *loader) defaultDatabase() *Database {
	empty := &hclsyntax.Block{Type: "database", Labels: []string{"default"}, Body: new(hclsyntax.Body)}
	return l.open(empty).databaseAt("sqlite:decant.db")
}

func (b *block) databaseAt(url string) *Database {
	kind := kinds.DatabaseAt(url)
	switch {
	case kind.Name == "" && b.Sure("url"):
		b.Invalid("url", "This names no database that decant knows. %s", kinds.DatabaseHint())
	case kind.InFile && len(url) == len(kind.Scheme):
		b.Invalid("url", `Name the file, as in "%sdecant.db".`, kind.Scheme)
	case kind.InFile:
		b.warnOfEscapes("url", url)
		if path := strings.TrimPrefix(url[len(kind.Scheme):], "//"); path != ":memory:" && b.anchor(path) != path {
			url = kind.Scheme + b.anchor(path)
		}
	}
	db := &Database{Label: labelOf(b.syntax), Provider: kind.Name, URL: url, LockTimeout: b.Duration("lock_timeout"), Checkpoints: b.Flag("checkpoints")}
	b.databases[db.Label] = db
	return db
}

// database returns the database that b names, or the only one there is.
func (b *block) database() *Database {
	if b.Has("database") {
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

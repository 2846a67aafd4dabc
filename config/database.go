package config

import (
	"strings"

	"github.com/decant/decant/config/internal/expr"
	"github.com/decant/decant/internal/address"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/internal/suggest"
	"github.com/decant/decant/providers/schema"
)

// kind is the zero Database when db, which may be nil, is in doubt.
func (db *Database) kind() kinds.Database {
	if db == nil {
		return kinds.Database{}
	}
	return kinds.DatabaseNamed(db.Provider)
}

var schemaArguments = []string{"schema", "former_schema"}

func (b *block) addDatabase(url string) {
	kind := kinds.DatabaseAt(url)
	switch {
	case kind.Name == "" && b.Sure("url"):
		schemes := each.Map(kinds.Databases, func(kind *kinds.Database) string { return kind.Scheme })
		b.Invalid("url", "This names no database that decant knows. Begin it with %s, or give an ADO connection string with Server=.", suggest.List(schemes, "or"))
	case kind.InFile && len(url) == len(kind.Scheme):
		b.Invalid("url", `Name the file, as in "%sdecant.db".`, kind.Scheme)
	case kind.InFile:
		b.warnOfEscapes("url", url)
		if path := strings.TrimPrefix(url[len(kind.Scheme):], "//"); path != ":memory:" && b.anchor(path) != path {
			url = kind.Scheme + b.anchor(path)
		}
	}
	db := &Database{Label: labelOf(b.syntax), Provider: kind.Name, URL: url, LockTimeout: b.Duration("lock_timeout"), Checkpoints: b.Flag("checkpoints")}
	db.OwnSchema, db.KeyCollation = b.Text("own_schema"), b.collation("key_collation")
	db.RunLog = b.Flag("run_log")
	db.LocksTables = b.Text("lock") == "tables"
	b.databaseBlocks[db] = b
	for _, name := range schemaArguments {
		if text := b.namePart(name).Text; text != "" && b.Sure(name) {
			b.check(name, checkIdentifier(text, kind))
		}
	}
	if db.OwnSchema != "" {
		b.failOn(checkIdentifier(db.OwnSchema, kind), b.at("own_schema"), "Invalid own_schema")
	}
	for _, other := range b.config.Databases {
		if other.URL == url && other.OwnSchema != db.OwnSchema && b.Sure("url", "own_schema") {
			b.Invalid("url", "database.%s has the same url, so give both the same own_schema.", other.Label)
		}
		if other.URL == url && other.LocksTables != db.LocksTables && b.Sure("url", "lock") {
			b.Invalid("url", "database.%s has the same url, so give both the same lock.", other.Label)
		}
		if other.URL == url && other.RunLog != db.RunLog && b.Sure("url", "run_log") {
			b.Invalid("url", "database.%s has the same url, so give both the same run_log.", other.Label)
		}
	}
	b.databases[db.Label] = db
	b.config.Databases = append(b.config.Databases, db)
}

// followDatabase puts t in the schema of its database block.
func (t *tableBlock) followDatabase() {
	t.schemaName, t.FollowsDatabase = fixedValue(expr.String("")), true
	if t.from == nil || t.from.Database == nil {
		return
	}
	b := t.databaseBlocks[t.from.Database]
	if name := b.namePart("schema"); !name.Known() || name.Text != "" {
		t.schemaName = t.identifier(b.at("schema"), "schema", fixedValue(name))
	}
}

// followFormerSchema is renamed_from for all the tables of a database block at once.
func (t *tableBlock) followFormerSchema(name schema.Name) {
	if !t.FollowsDatabase || t.from == nil || t.from.Database == nil || name.Table == "" || !t.Flag("managed") {
		return
	}
	b := t.databaseBlocks[t.from.Database]
	if former := b.namePart("former_schema"); b.Has("former_schema") && former.Known() && former.Text != name.Schema {
		t.RenamedFrom = &schema.Name{Schema: former.Text, Table: name.Table}
	}
}

func (b *block) collation(argument string) string {
	name := b.Text(argument)
	if name != "" && !collationName.MatchString(name) {
		b.Invalid(argument, `This must be "DATABASE_DEFAULT" or the name of a collation, such as "Latin1_General_100_CI_AS".`)
	}
	return name
}

// database returns the database that b or its module block names, or the only one there is.
func (b *block) database() *Database {
	if db := referTo(b, address.Database, "database", databasesOf); b.Has("database") {
		return db
	}
	if d := b.defaults(); d.namesDatabase {
		return d.database
	}
	if len(b.root.databases) > 1 {
		asked, what := b, "source"
		for l := b.loader; l.caller != nil; l = l.caller {
			asked, what = l.arguments, "module"
		}
		asked.fail(asked.syntax.DefRange(), "Missing database", "There are several databases, so this %s must name its own: database = database.%s.", what, labelOf(b.root.blocks["database"][0]))
		return nil
	}
	for _, db := range b.root.databases {
		if !b.root.unreadable["database"] {
			return db
		}
	}
	return nil
}

var collationName = lazy.Regexp(`^[A-Za-z0-9_.@-]+$`)

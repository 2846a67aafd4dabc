package cli

import (
	"context"
	"fmt"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/azureblob"
	"github.com/decant/decant/providers/file"
	"github.com/decant/decant/providers/postgres"
	"github.com/decant/decant/providers/rest"
	"github.com/decant/decant/providers/secret"
	"github.com/decant/decant/providers/sqlite"
	"github.com/decant/decant/providers/sqlserver"
	"github.com/decant/decant/providers/sqlsource"
)

// builtIn is the providers that decant is built with.
type builtIn struct {
	secrets *secret.Set
	trace   func(string) // nil without -debug
	http    *rest.Client // one for all sources, which share tokens and rate limits
}

func (a *app) providers() *builtIn {
	p := &builtIn{secrets: a.secrets}
	if a.debug {
		p.trace = a.console.Trace
	}
	p.http = rest.NewClient(rest.Options{Secrets: a.secrets, Trace: p.trace, UserAgent: "decant/" + version()})
	return p
}

func (p *builtIn) OpenDatabase(ctx context.Context, db *config.Database, readOnly bool) (providers.Database, error) {
	connection := providers.Connection{URL: db.URL, LockTimeout: db.LockTimeout, ReadOnly: readOnly, Secrets: p.secrets, Trace: p.trace}
	switch db.Provider {
	case "sqlserver":
		return sqlserver.Open(ctx, connection)
	case "postgres":
		return postgres.Open(ctx, connection)
	case "sqlite":
		return sqlite.Open(ctx, connection)
	}
	return nil, fmt.Errorf("no provider for a %q database", db.Provider)
}

func (p *builtIn) OpenSource(source *config.Source, db providers.Database) (providers.Source, error) {
	switch {
	case source.HTTP != nil:
		return p.http.Source(source.HTTP, source.Format)
	case source.Files != nil:
		return file.New(source.Files, source.Format, p.secrets), nil
	case source.Blobs != nil:
		return azureblob.New(source.Blobs, source.Format, p.secrets)
	case source.Query != nil:
		statement := func(scope providers.Scope) (providers.Statement, error) { return source.Query.Render(db, scope) }
		return sqlsource.New(db, statement, source.Format, p.secrets), nil
	}
	return nil, fmt.Errorf("no provider for a %q source", source.Kind)
}

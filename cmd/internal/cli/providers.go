package cli

import (
	"context"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/kinds"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/rest"
	"github.com/decant/decant/providers/secret"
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
	return kinds.DatabaseNamed(db.Provider).Open(ctx, connection) // config has refused any other name
}

func (p *builtIn) OpenSource(source *config.Source, db providers.Database) (providers.Source, error) {
	return source.Open(kinds.Env{Secrets: p.secrets, HTTP: p.http, Database: db})
}

// Package engine plans and applies a configuration. It speaks no SQL and no
// HTTP, and prints nothing. It declares what commands take and return; the work
// is done in its internal packages.
package engine

import (
	"context"

	"github.com/decant/decant/config"
	"github.com/decant/decant/engine/internal/planning"
	"github.com/decant/decant/engine/internal/project"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
	"github.com/decant/decant/state"
)

// Providers opens what a configuration declares.
type Providers interface {
	// OpenDatabase connects. The engine closes the database.
	OpenDatabase(ctx context.Context, db *config.Database, readOnly bool) (providers.Database, error)
	// OpenSource sends nothing. db is the source's database, and may be nil
	// unless the source is of kind "sql".
	OpenSource(source *config.Source, db providers.Database) (providers.Source, error)
}

// Engine runs commands on one configuration. Close it afterwards.
type Engine struct {
	Config    *config.Config
	State     *state.File // locked, for Apply
	Providers Providers
	Secrets   *secret.Set // when nil, the Config's
	// Notify, when set, is handed events one at a time.
	Notify func(Event)

	project project.Project
	// What the last Plan found, for Sample: the types of adopted columns, and by address the sources' loads.
	adopted map[string]schema.Type
	planned map[string]*planning.Source
}

// open hands the Engine's fields, which may change between commands, to its internal packages.
func (e *Engine) open() *project.Project {
	if e.Secrets == nil && e.Config != nil {
		e.Secrets = e.Config.Secrets
	}
	if e.Secrets == nil {
		e.Secrets = new(secret.Set)
	}
	p := &e.project
	p.Config, p.State, p.Providers, p.Secrets = e.Config, e.State, e.Providers, e.Secrets
	p.Warn = func(source, message string) { e.notify(Warning{Source: source, Message: message}) }
	return p
}

// Close closes the engine's databases.
func (e *Engine) Close() error { return e.project.Close() }

func (e *Engine) notify(event Event) {
	e.project.Lock()
	defer e.project.Unlock()
	if e.Notify != nil {
		e.Notify(event)
	}
}

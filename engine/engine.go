// Package engine plans and applies a configuration. It speaks no SQL and no
// HTTP, and prints nothing.
package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/decant/decant/config"
	"github.com/decant/decant/providers"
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

	mu        sync.Mutex // guards State and Notify during loads
	databases map[connection]providers.Database
}

// connection is shared by the database blocks that have one URL.
type connection struct {
	url      string
	readOnly bool
}

// adoptSecrets is called before a command first reads a database or a source.
func (e *Engine) adoptSecrets() {
	if e.Secrets == nil && e.Config != nil {
		e.Secrets = e.Config.Secrets
	}
	if e.Secrets == nil {
		e.Secrets = new(secret.Set)
	}
}

// database connects on first use. It is not called during loads.
func (e *Engine) database(ctx context.Context, declared *config.Database, readOnly bool) (providers.Database, error) {
	e.adoptSecrets()
	key := connection{declared.URL, readOnly}
	if db, ok := e.databases[key]; ok {
		return db, nil
	}
	db, err := e.Providers.OpenDatabase(ctx, declared, readOnly)
	if err != nil {
		return nil, fmt.Errorf("database.%s: %w", declared.Label, err)
	}
	if e.databases == nil {
		e.databases = map[connection]providers.Database{}
	}
	e.databases[key] = db
	return db, nil
}

// Close closes the engine's databases.
func (e *Engine) Close() error {
	var errs []error
	// Readers go first: SQLite tidies its log when the last connection is a writer's.
	for _, readOnly := range []bool{true, false} {
		for key, db := range e.databases {
			if key.readOnly == readOnly {
				errs = append(errs, db.Close())
			}
		}
	}
	e.databases = nil
	return errors.Join(errs...)
}

func (e *Engine) notify(event Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.Notify != nil {
		e.Notify(event)
	}
}

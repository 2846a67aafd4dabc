package sqlserver

import (
	"context"
	"time"

	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
)

func (db *database) Query(context.Context, providers.Statement, func([]string) error, func([]schema.Raw) error) error {
	panic("unbuilt")
}
func (db *database) Checkpoints(context.Context, string) (map[providers.Stream]map[string]string, error) {
	panic("unbuilt")
}
func (db *database) Lock(context.Context, time.Duration) (func() error, error) { panic("unbuilt") }
func (db *database) Exec(context.Context, providers.Statement) error           { panic("unbuilt") }
func (db *database) Load(context.Context, providers.Load) ([]providers.Counts, error) {
	panic("unbuilt")
}
